import { oneLine, plural } from "../../platform/text.ts";

export const COMPARISON_VERDICTS = [
  "better",
  "worse",
  "same",
  "unclear",
  "different-output",
  "failed",
] as const;

export type ComparisonVerdict = (typeof COMPARISON_VERDICTS)[number];

/** What `compare` found. It is a run's `result.json`, and `data.result` of that run's `run-end` entry. */
export interface ComparisonResult {
  /** The words after `four-powers compare` that repeat it. The baseline is pinned to a commit, and no task is named. */
  args: string[];
  /** The folder to repeat it in, from the top of the worktree. */
  cwd: string;
  /** The baseline's commit, or null with `--against`. */
  base: string | null;
  /** Files that were uncommitted when the task began. The baseline had them, and a repeat from `args` will not. */
  baseUncommitted: string[];
  /** The pattern of `--metric`, or null for wall time in seconds. */
  metric: string | null;
  higherIsBetter: boolean;
  /** As a fraction: 0.02 is 2%. */
  minGain: number;
  /** One for each `--each` value. */
  comparisons: Comparison[];
  /** What a reader must know about all rows, such as a harness that differs between the sides. */
  notes: string[];
  /** All of the above in words, as a reviewer is shown it. A task's record leaves it out. */
  summary?: string[];
}

/** One row of a result. */
export interface Comparison {
  /** Such as `N=2000`. Empty without `--each`. */
  label: string;
  verdict: ComparisonVerdict;
  /** `difference` for a metric that was zero or negative. */
  scale: "ratio" | "difference";
  /** The median of the paired ratios. Above 1 favours the candidate. Null for differences, and without a pair. */
  ratio: number | null;
  /** The median of the paired differences, on that scale only. Above 0 favours the candidate. */
  difference: number | null;
  /** The 95% interval of the ratio or the difference. Null while there are too few pairs for one. */
  low: number | null;
  high: number | null;
  pairs: number;
  /** Each side's median. */
  baseline: number | null;
  candidate: number | null;
  samples: ComparisonSamples;
  /**
   * What was held against the baseline: `output`, `part of the output`, `check`, `output and check`, or `nothing`. The
   * tolerance follows, if the results agreed only within it.
   */
  compared: string;
  /** For `failed`, the cause. For `different-output`, the first difference. It may have several lines. */
  problem: string | null;
  notes: string[];
}

/** Each list has one item for each pair, in the order that they ran. */
export interface ComparisonSamples {
  baseline: number[];
  candidate: number[];
  seeds: number[];
  first: ("baseline" | "candidate")[];
}

type Estimate = Pick<
  Comparison,
  "label" | "verdict" | "ratio" | "difference" | "low" | "high" | "pairs"
>;

/** Such as `N=2000: better, ratio 2.03 (95% interval 1.98 to 2.11), 7 pairs`. */
export function describeComparison({
  label,
  verdict,
  ratio,
  difference,
  low,
  high,
  pairs,
}: Estimate): string {
  const head = label ? `${oneLine(label)}: ${verdict}` : verdict;
  const middle = ratio ?? difference;
  if (middle === null) return head;

  const scale = ratio === null ? "difference" : "ratio";
  const interval =
    low === null || high === null
      ? "no interval"
      : `95% interval ${figure(low)} to ${figure(high)}`;
  return `${head}, ${scale} ${figure(middle)} (${interval}), ${plural(pairs, "pair")}`;
}

/** A measured number, to four significant digits. */
export function figure(value: number): string {
  return `${Number(value.toPrecision(4))}`;
}
