import { step } from "../gates/fold.ts";
import {
  type Blocker,
  claimOf,
  coveredFiles,
  newTask,
  openBlockers,
  recordedState,
  type Task,
  type Tasks,
} from "../gates/task.ts";
import type { Entry, Fingerprints } from "../protocol/entry.ts";
import type { TaskState } from "../protocol/names.ts";
import { stepEntries, type TaskRecord } from "./record.ts";

/** What a task's history comes to. */
export interface TaskSummary {
  task: Task;
  state: Exclude<TaskState, "stale">;
  /** The words of the approval that stands or that was accepted. */
  established: string[];
  /** The reviews that this approval rests on: the reviewer's, the senior reviewer's, or both. */
  approvals: Entry[];
  blockers: AnsweredBlocker[];
  /** The content that was approved, or else the content that was last reviewed or dropped. */
  files: Fingerprints;
}

export interface AnsweredBlocker extends Blocker {
  /** What settled it, or else the last thing that a review said under its number. */
  answer?: string;
  answeredBy?: string;
}

export function summariseRecord(record: TaskRecord): TaskSummary {
  return summariseHistory(record.id, stepEntries(record));
}

/** The title of its record. */
export function heading({ task, state }: TaskSummary): string {
  return `${task.id}: ${state}`;
}

export function summariseHistory(id: string, history: Entry[]): TaskSummary {
  const task = newTask(id, history[0]?.time ?? "");
  const tasks: Tasks = new Map([[id, task]]);
  const answers = new Map<string, Pick<AnsweredBlocker, "answer" | "answeredBy">>();
  let approvals: Entry[] = [];
  let files: Fingerprints = {};

  for (const entry of history) {
    const wasClosed = task.closed !== undefined;
    const standing = openBlockers(task);
    step(tasks, entry);
    if (wasClosed && task.closed) continue;

    if (entry.scope) files = coveredFiles(entry.scope);
    if (!task.approval) approvals = [];
    else if (task.approval === entry.scope) approvals = withApproval(approvals, entry);

    for (const blocker of standing) {
      const answer = answerIn(entry, blocker);
      if (answer) answers.set(blocker.id, { answer, answeredBy: entry.agent });
    }
  }

  return {
    task,
    state: recordedState(task),
    established: claimOf(task),
    approvals,
    blockers: task.blockers.map((blocker) => ({ ...blocker, ...answers.get(blocker.id) })),
    files: task.approval ? coveredFiles(task.approval) : files,
  };
}

/** A ruling or a waiver settles a blocker without a line under its number. */
function answerIn(
  { objections = [], verdict, summary }: Entry,
  { id, settled }: Blocker,
): string | undefined {
  const line = objections.findLast(
    (objection) => objection.id === id && objection.status !== "new",
  );
  if (line) return line.text.replace(/^\W*(?:resolved|open)\b[\s*_]*[.:,;—–-][\s*_]*(?=\S)/i, "");

  return settled ? [verdict, summary].filter(Boolean).join(". ") : undefined;
}

/** A ruling adds to the reviewer's approval. A new review replaces both. */
function withApproval(earlier: Entry[], entry: Entry): Entry[] {
  if (entry.agent !== "senior-reviewer") return [entry];
  return [...earlier.filter(({ agent }) => agent !== entry.agent), entry];
}
