import type { Entry, Fields, Scope } from "../protocol/entry.ts";
import { type ClosedState, roleOf } from "../protocol/names.ts";
import { comingRound, newTask, raise, recordedState, type Task, type Tasks } from "./task.ts";
import { applyReview, applyRuling, isJudgement, reopens } from "./verdicts.ts";

/** Entries, oldest first, to the state of each task. Pure: the gates, the status and the statistics all use it. */
export function fold(entries: Iterable<Entry>): Tasks {
  const tasks: Tasks = new Map();
  for (const entry of entries) step(tasks, entry);
  return tasks;
}

/** One step of the fold. Returns the task that the entry belongs to. */
export function step(tasks: Tasks, entry: Entry): Task | undefined {
  if (!entry.task) return undefined;
  const task = tasks.get(entry.task) ?? newTask(entry.task, entry.time);
  tasks.set(task.id, task);
  task.updated = entry.time;
  task.entries[entry.session] = [...(task.entries[entry.session] ?? []), entry.seq];
  if (task.closed) applyToClosed(task, entry);
  else apply(task, entry);
  return task;
}

/** Work that a review must cover: the executor's, or what the orchestrator logs as its own. */
export function isResult({ type, agent, origin }: Fields): boolean {
  return type === "result" && (agent === "executor" || origin === "manual");
}

/** Whether an entry starts the round of rework or evidence that a review asked for. */
export function startsWork(fields: Fields): boolean {
  return isResult(fields) || (isPrompt(fields) && fields.to === "executor");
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
  else if (entry.type === "failure") task.note = `The ${entry.agent} failed before it replied.`;
  else if (isPrompt(entry) && roleOf(entry.to)) raise(task, entry.escalate);
  else if (entry.type === "run" || entry.type === "run-end") task.runs.push(entry.time);
  else if (entry.type === "accept" && recordedState(task) === "approved") close(task, "accepted", entry);
  else if (entry.type === "waive") close(task, "waived", entry);
  else if (entry.type === "drop") close(task, "dropped", entry);
  else if (entry.type === "overturn") close(task, "overturned", entry);
  else if (isJudgement(entry)) applyJudgement(task, entry);
}

function noteScope(task: Task, { files, protected: moved }: Scope): void {
  task.files = Object.keys(files);
  task.moved = moved.length > 0 ? Object.fromEntries(moved.map((path) => [path, files[path] ?? ""])) : undefined;
}

function applyResult(task: Task, entry: Entry): void {
  task.results.push(entry.time);
  raise(task, entry.escalate);
}

/** New work ends an approval as it starts, since an executor may edit and then fail without a result. */
function lapse(task: Task): void {
  task.approval = undefined;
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
  if (entry.type === "overturn" && task.closed?.state !== "dropped") close(task, "overturned", entry);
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
