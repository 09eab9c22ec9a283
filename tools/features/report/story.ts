import { entryFolder, LOG_FOLDER } from "../../core/archive/session.ts";
import { isPrompt } from "../../core/gates/fold.ts";
import { taskEntries } from "../../core/gates/ledger.ts";
import type { Task } from "../../core/gates/task.ts";
import { isFinished, type TaskView } from "../../core/gates/view.ts";
import { WORKSPACE } from "../../core/protocol/layout.ts";
import type { Project } from "../../platform/project.ts";
import { listSome, oneLine, plural } from "../../platform/text.ts";
import { localTime } from "./calendar.ts";
import { type Moment, replay } from "./history.ts";
import { scanMessages } from "./messages.ts";
import { deed, gist } from "./narration.ts";
import { type RunEnds, runEnds, runsText } from "./story-runs.ts";

const FIRST_STEPS = 4;
const LAST_STEPS = 14;
const MAX_BLOCKERS = 10;
const WIDTH = 140;
const UNTOLD = ["delegation", "follow-up", "draft", "reminder", "note", "run-end"];

type Step = [Moment, ...Moment[]];

/**
 * A task from its delegation to now. Agents read this, so it holds no model and no cost. It is made to be pasted into
 * a pull request: secrets are masked, and archived words stay text in an indented Markdown code block.
 */
export async function tellStory(project: Project, view: TaskView, task: Task | undefined): Promise<string> {
  const { id, state, selfReported, blockers, changed, reason, note, next } = view;
  const by = state === "blocked" ? ` by ${listSome(blockers.map((blocker) => blocker.id))}` : "";
  const head = `${id} is ${state}${selfReported ? ", self-reported" : ""}${by}.`;
  const own = taskEntries(project, task);
  const moments = replay(own)[0]?.moments ?? [];
  const now = [
    ...blockers.slice(0, MAX_BLOCKERS).map((blocker) => `${blocker.id} stands: ${oneLine(blocker.text, 4 * WIDTH)}`),
    blockers.length > MAX_BLOCKERS && `${plural(blockers.length - MAX_BLOCKERS, "more blocker")} in --json.`,
    view.triggers && `Escalated: ${oneLine(view.triggers.join("; "), 2 * WIDTH)}`,
    changed && `Changed after the review began: ${oneLine(listSome(changed))}`,
    reason && `Reason: ${oneLine(reason)}`,
    note && oneLine(note),
    !task && "Only the project log tells of it. Its entries are not in this archive.",
  ].filter((line) => typeof line === "string");
  const blocks = [timeline(stepsOf(moments), view, runEnds(project, own)), now].filter((lines) => lines.length > 0);
  const body = blocks.map((lines) => lines.map((line) => `    ${line}`).join("\n"));
  const { mask } = await scanMessages(project, own);
  return mask([isFinished(view) && state !== "overturned" ? head : `${head} ${next}`, ...body].join("\n\n"));
}

/** Of the prompts, only the first and those that escalate say something that the replies do not. */
function stepsOf(moments: Moment[]): Step[] {
  const goal = moments.find(({ entry }) => isPrompt(entry));
  const steps: Step[] = [];
  for (const moment of moments) {
    const { type } = moment.entry;
    const last = steps.at(-1);
    if (type === "run" && last?.[0].entry.type === "run") last.push(moment);
    else if (moment === goal || moment.became || !UNTOLD.includes(type)) steps.push([moment]);
  }
  return steps;
}

function timeline(steps: Step[], view: TaskView, ends: RunEnds): string[] {
  const hidden = steps.length - FIRST_STEPS - LAST_STEPS;
  const shown = hidden > 1 ? steps.toSpliced(FIRST_STEPS, hidden) : steps;
  return shown.flatMap((step, i) => {
    const { session, seq, time, type } = step[0].entry;
    const entries = step.map(({ entry }) => entry);
    const [first, ...rest] = type === "run" ? [oneLine(runsText(entries, ends), WIDTH)] : stepLines(step[0], view);
    return [
      ...(hidden > 1 && i === FIRST_STEPS ? [`… ${hidden} more steps …`] : []),
      ...(session === shown[i - 1]?.[0].entry.session ? [] : [`${WORKSPACE}/${oneLine(session)}/${LOG_FOLDER}/`]),
      `${entryFolder(seq)} ${localTime(time)} ${first}`,
      ...rest.map((line) => `     ${line}`),
    ];
  });
}

function stepLines(moment: Moment, view: TaskView): string[] {
  const { entry, raised = [], settled = [], triggers = [], note } = moment;
  const round = entry.type === "result" && moment.round;
  const byHand = entry.origin === "manual" && (entry.type === "result" || entry.type === "review");
  const aside = [round, byHand && "logged by hand"].filter(Boolean).join(", ");
  // What still holds is told in full below the timeline.
  const past = raised.filter(({ id }) => !view.blockers.some((open) => open.id === id));
  const pastTriggers = triggers.map(({ text }) => text).filter((trigger) => !view.triggers?.includes(trigger));
  const ids = (verb: string, some: typeof raised): string[] =>
    some.length > 0 ? [`${verb} ${listSome(some.map(({ id }) => id))}`] : [];
  const effects = [...(entry.verdict ? [entry.verdict] : []), ...ids("settles", settled), ...ids("raises", raised)];
  const said = entry.summary === view.reason ? "" : oneLine(gist(moment), WIDTH);
  const words = [effects.join(", "), said].filter(Boolean).join(". ");
  return [
    `${oneLine(deed(entry), 60)}${aside && ` (${aside})`}${words && `: ${words}`}`,
    ...past.slice(0, 3).map(({ id, text }) => `${id}: ${oneLine(text, WIDTH)}`),
    ...(pastTriggers.length > 0 ? [`Escalated: ${oneLine(pastTriggers.join("; "), WIDTH)}`] : []),
    ...(note && note !== view.note ? [oneLine(note, WIDTH)] : []),
  ];
}
