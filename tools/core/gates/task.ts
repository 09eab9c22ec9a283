import type { Fingerprints, Scope } from "../protocol/entry.ts";
import type { ClosedState, TaskState } from "../protocol/names.ts";
import { isWork } from "../snapshots/kinds.ts";

export interface Blocker {
  id: string;
  text: string;
  /** Only evidence from after this time answers it. */
  raised: string;
  settled?: boolean;
}

export type Standing = "approve" | "block";

/** One reason why the senior reviewer is needed. */
export interface Trigger {
  /** Somebody wrote an `Escalate:` line, a blocker outlived its correction, or a protected file changed. */
  kind: "asked" | "still-open" | "protected";
  text: string;
}

/** An agent between its delegation and its reply, or a job between its start and its end. */
export interface Worker {
  /** The agent's thread, or the run's ID. An agent that was logged by hand has its name here. */
  id: string;
  /** The agent's name, or "run". */
  agent: string;
  since: string;
}

/** How a task's committed record relates to the local archive. */
export interface RecordLink {
  relation: "known" | "continues" | "diverged" | "unrelated" | "unreadable";
  /** Set if the record cannot be read, has diverged, or is another task's. */
  problem?: string;
}

export interface AcceptedFile {
  path: string;
  id: string;
}

/** All that the fold knows about a task. Times are ISO strings, which compare as text. */
export interface Task {
  id: string;
  started: string;
  updated: string;
  /** The numbers of its entries in each session. */
  entries: Record<string, number[]>;
  closed?: { state: ClosedState; time: string; reason?: string };
  record?: RecordLink;
  /** Settled ones stay, so that no number is used twice. */
  blockers: Blocker[];
  /** The reviewer's last verdict that took effect, which the senior reviewer upholds or overturns. */
  standing?: Standing;
  blockedAt?: string;
  approval?: Scope;
  /** What a cache keeps of a closed task's approval. Read it through `acceptedFiles`. */
  accepted?: AcceptedFile[];
  /** When the review that gave the approval began. */
  approvalBegan?: string;
  /** The approval's `Established:` lines and its opening paragraph. Show them through `claimOf`. */
  established?: string[];
  opening?: string;
  /** A manual review that the `trustManual` setting let through helped to approve it. */
  selfReported?: boolean;
  /** Why the senior reviewer is needed. They take effect once a verdict stands. */
  escalation: Trigger[];
  /** When the senior reviewer last asked for evidence. */
  evidenceAsked?: string;
  ruling?: { time: string; standing: Standing };
  /** The protected files that the senior reviewer has approved, with the content that it saw. */
  cleared: Fingerprints;
  /** The protected files that it changed, with their content when it was last reviewed or dropped. */
  moved?: Fingerprints;
  results: string[];
  /** When its runs started and ended. A reviewer's own runs are no evidence, and are left out. */
  runs: string[];
  atWork: Worker[];
  /** The latest failure that no earlier review can have weighed. */
  lastFailure?: { time: string; text: string };
  /** Its files when it was last reviewed or dropped. */
  files: string[];
  /** How many rounds of rework and of evidence have begun, which round is under way, and which comes next. */
  rounds: { R: number; E: number };
  round?: string;
  due?: "R" | "E";
  /** The role whose reply is outstanding. */
  awaiting?: string;
  /** The sessions that were reminded of it since its last review. */
  reminded?: string[];
  /** Why the last review had less effect than its words. */
  note?: string;
}

export type Tasks = Map<string, Task>;

export function newTask(id: string, time: string): Task {
  return {
    id,
    started: time,
    updated: time,
    entries: {},
    cleared: {},
    rounds: { R: 0, E: 0 },
    blockers: [],
    escalation: [],
    atWork: [],
    results: [],
    runs: [],
    files: [],
  };
}

export function openBlockers(task: Task): Blocker[] {
  return task.blockers.filter(({ settled }) => !settled);
}

export function nextBlockerId(task: Task | undefined): string {
  return `B${(task?.blockers.length ?? 0) + 1}`;
}

/** The state by the archive alone. Whether an approval is stale depends on the files as well. */
export function recordedState(task: Task): Exclude<TaskState, "stale"> {
  if (task.closed) return task.closed.state;
  if (task.standing && task.escalation.length > 0) return "escalated";
  if (openBlockers(task).length > 0) return "blocked";
  return task.approval ? "approved" : "open";
}

/** The label that the executor's next piece of work gets. */
export function comingRound({ due, rounds, round }: Task): string | undefined {
  return due ? `${due}${rounds[due] + 1}` : round;
}

/** What an approval says is shown, in the reviewer's words. They may hold secrets, so mask them before use. */
export function claimOf({ established, opening }: Pick<Task, "established" | "opening">): string[] {
  return established ?? (opening ? [opening] : []);
}

/** The files of all worktrees that a review covers, by their paths in the repository. */
export function coveredFiles({ files, others = [] }: Scope): Fingerprints {
  return Object.assign({}, ...others.map((part) => part.files), files);
}

/** The files that a claim rests on. Scripts in the workspace and large outputs are left out, since no other clone has them. */
export function acceptedFiles({ accepted, approval }: Task): AcceptedFile[] {
  if (accepted) return accepted;

  return Object.entries(approval ? coveredFiles(approval) : {})
    .map(([path, id]) => ({ path, id }))
    .filter(({ path, id }) => isWork(path) && !path.startsWith("../") && !id.startsWith("large:"));
}

/** The protected files of a scope that the senior reviewer has not yet approved with this content. */
export function unclearedIn(task: Task, scope: Scope): string[] {
  const files = coveredFiles(scope);
  return scope.protected.filter((path) => task.cleared[path] !== files[path]);
}

export function raise(task: Task, kind: Trigger["kind"], text: string | undefined): void {
  if (!text || task.escalation.some((trigger) => trigger.text === text)) return;
  task.escalation.push({ kind, text });
}

/** Whether a result or a run came after the blocker and before a review that began at `began`. */
export function hasNewEvidence(
  { results, runs }: Task,
  { raised }: Pick<Blocker, "raised">,
  began: string,
): boolean {
  return [...results, ...runs].some((time) => time > raised && time <= began);
}
