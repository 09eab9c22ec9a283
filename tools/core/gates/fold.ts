import { dataOf, type Entry, type Fields, type Scope } from "../protocol/entry.ts";
import { type ClosedState, isJudge, roleOf } from "../protocol/names.ts";
import { isReviewerRun } from "../protocol/run.ts";
import { JOB, noteMotion, noteUnassignedRunEnd } from "./motion.ts";
import {
  comingRound,
  coveredFiles,
  newTask,
  raise,
  recordedState,
  type Task,
  type Tasks,
} from "./task.ts";
import { applyReview, applyRuling, isJudgement, reopens, withdrawApproval } from "./verdicts.ts";

/** Entries, oldest first, to the state of each task. Pure: the gates, the status and the statistics all use it. */
export function fold(entries: Iterable<Entry>): Tasks {
  const tasks: Tasks = new Map();
  for (const entry of entries) step(tasks, entry);
  return tasks;
}

/** One step of the fold. Returns the task that the entry belongs to. */
export function step(tasks: Tasks, entry: Entry): Task | undefined {
  if (!entry.task) {
    noteUnassignedRunEnd(tasks, entry);
    return undefined;
  }

  const task = tasks.get(entry.task) ?? newTask(entry.task, entry.time);
  tasks.set(task.id, task);
  task.updated = entry.time;
  task.entries[entry.session] = [...(task.entries[entry.session] ?? []), entry.seq];
  noteMotion(task, entry);

  if (task.closed) applyToClosed(task, entry);
  else apply(task, entry);
  return task;
}

/** Work that a review must cover: that of any agent who was given the task, or what the orchestrator logs as its own. */
export function isResult({ type, agent, origin, task }: Fields): boolean {
  return type === "result" && (agent === "executor" || origin === "manual" || task !== undefined);
}

/** Whether an entry starts the round of rework or evidence that a review asked for. */
export function startsWork(fields: Fields): boolean {
  return isResult(fields) || assignsWork(fields);
}

/** A prompt to the executor, or to any other subagent that is given the task and does not judge it. */
export function assignsWork({ type, to, origin, task }: Fields): boolean {
  if (!isPrompt({ type })) return false;
  return to === "executor" || (origin === "hook" && task !== undefined && !isJudge(to));
}

export function isPrompt({ type }: Pick<Fields, "type">): boolean {
  return type === "delegation" || type === "follow-up";
}

export function isReply({ type }: Fields): boolean {
  return type === "result" || type === "review" || type === "failure";
}

function apply(task: Task, entry: Entry): void {
  if (startsWork(entry) && task.due) {
    task.round = comingRound(task);
    task.rounds[task.due]++;
    task.due = undefined;
  }
  if (startsWork(entry)) lapse(task);
  if (isPrompt(entry) || isReply(entry)) task.awaiting = entry.to;
  if (entry.scope) noteScope(task, entry.scope);
  if (isResult(entry)) applyResult(task, entry);
  else if (entry.type === "reminder") task.reminded = [...(task.reminded ?? []), entry.session];
  else if (entry.type === "failure") noteFailure(task, entry);
  else if (isPrompt(entry) && roleOf(entry.to)) raise(task, "asked", entry.escalate);
  else if (entry.type === "run" || entry.type === "run-end") noteEvidence(task, entry);
  else if (entry.type === "accept" && recordedState(task) === "approved")
    close(task, "accepted", entry);
  else if (entry.type === "waive") close(task, "waived", entry);
  else if (entry.type === "drop") close(task, "dropped", entry);
  else if (entry.type === "overturn") close(task, "overturned", entry);
  else if (isJudgement(entry)) applyJudgement(task, entry);
}

function noteFailure(task: Task, { agent }: Entry): void {
  if (agent !== JOB) task.note = `The ${agent} failed before it replied.`;
}

/** An end that is noticed late is dated by when it came, so that old news answers no new objection. */
function noteEvidence(task: Task, entry: Entry): void {
  const time = entry.type === "run" ? entry.time : dataOf(entry, "run-end")?.time;
  if (time && !isReviewerRun(entry)) task.runs.push(time);
}

function noteScope(task: Task, scope: Scope): void {
  const files = coveredFiles(scope);
  const moved = scope.protected;
  task.files = Object.keys(files);
  task.moved =
    moved.length > 0
      ? Object.fromEntries(moved.map((path) => [path, files[path] ?? ""]))
      : undefined;
}

function applyResult(task: Task, entry: Entry): void {
  task.results.push(entry.time);
  raise(task, "asked", entry.escalate);
}

/** New work ends an approval as it starts, since an executor may edit and then fail without a result. */
function lapse(task: Task): void {
  withdrawApproval(task);
  task.note = undefined;
  if (task.standing === "approve" && recordedState(task) !== "escalated") task.standing = undefined;
}

function applyJudgement(task: Task, entry: Entry): void {
  task.note = undefined;
  task.reminded = undefined;
  if (entry.agent === "senior-reviewer") applyRuling(task, entry);
  else applyReview(task, entry);
  task.note ??= entry.flaw;
}

function applyToClosed(task: Task, entry: Entry): void {
  if (entry.type === "overturn" && task.closed?.state !== "dropped")
    close(task, "overturned", entry);
  else if (reopens(task, entry)) {
    task.closed = undefined;
    if (entry.scope) noteScope(task, entry.scope);
    applyJudgement(task, entry);
  }
}

function close(task: Task, state: ClosedState, { time, summary }: Entry): void {
  task.closed = { state, time, reason: state === "accepted" ? undefined : summary };
  task.note = undefined;
  if (state === "waived") for (const blocker of task.blockers) blocker.settled = true;
}
