import { UsageError } from "../../platform/errors.ts";
import type { Project } from "../../platform/project.ts";
import { plural } from "../../platform/text.ts";
import type { Fields } from "../protocol/entry.ts";
import { KIT } from "../protocol/layout.ts";
import { loadSettings } from "../protocol/settings.ts";
import type { TaskRecord } from "../records/record.ts";
import { redactorFor } from "../records/redact.ts";
import { readRecord } from "../records/store.ts";
import { summariseRecord } from "../records/summary.ts";
import { recordWorktree, writeRecord } from "../records/write.ts";
import { type Context, logEntry, openContext } from "./context.ts";
import { loadLedger, taskEntries } from "./ledger.ts";
import { addReceipt, loadReceipts } from "./receipts.ts";
import { measureWork } from "./scope.ts";
import type { Task } from "./task.ts";
import { isFinished, sentence, type TaskView, viewTask } from "./view.ts";

export type Closing = "accept" | "waive" | "drop" | "overturn";

export interface ClosedTask {
  view: TaskView;
  /** Absent if the file is that of another task with this ID, or if only a receipt tells of the task. */
  record?: TaskRecord;
  /** Where the record was written, which may be in the worktree that holds the work. */
  file?: string;
  /** The task shared its ID, and the other task was left alone. */
  sharedId?: boolean;
}

const CLOSES_AS = {
  accept: "accepted",
  waive: "waived",
  drop: "dropped",
  overturn: "overturned",
} as const;

/** Closes a task if its state allows that, and leaves its record and receipt. It reads the archive, not a cache of it. */
export async function closeTask(
  project: Project,
  how: Closing,
  id: string,
  reason = "",
): Promise<ClosedTask> {
  if (how !== "accept" && !reason.trim()) throw new UsageError("--reason must say why.");

  const ledger = loadLedger(project, { thorough: true });
  const context = openContext(project, await loadSettings(project), undefined, ledger);
  const before = await viewTask(project, ledger, id);
  if (!before)
    throw new Error(
      `No task is called ${id}, so no review covers it. "${KIT} status" lists the tasks.`,
    );

  const task = ledger.tasks.get(id);
  const state = CLOSES_AS[how];
  const sharedId = task?.record?.relation === "unrelated";
  const resumes = before.state === state && (await isUnfinishedClosing(project, task, before));
  if (!resumes) {
    const refusal = recordObjection(how, task) ?? objection(how, before);
    if (refusal) throw new Error(refusal);
    await logClosing(context, how, id, reason);
  }

  if (sharedId)
    return { view: { ...before, state, reason, next: "", recordProblem: undefined }, sharedId };
  return leaveTraces(context, before, state, reason);
}

/** A command that died before it wrote the record or the receipt is finished by running it again. */
async function isUnfinishedClosing(
  project: Project,
  task: Task | undefined,
  { id, state }: TaskView,
): Promise<boolean> {
  if (task?.record?.problem) return false;

  const lacksReceipt = state !== "dropped" && loadReceipts(project).get(id) !== state;
  const root = task ? await recordWorktree(project, task) : project.root;
  const recorded = readRecord({ root, home: root }, id)?.record;
  const lacksRecord =
    task?.closed?.state === state && (!recorded || summariseRecord(recorded).state !== state);
  return lacksReceipt || lacksRecord;
}

/** A task that shares its ID can only be given up. */
function recordObjection(how: Closing, task: Task | undefined): string | undefined {
  const givesUp = how === "drop" || how === "overturn";
  const relation = task?.record?.relation;
  return relation === "unreadable" || (relation === "unrelated" && !givesUp)
    ? task?.record?.problem
    : undefined;
}

function objection(how: Closing, view: TaskView): string | undefined {
  const { state, id } = view;
  const citable = state === "accepted" || state === "waived";

  if (how === "overturn") {
    const hint = isFinished(view) ? "" : ' To abandon it, use "drop".';
    return citable
      ? undefined
      : `${id} is ${state}, so there is no accepted result to withdraw.${hint}`;
  }

  if (isFinished(view)) {
    const hint = citable && how === "drop" ? ' To withdraw it, use "overturn".' : "";
    return `${id} is already ${state}.${hint}`;
  }

  return how === "accept" && state !== "approved" ? sentence(view) : undefined;
}

async function logClosing(
  context: Context,
  how: Closing,
  id: string,
  reason: string,
): Promise<void> {
  const text = how === "accept" ? `Accepted ${id}.` : reason;
  const agent = how === "waive" ? "user" : "orchestrator";
  const scope = how === "drop" ? await leftBehind(context, id) : undefined;
  logEntry(context, { agent, type: how, origin: "manual", task: id, summary: text, scope }, text);
}

/** A dropped task's files are noted, so that its blockers and protected changes follow them to the next task. */
async function leftBehind(context: Context, id: string): Promise<Fields["scope"]> {
  const history = taskEntries(context.project, context.ledger().tasks.get(id));
  const work = await measureWork(context, history).catch(() => undefined);
  return work?.scope;
}

async function leaveTraces(
  context: Context,
  before: TaskView,
  state: (typeof CLOSES_AS)[Closing],
  reason: string,
): Promise<ClosedTask> {
  const { project } = context;
  const { id } = before;

  // Another process may have added a review between the check and the entry. The fold decides.
  const ledger = loadLedger(project);
  const view = await viewTask(project, ledger, id);
  const task = ledger.tasks.get(id);
  if (view?.state !== state) throw new Error(sentence(view ?? before));

  const { record, file } = task ? await writeRecord(context, task) : {};
  if (state !== "dropped" && loadReceipts(project).get(id) !== state) {
    const why = view.reason ?? reason;
    const text =
      state === "accepted" && record
        ? acceptance(record)
        : (await redactorFor(project, [why])).redact(why);
    addReceipt(project, state, id, text);
  }

  return { view: { ...view, recordProblem: undefined }, record, file };
}

/** The words come from the record, where secrets are already masked. */
function acceptance(record: TaskRecord): string {
  const { task, established, approvals, files } = summariseRecord(record);
  const review = approvals.at(-1);
  const verdict = `${task.selfReported ? "self-reported " : ""}${review?.verdict} by the ${review?.agent}`;
  return `${established.join(" ")} (${verdict}, on ${plural(Object.keys(files).length, "file")})`;
}
