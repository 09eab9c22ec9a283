import { isReply } from "../../core/gates/fold.ts";
import { recordedState, type Task } from "../../core/gates/task.ts";
import { totalTokens } from "../../core/protocol/entry.ts";
import type { TaskState, Verdict } from "../../core/protocol/names.ts";
import { type Moment, modelOf, type TaskHistory, UNKNOWN_MODEL } from "./history.ts";
import { sum } from "./lists.ts";
import { type RoleUsage, usageOf } from "./usage.ts";

const CLOSINGS: TaskState[] = ["accepted", "waived", "dropped"];

/** What one task adds to the statistics. */
export interface TaskOutcome {
  state: TaskState;
  rounds: Task["rounds"];
  /** The models that began it. Null where that role has not replied. */
  executor: string | null;
  reviewer: string | null;
  /** Another model took over one of those two roles. */
  switched: boolean;
  reviewed: boolean;
  escalations: number;
  /** It was escalated for more than a protected file. */
  disputed: boolean;
  /** The senior reviewer's last decision against one side. To uphold an approval is against nobody. */
  ruling?: Verdict;
  upheldApprovals: number;
  /** Whether a round of evidence failed to decide. Absent until such a round has ended. */
  undecided?: boolean;
  accepted: boolean;
  waived: boolean;
  usage: RoleUsage[];
  tokens?: number;
  /** From the first entry to the closing one. */
  elapsedMs?: number;
}

export function outcomeOf({ task, moments }: TaskHistory): TaskOutcome {
  const executors = modelsOf(moments, "executor");
  const reviewers = modelsOf(moments, "reviewer");
  const escalations = moments.filter(({ triggers }) => triggers);

  // An acceptance that an overlapping review undid is no acceptance, so the last closing counts.
  const closing =
    task.closed && moments.findLast(({ became }) => became && CLOSINGS.includes(became));
  const usage = usageOf(moments);
  return {
    state: recordedState(task),
    rounds: task.rounds,
    executor: executors[0] ?? null,
    reviewer: reviewers[0] ?? null,
    switched: executors.length > 1 || reviewers.length > 1,
    reviewed: moments.some(({ entry, raised }) => raised && entry.verdict),
    escalations: escalations.length,
    disputed: escalations.some(({ triggers }) =>
      triggers?.some(({ kind }) => kind !== "protected"),
    ),
    ruling: moments.findLast(decidesDispute)?.entry.verdict,
    upheldApprovals: sum(moments, upholdsApproval),
    undecided: task.rounds.E > 0 ? leftUndecided(moments) : undefined,
    accepted: closing?.became === "accepted",
    waived: closing?.became === "waived",
    usage,
    tokens: sum(usage, ({ tokens }) => totalTokens(tokens)) || undefined,
    elapsedMs: closing && Date.parse(closing.entry.time) - Date.parse(task.started),
  };
}

function upholdsApproval({ entry, ruledOn }: Moment): boolean {
  return ruledOn === "approve" && entry.verdict === "UPHOLD REVIEWER";
}

/** A reply whose model is not on record, as when logged by hand, is no change of model. A failure names no effort. */
function modelsOf(moments: Moment[], role: string): string[] {
  const models: string[] = [];
  let replied = false;

  for (const { entry } of moments) {
    if (entry.agent !== role || !isReply(entry) || entry.type === "failure") continue;
    replied = true;
    if (entry.model && !models.includes(modelOf(entry))) models.push(modelOf(entry));
  }

  return replied && models.length === 0 ? [UNKNOWN_MODEL] : models;
}

function decidesDispute(moment: Moment): boolean {
  return (
    moment.ruledOn !== undefined &&
    moment.entry.verdict !== "REQUEST EVIDENCE" &&
    !upholdsApproval(moment)
  );
}

/** A round of evidence decides nothing if the next verdict asks for more, or the task is given up before any. */
function leftUndecided(moments: Moment[]): boolean | undefined {
  let pending = false;
  let ended = false;

  for (const { entry, round, opens, became, raised } of moments) {
    if (opens && round?.startsWith("E")) pending = true;
    const verdict = raised && entry.verdict;
    if (!pending || !(verdict || became === "dropped" || became === "waived")) continue;
    if (!verdict || verdict === "REQUEST EVIDENCE") return true;
    [pending, ended] = [false, true];
  }

  return ended ? false : undefined;
}
