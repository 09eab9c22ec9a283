import type { Project } from "../../platform/project.ts";
import { fenced } from "../../platform/text.ts";
import { messagePath, readMessage } from "../archive/read.ts";
import type { Entry } from "../protocol/entry.ts";
import type { Judge } from "../protocol/names.ts";
import { isPrompt, isResult } from "./fold.ts";
import { type Blocker, hasNewEvidence, nextBlockerId, openBlockers, type Task } from "./task.ts";
import { isJudgement } from "./verdicts.ts";

const HEADING =
  "\n\n# From the archive\nCode added this part, and the orchestrator cannot change it.\n\n";
/** About 50,000 tokens. The rest of a longer message is given by its path, so that the reviewer's context holds. */
const MAX_QUOTED = 200_000;

const ASK_FOR_CLAIM =
  'If you approve, write one or more lines "Established: <what is shown, with its limits>". They go on record as the result, so state less than was claimed if less was shown.';

export interface TaskBackground {
  task: Task;
  history: Entry[];
  /** What else a reviewer is told: of the work, its runs and the facts that rest on it. */
  sections?: (string | undefined)[];
}

/** Rework starts from the reviewer's own words, not from a summary of them. */
export function briefExecutor(
  project: Project,
  prompt: string,
  { task, history }: TaskBackground,
): string {
  const open = openBlockers(task).map(blockerLine);
  const parts = [
    open.length > 0 && `## Open blockers\n${open.join("\n")}`,
    ...unansweredReview(task, history).map((entry) => quote(project, entry)),
  ].filter(Boolean);
  return parts.length > 0 ? prompt + HEADING + parts.join("\n\n") : prompt;
}

/** The orchestrator's prompt, followed by what a reviewer must know whatever that prompt says. */
export function briefJudge(
  project: Project,
  judge: Judge,
  prompt: string,
  past: TaskBackground,
): string {
  const { task, history, sections = [] } = past;
  const senior = judge === "senior-reviewer";
  const quoted = senior
    ? history.filter(isArgument)
    : [...unansweredReview(task, history), ...latestReports(history)];

  const parts = [
    senior && escalation(task),
    blockers(task, senior),
    ASK_FOR_CLAIM,
    ...sections,
    ...quoted.map((entry) => quote(project, entry)),
  ];
  return prompt + HEADING + parts.filter(Boolean).join("\n\n");
}

/** A prompt as the orchestrator wrote it. */
export function withoutBrief(delivered: string): string {
  return delivered.split(HEADING)[0] ?? "";
}

export function blockerLine({ id, text }: Blocker): string {
  return `${id}: ${text}`;
}

function escalation({ escalation: triggers, standing }: Task): string {
  const [verdict, opposite] =
    standing === "approve" ? ["approves", "blocks"] : ["blocks", "approves"];
  const meaning = `The reviewer's standing verdict ${verdict} the task. So UPHOLD REVIEWER ${verdict} it, and OVERTURN REVIEWER ${opposite} it.`;

  const onlyProtected = triggers.length > 0 && triggers.every(({ kind }) => kind === "protected");
  const clearing =
    onlyProtected && standing === "approve"
      ? [
          "Nobody disagrees. You are asked only to clear the protected files: decide whether changing them is justified.",
        ]
      : [];
  return ["## Escalation", ...triggers.map(({ text }) => `- ${text}`), ...clearing, meaning].join(
    "\n",
  );
}

function blockers(task: Task, senior: boolean): string {
  const open = openBlockers(task);
  const numbering = `Number any new objection from ${nextBlockerId(task)}.`;
  if (open.length === 0) return `${task.id} has no open blocker. ${numbering}`;
  const unproven = open
    .filter((blocker) => !hasNewEvidence(task, blocker, task.updated))
    .map(({ id }) => id);
  return [
    "## Open blockers",
    ...open.map(blockerLine),
    "",
    !senior && `Answer each on a line of its own, with "resolved" or "open" after its number.`,
    unproven.length > 0 && `No new result or run has come since ${unproven.join(", ")}.`,
    numbering,
  ]
    .filter((line) => line !== false)
    .join("\n");
}

/** The last review whole, unless it approved: no parser finds all that a reviewer meant. */
function unansweredReview(task: Task, history: Entry[]): Entry[] {
  const last = history.findLast(({ type, verdict }) => type === "review" && verdict !== "APPROVE");
  const stands =
    openBlockers(task).length > 0 || task.due || (last && !last.verdict && !task.standing);
  return last && stands ? [last] : [];
}

/** Every result since the last verdict, and always the executor's latest. */
function latestReports(history: Entry[]): Entry[] {
  const since = history.findLast((entry) => isJudgement(entry) && entry.verdict)?.time ?? "";
  const results = history.filter(isResult);
  const latest =
    results.findLast(({ agent, origin }) => agent === "executor" && origin === "hook") ??
    results.at(-1);
  return results.filter((entry) => entry === latest || entry.time > since);
}

function isArgument(entry: Entry): boolean {
  return isPrompt(entry) || isResult(entry) || isJudgement(entry) || entry.type === "decision";
}

function quote(project: Project, entry: Entry): string {
  const { agent, type, to, event, origin } = entry;
  const message = readMessage(project, entry);
  const text = isPrompt(entry) ? withoutBrief(message) : message;
  const title = `## The ${agent}'s ${type}${to ? ` to the ${to}` : ""}${event ? `, ${event}` : ""}`;
  const rest =
    text.length > MAX_QUOTED
      ? `\nIt goes on in ${messagePath(project, entry)}. Read the rest there.`
      : "";
  return `${title}${origin === "manual" ? " (logged by hand)" : ""}\n${fenced(text.slice(0, MAX_QUOTED))}${rest}`;
}
