import { entryFolder, LOG_FOLDER } from "../../core/archive/session.ts";
import { isPrompt } from "../../core/gates/fold.ts";
import { taskEntries } from "../../core/gates/ledger.ts";
import { loadReceiptLines } from "../../core/gates/receipts.ts";
import type { Blocker, Task } from "../../core/gates/task.ts";
import { isFinished, type TaskView } from "../../core/gates/view.ts";
import { describeComparison } from "../../core/protocol/comparison.ts";
import { type Entry, FROM_RECORD } from "../../core/protocol/entry.ts";
import { WORKSPACE } from "../../core/protocol/layout.ts";
import { recordPath } from "../../core/records/record.ts";
import { mapTexts, textsIn } from "../../core/records/redact.ts";
import type { Project } from "../../platform/project.ts";
import { listSome, oneLine, plural } from "../../platform/text.ts";
import { blockerHistories, latestReview } from "./blockers.ts";
import { localTime } from "./calendar.ts";
import { type Moment, replay } from "./history.ts";
import { maskEntries } from "./messages.ts";
import { actionText, gist } from "./narration.ts";
import { commandOf, lateEnds, type ReportedRun, runStatus, runsIn, runTally } from "./runs.ts";

const FIRST_STEPS = 4;
const LAST_STEPS = 14;
const MAX_BLOCKERS = 10;
const MAX_COMPARISONS = 5;
const WIDTH = 140;
const UNTOLD = ["delegation", "follow-up", "draft", "reminder", "note", "run-end", "record"];

/** One moment, or runs that follow each other. A sweep of fifty must not push the reviews out of the story. */
type StoryStep = [Moment, ...Moment[]];

/**
 * A task from its delegation to now. Agents read this, so it holds no model and no cost. It is made to be pasted into
 * a pull request: secrets are masked, and archived words stay text in an indented Markdown code block.
 */
export async function tellStory(
  project: Project,
  unmasked: TaskView,
  task: Task | undefined,
): Promise<string> {
  const receipts = loadReceiptLines(project, unmasked.id);
  const { entries, mask } = await maskEntries(
    project,
    taskEntries(project, task),
    textsIn([unmasked, receipts]),
  );
  const view = mapTexts(unmasked, mask);
  const moments = replay(entries)[0]?.moments ?? [];

  const receipt = receipts.findLast(({ kind }) => kind === view.state);
  const onlyInLog = receipt && task?.closed?.state !== view.state;
  const fromLog =
    onlyInLog &&
    `Only the project log tells of it being ${view.state}: ${oneLine(mask(receipt.text))}`;

  const blocks = [
    (view.established ?? []).map((claim) => `Established: ${oneLine(claim)}`),
    timeline(stepsOf(moments), view, [...entries, ...lateEnds(project, moments)]),
    [...blockerLines(view, moments), ...standingLines(view), ...(fromLog ? [fromLog] : [])],
  ];
  const indented = blocks
    .filter((lines) => lines.length > 0)
    .map((lines) => `    ${lines.join("\n    ")}`);
  return [headline(view), ...indented].join("\n\n");
}

function headline(view: TaskView): string {
  const { id, state, selfReported, blockers, next } = view;
  const by = state === "blocked" ? ` by ${idsOf(blockers)}` : "";
  const head = `${id} is ${state}${selfReported ? ", self-reported" : ""}${by}.`;
  return isFinished(view) && state !== "overturned" ? head : `${head} ${next}`;
}

function blockerLines({ blockers }: TaskView, moments: Moment[]): string[] {
  const histories = blockerHistories(moments);
  const lines = blockers.slice(0, MAX_BLOCKERS).flatMap(({ id, text }) => {
    const history = histories.find(({ blocker }) => blocker.id === id);
    const latest = history && latestReview(history);
    const more = latest ? [`     Latest review: ${oneLine(latest, 4 * WIDTH)}`] : [];
    return [`${id} stands: ${oneLine(text, 4 * WIDTH)}`, ...more];
  });

  const rest = blockers.length - MAX_BLOCKERS;
  return rest > 0 ? [...lines, `${plural(rest, "more blocker")} in --json.`] : lines;
}

