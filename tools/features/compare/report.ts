import {
  type Comparison,
  type ComparisonResult,
  describeComparison,
  figure,
} from "../../core/protocol/comparison.ts";
import { plural } from "../../platform/text.ts";

type Findings = Pick<
  ComparisonResult,
  "comparisons" | "metric" | "notes" | "base" | "baseUncommitted"
>;

/** A result as people and reviewers read it: a line for each row, and below it whatever qualifies that row. */
export function resultLines(result: Findings): string[] {
  const rows = result.comparisons.flatMap((row) => rowLines(row, result));
  return [...rows, ...baselineLines(result), ...result.notes.map((note) => `Note: ${note}`)];
}

function rowLines(row: Comparison, { metric }: Findings): string[] {
  const show = (value: number): string => (metric === null ? seconds(value) : figure(value));
  const { baseline, candidate, compared, problem, notes } = row;

  const medians =
    baseline === null || candidate === null
      ? []
      : [`Baseline ${show(baseline)}, candidate ${show(candidate)}.`];
  const finding = compared.includes("part") ? "No difference found" : "Same results";
  const agreement =
    problem || compared === "nothing" ? [] : [`${finding} (compared: ${compared}).`];
  const summary = [...medians, ...agreement].join(" ");

  const details = [summary, ...(problem?.split("\n") ?? []), ...notes].filter(Boolean);
  return [describeComparison(row), ...details.map((line) => `  ${line}`)];
}

function baselineLines({ base, baseUncommitted }: Findings): string[] {
  const more =
    baseUncommitted.length > 0
      ? `, with ${plural(baseUncommitted.length, "uncommitted file")}`
      : "";
  return base === null ? [] : [`The baseline is commit ${base.slice(0, 10)}${more}.`];
}

function seconds(value: number): string {
  return value < 1 ? `${figure(value * 1000)} ms` : `${figure(value)} s`;
}
