import { step } from "../gates/fold.ts";
import { type Blocker, claimOf, coveredFiles, newTask, recordedState, type Task, type Tasks } from "../gates/task.ts";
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
  /** The last thing that a review said under its number. */
  answer?: string;
}

export function summariseRecord(record: TaskRecord): TaskSummary {
  return summariseHistory(record.id, stepEntries(record));
}

export function summariseHistory(id: string, history: Entry[]): TaskSummary {
  const task = newTask(id, history[0]?.time ?? "");
  const tasks: Tasks = new Map([[id, task]]);
  const answers = new Map<string, string>();
  let approvals: Entry[] = [];
  let files: Fingerprints = {};

  for (const entry of history) {
    const wasClosed = task.closed !== undefined;
    const known = task.blockers.map((blocker) => blocker.id);
    step(tasks, entry);
    if (wasClosed && task.closed) continue;

    if (entry.scope) files = coveredFiles(entry.scope);
    if (!task.approval) approvals = [];
    else if (task.approval === entry.scope) approvals = withApproval(approvals, entry);

    for (const { id: number = "", status, text } of entry.objections ?? [])
      if (status !== "new" && known.includes(number)) answers.set(number, text);
  }

  return {
    task,
    state: recordedState(task),
    established: claimOf(task),
    approvals,
    blockers: task.blockers.map((blocker) => ({ ...blocker, answer: answers.get(blocker.id) })),
    files: task.approval ? coveredFiles(task.approval) : files,
  };
}

/** A ruling adds to the reviewer's approval. A new review replaces both. */
function withApproval(earlier: Entry[], entry: Entry): Entry[] {
  if (entry.agent !== "senior-reviewer") return [entry];
  return [...earlier.filter(({ agent }) => agent !== entry.agent), entry];
}