function standingLines(view: TaskView): string[] {
  const { triggers, changed, changedSince, willEscalate, unreviewed, reason, note, recordProblem } =
    view;
  const files = (paths: string[]): string => oneLine(listSome(paths));

  return [
    triggers && `Escalated: ${oneLine(triggers.join("; "), 2 * WIDTH)}`,
    willEscalate &&
      `Its review will need the senior reviewer, since a protected file changed: ${files(willEscalate)}`,
    changed && `Changed after the review began: ${files(changed)}`,
    changedSince && `Changed since its acceptance: ${files(changedSince)}`,
    unreviewed && `${plural(unreviewed, "result")} came after its acceptance, with no review.`,
    reason && `Reason: ${oneLine(reason)}`,
    note && oneLine(note),
    recordProblem && oneLine(recordProblem),
  ].filter((line) => typeof line === "string");
}

/** Of the prompts, only the first and those that escalate say something that the replies do not. */
function stepsOf(moments: Moment[]): StoryStep[] {
  const goal = moments.find(({ entry }) => isPrompt(entry));
  const steps: StoryStep[] = [];

  for (const moment of moments) {
    const { type } = moment.entry;
    const last = steps.at(-1);
    if (type === "run" && last?.[0].entry.type === "run") last.push(moment);
    else if (moment === goal || moment.became || !UNTOLD.includes(type)) steps.push([moment]);
  }
  return steps;
}

function timeline(steps: StoryStep[], view: TaskView, entries: Entry[]): string[] {
  const hidden = steps.length - FIRST_STEPS - LAST_STEPS;
  const shown = hidden > 1 ? steps.toSpliced(FIRST_STEPS, hidden) : steps;

  return shown.flatMap((step, i) => {
    const { session, seq, time, type } = step[0].entry;
    const [first, ...rest] =
      type === "run" ? runLines(runsIn(step, entries)) : stepLines(step[0], view);
    const isRecorded = session === FROM_RECORD;
    const source = isRecorded
      ? recordPath(view.id)
      : `${WORKSPACE}/${oneLine(session)}/${LOG_FOLDER}/`;

    return [
      ...(hidden > 1 && i === FIRST_STEPS ? [`… ${hidden} more steps …`] : []),
      ...(session === shown[i - 1]?.[0].entry.session ? [] : [source]),
      `${isRecorded ? "   -" : entryFolder(seq)} ${localTime(time)} ${first}`,
      ...rest.map((line) => `     ${line}`),
    ];
  });
}

function runLines(runs: ReportedRun[]): string[] {
  const last = runs.at(-1) as ReportedRun;
  const { entry } = last.moment;
  const name = entry.summary ?? commandOf(entry);
  const head =
    runs.length === 1 ? `run ${runStatus(last)}: ${name}` : `${runTally(runs)}. Last: ${name}`;

  const rows = runs.flatMap(({ end }) => end?.result?.comparisons ?? []);
  const earlier = rows.length - MAX_COMPARISONS;
  const cut = earlier > 0 ? [`… ${plural(earlier, "earlier comparison")} …`] : [];
  return [oneLine(head, WIDTH), ...cut, ...rows.slice(-MAX_COMPARISONS).map(describeComparison)];
}

function stepLines(moment: Moment, view: TaskView): string[] {
  const { entry, raised = [], triggers = [], note, unreviewed } = moment;
  const round = entry.type === "result" && !unreviewed && moment.round;
  const byHand = entry.origin === "manual" && (entry.type === "result" || entry.type === "review");
  const aside = [round, byHand && "logged by hand", unreviewed && "unreviewed"]
    .filter(Boolean)
    .join(", ");

  const said = entry.summary === view.reason ? "" : oneLine(gist(moment), WIDTH);
  const words = [effectsText(moment), said].filter(Boolean).join(". ");

  // What still holds is told in full below the timeline.
  const pastBlockers = raised.filter(({ id }) => !view.blockers.some((open) => open.id === id));
  const pastTriggers = triggers
    .map(({ text }) => text)
    .filter((text) => !view.triggers?.includes(text));

  return [
    `${oneLine(actionText(entry), 60)}${aside && ` (${aside})`}${words && `: ${words}`}`,
    ...pastBlockers.slice(0, 3).map(({ id, text }) => `${id}: ${oneLine(text, WIDTH)}`),
    ...(pastTriggers.length > 0 ? [`Escalated: ${oneLine(pastTriggers.join("; "), WIDTH)}`] : []),
    ...(note && note !== view.note ? [oneLine(note, WIDTH)] : []),
  ];
}

function effectsText({ entry, raised = [], settled = [] }: Moment): string {
  const effects = [
    entry.verdict,
    settled.length > 0 && `settles ${idsOf(settled)}`,
    raised.length > 0 && `raises ${idsOf(raised)}`,
  ];
  return effects.filter(Boolean).join(", ");
}

function idsOf(blockers: Pick<Blocker, "id">[]): string {
  return listSome(blockers.map(({ id }) => id));
}
