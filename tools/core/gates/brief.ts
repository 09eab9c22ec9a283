import type { Project } from "../../platform/project.ts";
import { fenced, listSome, shellQuote } from "../../platform/text.ts";
import { messagePath, readMessage } from "../archive/read.ts";
import type { Entry } from "../protocol/entry.ts";
import { KIT } from "../protocol/layout.ts";
import type { Judge } from "../protocol/names.ts";
import { worktreeAt } from "../snapshots/snapshot.ts";
import type { Context } from "./context.ts";
import { isPrompt, isResult } from "./fold.ts";
import type { Survey } from "./scope.ts";
import { type Blocker, hasNewEvidence, nextBlockerId, openBlockers, type Task } from "./task.ts";
import { isJudgement } from "./verdicts.ts";

const HEADING = "\n\n# From the archive\nCode added this part, and the orchestrator cannot change it.\n\n";
/** About 50,000 tokens. The rest of a longer message is given by its path, so that the reviewer's context holds. */
const MAX_QUOTED = 200_000;
const MAX_RELATED = 10;

export interface TaskHistory {
  task: Task;
  history: Entry[];
  survey?: Survey;
  /** The task's runs, described. */
  runs: string;
}

/** Rework starts from the reviewer's own words, not from a summary of them. */
export function briefExecutor(
  project: Project,
  prompt: string,
  { task, history }: Pick<TaskHistory, "task" | "history">,
): string {
  const open = openBlockers(task).map(blockerLine);
  const parts = [
    open.length > 0 && `## Open blockers\n${open.join("\n")}`,
    ...unansweredReview(task, history).map((entry) => quote(project, entry)),
  ].filter(Boolean);
  return parts.length > 0 ? prompt + HEADING + parts.join("\n\n") : prompt;
}

/** The orchestrator's prompt, followed by what a reviewer must know whatever that prompt says. */
export function briefJudge(context: Context, judge: Judge, prompt: string, past: TaskHistory): string {
  const { task, history, survey, runs } = past;
  const senior = judge === "senior-reviewer";
  const quoted = senior ? history.filter(isArgument) : [...unansweredReview(task, history), ...latestReports(history)];
  const parts = [
    senior && escalation(task),
    blockers(task, senior),
    survey && work(context.project, survey),
    survey && related(context, task, survey),
    runs && `## Runs\n${runs}`,
    ...quoted.map((entry) => quote(context.project, entry)),
  ];
  return prompt + HEADING + parts.filter(Boolean).join("\n\n");
}

/** A prompt as the orchestrator wrote it. */
export function withoutBrief(delivered: string): string {
  return delivered.split(HEADING)[0] ?? "";
}

function escalation({ triggers, standing }: Task): string {
  const [verdict, upheld, overturned] =
    standing === "approve" ? ["approves", "approves", "blocks"] : ["blocks", "blocks", "approves"];
  const meaning = `The reviewer's standing verdict ${verdict} the task. So UPHOLD REVIEWER ${upheld} it, and OVERTURN REVIEWER ${overturned} it.`;
  return ["## Escalation", ...triggers.map((trigger) => `- ${trigger}`), meaning].join("\n");
}

function blockers(task: Task, senior: boolean): string {
  const open = openBlockers(task);
  const numbering = `Number any new objection from ${nextBlockerId(task)}.`;
  if (open.length === 0) return `${task.id} has no open blocker. ${numbering}`;
  const unproven = open.filter((blocker) => !hasNewEvidence(task, blocker, task.updated)).map(({ id }) => id);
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

function work(project: Project, { scope, base }: Survey): string {
  const files = Object.keys(scope.files);
  const { root } = worktreeAt(project, scope.worktree);
  return [
    "## The work",
    root !== project.root && `It is in the worktree ${root}. Copy it with: ${KIT} scratch ${shellQuote(root)}`,
    files.length === 0
      ? 'No changed file is on record. Name the files that your verdict rests on in a "Files:" line.'
      : `Changed${base ? ` from commit ${base.slice(0, 12)}` : ""}: ${listSome(files, 50)}`,
    scope.protected.length > 0 && `Protected, so the senior reviewer must clear them: ${listSome(scope.protected, 50)}`,
  ]
    .filter(Boolean)
    .join("\n");
}

/** A task that was renamed may have changed nothing since, so uncommitted files count too, and with no files, any. */
function related(context: Context, task: Task, { scope, snapshot }: Survey): string {
  const shared = (path: string): boolean => path in scope.files || path in snapshot.files;
  const lines = [...context.ledger().tasks.values()]
    .filter((other) => other.id !== task.id && openBlockers(other).length > 0)
    .filter((other) => other.files.some(shared) || Object.keys(scope.files).length === 0)
    .slice(-MAX_RELATED)
    .flatMap((other) => openBlockers(other).map((blocker) => `- ${other.id}, ${blockerLine(blocker)}`));
  const heading = "## Unresolved blockers of other tasks\nRaise any that applies to this work as your own.";
  return lines.length > 0 ? [heading, ...lines].join("\n") : "";
}

/** The last review whole, unless it approved: no parser finds all that a reviewer meant. */
function unansweredReview(task: Task, history: Entry[]): Entry[] {
  const last = history.findLast(({ type, verdict }) => type === "review" && verdict !== "APPROVE");
  const stands = openBlockers(task).length > 0 || task.due || (last && !last.verdict && !task.standing);
  return last && stands ? [last] : [];
}

/** Every result since the last verdict, and always the executor's latest. */
function latestReports(history: Entry[]): Entry[] {
  const since = history.findLast((entry) => isJudgement(entry) && entry.verdict)?.time ?? "";
  const results = history.filter(isResult);
  const latest = results.findLast(({ agent, origin }) => agent === "executor" && origin === "hook") ?? results.at(-1);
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
  const rest = text.length > MAX_QUOTED ? `\nIt goes on in ${messagePath(project, entry)}. Read the rest there.` : "";
  return `${title}${origin === "manual" ? " (logged by hand)" : ""}\n${fenced(text.slice(0, MAX_QUOTED))}${rest}`;
}

function blockerLine({ id, text }: Blocker): string {
  return `${id}: ${text}`;
}
