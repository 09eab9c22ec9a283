import { type Comparison, describeComparison } from "../../core/protocol/comparison.ts";
import type { RunEndData } from "../../core/protocol/run.ts";
import type { RecordedRun } from "../../core/records/record.ts";

/** How the repeat of a run ended. */
export interface RepeatEnd {
  end?: RunEndData;
  /** Why it could not be started. */
  problem?: string;
  /** The last lines that it printed. */
  output: string[];
}

/** One run in `--json`. */
export interface RepeatResult {
  id: string;
  command: string[];
  same: boolean;
  /** Each completes the sentence "The job ended with …". `repeated` is null if the job could not be started. */
  recorded: string;
  repeated: string | null;
  exitStatus: number | null;
  problem: string | null;
  comparisons: RepeatedRow[];
  output: string[];
}

export interface RepeatedRow {
  label: string;
  same: boolean;
  recordedVerdict: string;
  verdict: string | null;
  /** The row in words, as it was recorded and as it came out. */
  recorded: string;
  repeated: string | null;
}

/** A run comes out the same if it succeeds again, and each row of a comparison has the verdict that it had. */
export function judgeRepeat(run: RecordedRun, { end, problem, output }: RepeatEnd): RepeatResult {
  const today = end?.result?.comparisons ?? [];
  const comparisons = (run.result?.comparisons ?? []).map((row) =>
    judgeRow(
      row,
      today.find(({ label }) => label === row.label),
    ),
  );

  // A comparison with no recorded verdict has nothing to agree with.
  const hasVerdicts = run.kind !== "comparison" || comparisons.length > 0;
  return {
    id: run.id,
    command: run.command,
    same: end?.ok === true && hasVerdicts && comparisons.every(({ same }) => same),
    recorded: run.ending,
    repeated: end?.text ?? null,
    exitStatus: end?.status ?? null,
    problem: problem ?? (hasVerdicts ? null : "The record has no verdict for this comparison."),
    comparisons,
    output,
  };
}

function judgeRow(recorded: Comparison, repeated: Comparison | undefined): RepeatedRow {
  return {
    label: recorded.label,
    same: recorded.verdict === repeated?.verdict,
    recordedVerdict: recorded.verdict,
    verdict: repeated?.verdict ?? null,
    recorded: describeComparison(recorded),
    repeated: repeated ? describeComparison(repeated) : null,
  };
}
