import type { Project } from "../../platform/project.ts";
import { listSome, oneLine } from "../../platform/text.ts";
import { FROM_RECORD } from "../protocol/entry.ts";
import { KIT } from "../protocol/layout.ts";
import type { ClosedState, TaskState } from "../protocol/names.ts";
import { mayWrite } from "../records/resolve.ts";
import { isResult } from "./fold.ts";
import { type Ledger, taskEntries } from "./ledger.ts";
import { closedState, loadReceipts, type Receipt, type Receipts } from "./receipts.ts";
import { hasNewEvidence, openBlockers, recordedState, type Task } from "./task.ts";

/** A task as users and agents are shown it. This is the JSON of `status`. */
export interface TaskView {
  id: string;
  state: TaskState;
  blockers: { id: string; text: string }[];
  next: string;
  /** The round under way, such as R1. */
  round?: string;
  /** Why it is escalated. */
  triggers?: string[];
  /** The reviewed files that have changed since the approval. */
  changed?: string[];
  /** Why the last review had less effect than its words. */
  note?: string;
  /** Why it was waived, dropped or overturned. */
  reason?: string;
  selfReported?: boolean;
  /** Absent if only a teammate's receipt tells of it. */
  updated?: string;
  /** This clone knows it only from its record. */
  fromRecord?: boolean;
  /** Its record cannot be read, has diverged from the archive, or is that of another task with this ID. */
  recordProblem?: string;
  /** How many results came after its acceptance, which no review covers. */
  unreviewed?: number;
  /** The reviewer's claim, with secrets masked. `withClaims` adds it. */
  established?: string[];
  /** The covered files that have changed since its acceptance. `withAge` adds them. */
  changedSince?: string[];
  /** The protected files that will escalate it at its next review. Only `status` adds them. */
  willEscalate?: string[];
}

const MEND_RECORD = "It cannot be accepted until that is mended.";

const WHEN_CLOSED: Record<ClosedState, string> = {
  accepted: "Nothing. Facts may cite it.",
  waived: "Nothing. Facts may cite it.",
  dropped: "Nothing. Further work needs a new ID.",
  overturned: "Remove each claim that rests on it. Further work needs a new ID.",
};

export async function viewTasks(
  project: Project,
  ledger: Ledger,
  skip?: (task: Task | undefined, receipt: Receipt | undefined) => boolean,
): Promise<TaskView[]> {
  const receipts = loadReceipts(project);
  const ids = [...new Set([...receipts.keys(), ...ledger.tasks.keys()])].filter(
    (id) => !skip?.(ledger.tasks.get(id), receipts.get(id)),
  );

  // Nearly all tasks are closed, and those need no promise each.
  const views = ids.map((id) => closedView(project, id, ledger.tasks.get(id), receipts.get(id)));
  const unfinished = [...views.keys()].filter((i) => !views[i]);
  await Promise.all(
    unfinished.map(async (i) => {
      views[i] = await viewTask(project, ledger, ids[i] ?? "", receipts);
    }),
  );

  return views.filter((view) => view !== undefined);
}

export async function viewTask(
  project: Project,
  { tasks, damage }: Ledger,
  id: string,
  receipts: Receipts = loadReceipts(project),
): Promise<TaskView | undefined> {
  const task = tasks.get(id);
  const closed = closedView(project, id, task, receipts.get(id));
  if (closed || !task) return closed;

  const view = plainView(task, recordedState(task));
  if (!mayWrite(task))
    return { ...view, state: view.state === "approved" ? "open" : view.state, next: MEND_RECORD };
  if (view.state !== "approved") {
    const triggers =
      view.state === "escalated" ? task.escalation.map(({ text }) => text) : undefined;
    return { ...view, next: nextStep(task), note: task.note, triggers };
  }

  // A lost entry may have been a blocker, so no approval counts while one is missing from the task's lifetime.
  if (damage.some(({ before }) => before >= task.started)) {
    const next = `Run "${KIT} verify" and follow it, or have the work reviewed under a new ID.`;
    return {
      ...view,
      state: "open",
      next,
      note: "The approval does not count while the archive is damaged.",
    };
  }

  const { obstacleToAcceptance } = await import("./obstacle.ts");
  return {
    ...view,
    next: `Run "${KIT} accept ${id}".`,
    ...(await obstacleToAcceptance(project, task)),
  };
}

