import type { ReceiptLine } from "../../../core/gates/receipts.ts";
import { acceptedFiles, claimOf } from "../../../core/gates/task.ts";
import type { TaskView } from "../../../core/gates/view.ts";
import { FROM_RECORD } from "../../../core/protocol/entry.ts";
import type { TaskRecord } from "../../../core/records/record.ts";
import { summariseHistory, type TaskSummary } from "../../../core/records/summary.ts";
import { type BlockerHistory, blockerHistories } from "../blockers.ts";
import type { Moment, TaskHistory } from "../history.ts";
import { type ReportedRun, runsIn } from "../runs.ts";

/** All that the page says about a task. */
export interface ShownTask extends Pick<TaskSummary, "approvals"> {
  view: TaskView;
  /** Empty if only a receipt or an unreadable record tells of it. */
  moments: Moment[];
  /** When it was closed, or else when it last moved. */
  time?: string;
  /** The words of the approval that stands, that was accepted, or that was withdrawn. */
  claims: string[];
  /** Why it was waived, dropped or overturned. */
  reason?: string;
  files: string[];
  /** Its accepted files were held against those of today, and none differs. */
  isUnchanged: boolean;
  blockers: BlockerHistory[];
  runs: ReportedRun[];
}

/** Where the history does not reach as far as the project's log, the words of the receipts stand in. */
export function shownTask(
  view: TaskView,
  history: TaskHistory | undefined,
  receipts: ReceiptLine[],
  record: TaskRecord | undefined,
): ShownTask {
  const { task, moments = [] } = history ?? {};
  const entries = moments.map(({ entry }) => entry);
  const { approvals, files } = summariseHistory(view.id, entries);

  const isOnlyInLog = task?.closed?.state !== view.state;
  const closing = isOnlyInLog ? receipts.findLast(({ kind }) => kind === view.state) : undefined;
  const acceptance = closing && receipts.findLast(({ kind }) => kind === "accepted");
  const approved = task?.approval ? claimOf(task) : [];

  return {
    view,
    moments,
    time: closing ? receiptTime(closing) : (task?.closed?.time ?? task?.updated),
    claims: approved.length === 0 && acceptance ? [acceptance.text] : approved,
    reason: closing && closing.kind !== "accepted" ? closing.text : view.reason,
    approvals,
    files: Object.keys(files),
    isUnchanged:
      view.state === "accepted" &&
      !view.changedSince &&
      task !== undefined &&
      acceptedFiles(task).length > 0,
    blockers: blockerHistories(moments),
    runs: runsIn(moments).map((run) => withRecorded(run, record)),
  };
}

/** A receipt has only a day, on its writer's clock. A day that does not exist gives no time. */
export function receiptTime({ day }: ReceiptLine): string | undefined {
  return new Date(`${day}T12:00`).toJSON() ?? undefined;
}

function withRecorded(run: ReportedRun, record: TaskRecord | undefined): ReportedRun {
  if (run.moment.entry.session !== FROM_RECORD) return run;
  return { ...run, recorded: record?.evidence?.find(({ id }) => id === run.start.id) };
}
