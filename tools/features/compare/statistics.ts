import { gammaln, median, medianSorted } from "simple-statistics";
import type { Comparison } from "../../core/protocol/comparison.ts";

/** The chance of any wrong interval in a whole comparison, over all of its rows and all of its looks. */
const ALPHA = 0.05;

export interface DecisionRule {
  higherIsBetter: boolean;
  minGain: number;
  /** Each row is a chance to be wrong, so the rows share the error rate. */
  rows: number;
}

export interface MedianEstimate
  extends Pick<Comparison, "scale" | "ratio" | "difference" | "low" | "high"> {
  verdict: "better" | "worse" | "same" | "unclear";
}

/** The verdict on paired samples. It may be asked after every pair: looking early does not raise its error rate. */
export function decide(
  baseline: number[],
  candidate: number[],
  rule: DecisionRule,
): MedianEstimate {
  const scale = [...baseline, ...candidate].every((value) => value > 0) ? "ratio" : "difference";
  const nothing: MedianEstimate = {
    verdict: "unclear",
    scale,
    ratio: null,
    difference: null,
    low: null,
    high: null,
  };
  if (baseline.length === 0) return nothing;

  const toScale = scale === "ratio" ? Math.log : Number;
  // The last digits are the rounding error of the logarithm, which would print a ratio of 2 as 1.9999999999999998.
  const fromScale = (gain: number): number =>
    scale === "ratio" ? Number(Math.exp(gain).toPrecision(12)) : gain;
  const [winners, losers] = rule.higherIsBetter ? [candidate, baseline] : [baseline, candidate];
  const gains = winners
    .map((value, pair) => toScale(value) - toScale(losers[pair] as number))
    .sort((a, b) => a - b);
  const estimate = { ...nothing, [scale]: fromScale(medianSorted(gains)) };

  const outside = countOutside(gains.length, rule.rows);
  if (outside < 0) return estimate;

  const low = gains[outside] as number;
  const high = gains[gains.length - 1 - outside] as number;
  const margin =
    scale === "ratio" ? Math.log1p(rule.minGain) : rule.minGain * Math.abs(median(baseline));
  return {
    ...estimate,
    verdict: verdictOn(low, high, margin),
    low: fromScale(low),
    high: fromScale(high),
  };
}

/** How many pairs the first interval needs, and with it the first verdict. */
export function fewestPairs(rows: number): number {
  let pairs = 1;
  while (countOutside(pairs, rows) < 0) pairs++;
  return pairs;
}

function verdictOn(low: number, high: number, margin: number): MedianEstimate["verdict"] {
  if (low > margin) return "better";
  if (high < -margin) return "worse";
  return low >= -margin && high <= margin ? "same" : "unclear";
}

/** How many of the sorted gains the interval for their median leaves out at each end. -1 if there is no interval yet. */
function countOutside(pairs: number, rows: number): number {
  const needed = Math.log(rows / ALPHA);

  let count = Math.floor(pairs / 2);
  while (count >= 0 && logEvidence(count, pairs) < needed) count--;
  return count;
}

/**
 * The evidence against a value being the median, when only `below` of the gains fall below it: how much likelier that
 * split is for a coin of unknown bias, Beta(1/2, 1/2), than for a fair one. At the true median this is a martingale,
 * so by Ville's inequality the chance that it ever reaches 1/alpha is at most alpha.
 */
function logEvidence(below: number, pairs: number): number {
  const logBeta = gammaln(below + 0.5) + gammaln(pairs - below + 0.5) - gammaln(pairs + 1);
  return logBeta - Math.log(Math.PI) + pairs * Math.LN2;
}