export function isFinished({ state }: TaskView): boolean {
  return state in WHEN_CLOSED;
}

/** The state, its cause and the way on, in one line. */
export function sentence(view: TaskView, width = 160): string {
  const {
    id,
    state,
    blockers,
    triggers = [],
    changed = [],
    reason,
    selfReported,
    note,
    recordProblem,
    next,
  } = view;
  const named = blockers.map((blocker) => `${blocker.id} (${oneLine(blocker.text, width)})`);
  const cause: Partial<Record<TaskState, string>> = {
    blocked: ` by ${listSome(named, 3)}`,
    escalated: ` (${oneLine(triggers.join("; "), 2 * width)})`,
    stale: `: ${oneLine(listSome(changed))} changed after the review began`,
  };
  const why = cause[state] ?? (reason ? ` (${oneLine(reason, width)})` : "");
  const head = `${id} is ${state}${selfReported ? ", self-reported" : ""}${why}.`;
  const forecast =
    view.willEscalate &&
    `The senior reviewer will be needed, for the protected ${oneLine(listSome(view.willEscalate))}.`;

  return [head, note, recordProblem, !isFinished(view) && next, forecast].filter(Boolean).join(" ");
}

function closedView(
  project: Project,
  id: string,
  task: Task | undefined,
  receipt?: Receipt,
): TaskView | undefined {
  const state = closedState(task, receipt, project);
  if (!state) return undefined;
  if (!task) return { id, state, blockers: [], next: WHEN_CLOSED[state] };

  const view = plainView(task, state);
  view.next = WHEN_CLOSED[state];
  view.reason = task.closed?.reason;
  if (state === "accepted") view.unreviewed = laterResults(project, task);

  // A receipt that closes a teammate's lagging log also ends the blockers in that log.
  if (!task.closed) view.blockers = [];
  return view;
}

function plainView(task: Task, state: TaskState): TaskView {
  const { id, round, selfReported, updated, entries, record } = task;
  const blockers = openBlockers(task).map((blocker) => ({ id: blocker.id, text: blocker.text }));
  const fromRecord = Object.keys(entries).every((session) => session === FROM_RECORD) || undefined;
  return {
    id,
    state,
    blockers,
    next: "",
    round,
    selfReported,
    updated,
    fromRecord,
    recordProblem: record?.problem,
  };
}

function laterResults(project: Project, task: Task): number | undefined {
  const acceptedAt = task.closed?.time ?? task.updated;
  if (task.updated <= acceptedAt) return undefined;
  return (
    taskEntries(project, task).filter((entry) => isResult(entry) && entry.time > acceptedAt)
      .length || undefined
  );
}

function nextStep(task: Task): string {
  const state = recordedState(task);
  const waiting = openBlockers(task).filter(
    (blocker) => !hasNewEvidence(task, blocker, task.updated),
  );
  const ids = listSome(waiting.map(({ id }) => id));
  if (state === "escalated") {
    const first =
      task.evidenceAsked && !hasNewEvidence(task, { raised: task.evidenceAsked }, task.updated);
    return first
      ? "Get the evidence that the senior reviewer asked for, then ask it again."
      : "Ask the senior reviewer.";
  }

  if (state === "open")
    return task.awaiting === "executor"
      ? "When the executor has reported, ask the reviewer."
      : "Ask the reviewer.";
  if (waiting.length === 0) return "There is new evidence: ask the reviewer again.";
  return `Have the executor answer ${ids} and ask the reviewer again, or ask the senior reviewer with an "Escalate:" line.`;
}
