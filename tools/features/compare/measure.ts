import { randomInt } from "node:crypto";
import { median } from "simple-statistics";
import { type Comparison, type ComparisonSamples, figure } from "../../core/protocol/comparison.ts";
import { listSome } from "../../platform/text.ts";
import { watchAgreement } from "./agreement.ts";
import {
  type ComparisonRequest,
  DEFAULT_MIN_GAIN,
  percent,
  type RowCommands,
  SIDES,
  type SideName,
} from "./request.ts";
import { type Sample, type SampleOptions, type Side, SideFailure } from "./side.ts";
import { type DecisionRule, decide, fewestPairs } from "./statistics.ts";

/** Every sample is archived, and more than these narrow an interval very slowly. */
const MAX_PAIRS = 2000;
/** Without --max-time a row has this long, and a slow command has the time for a few pairs past the fewest. */
const DEFAULT_TIME = { ms: 60_000, sparePairs: 5, baselineRuns: 100 };
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export interface RowJob {
  request: ComparisonRequest;
  row: RowCommands;
  rule: DecisionRule;
  sides: Record<SideName, Side>;
  /** This row's share of --max-time. */
  limitMs?: number;
  /** Aborts when the run is told to stop. */
  signal: AbortSignal;
  onPair(row: Comparison): void;
}

type Pair = Record<SideName, Sample>;

/** Warms both sides up, then runs pairs in random order until the answer is clear or the time is up. */
export async function measureRow(job: RowJob): Promise<Comparison> {
  const { request, row, rule, sides, limitMs } = job;
  const began = performance.now();
  const samples: ComparisonSamples = { baseline: [], candidate: [], seeds: [], first: [] };
  const agreement = watchAgreement(request.tolerance);
  const soFar = (): Comparison => ({
    ...rowFrom(row.label, samples, rule),
    compared: agreement.compared(),
  });
  const withNotes = (result: Comparison, reasons = whyUnclear(result, job)): Comparison => ({
    ...result,
    notes: [...reasons, ...notesOn(result, job, agreement.leftOut())],
  });

  const clock = new AbortController();
  const signal = AbortSignal.any([job.signal, clock.signal]);
  const stopAfter = (ms: number): NodeJS.Timeout =>
    setTimeout(() => clock.abort(), Math.min(ms, LONGEST_TIMER_MS));
  let timer = limitMs === undefined ? undefined : stopAfter(limitMs);
  const hasTime = (pairs: number): boolean =>
    limitMs !== undefined ||
    performance.now() - began < DEFAULT_TIME.ms ||
    pairs < fewestPairs(rule.rows) + DEFAULT_TIME.sparePairs;

  let running: SideName = "baseline";
  const take = async (side: SideName, seed: number, options: SampleOptions): Promise<Sample> => {
    running = side;
    const sample = await sides[side].sample(row, seed, signal, options);
    if (side === "baseline" && sample.checkFailure) throw new SideFailure(sample.checkFailure);

    timer ??= stopAfter(DEFAULT_TIME.ms + DEFAULT_TIME.baselineRuns * (performance.now() - began));
    return sample;
  };
  const runPair = async (
    order: readonly SideName[],
    seed: number,
    first = false,
  ): Promise<Pair> => {
    const pair = {} as Pair;
    for (const side of order) pair[side] = await take(side, seed, { first });

    const rerun = (holdUp?: number): Promise<Sample> => take("baseline", seed, { holdUp });
    const difference = await agreement.difference(pair.baseline, pair.candidate, rerun);
    if (difference) throw new DifferentOutput(difference);
    return pair;
  };

  try {
    // The baseline goes first, so that it pays for whatever both sides share, such as reading an input from disk.
    const warmUp = await runPair(SIDES, newSeed(), true);
    const candidateSeconds: number[] = [];

    let result = soFar();
    while (result.verdict === "unclear" && result.pairs < MAX_PAIRS && hasTime(result.pairs)) {
      const [seed, baselineFirst] = [newSeed(), randomInt(2) === 0];
      const pair = await runPair(baselineFirst ? SIDES : SIDES.toReversed(), seed);

      for (const side of SIDES) samples[side].push(pair[side].value);
      samples.seeds.push(seed);
      samples.first.push(baselineFirst ? "baseline" : "candidate");
      candidateSeconds.push(pair.candidate.seconds);

      result = soFar();
      job.onPair(result);
    }

    const cached = result.verdict === "better" && cacheNote(warmUp, candidateSeconds, result);
    return cached ? withNotes({ ...result, verdict: "unclear" }, [cached]) : withNotes(result);
  } catch (error) {
    // A ratio between different computations, or up to a crash, is no finding.
    const withoutEstimate = { ...soFar(), ratio: null, difference: null, low: null, high: null };
    if (error instanceof DifferentOutput)
      return { ...withoutEstimate, verdict: "different-output", problem: error.message };
    if (error instanceof SideFailure)
      return { ...withoutEstimate, verdict: "failed", problem: error.message };
    if (!signal.aborted) throw error;

    const unconfirmed = agreement.unconfirmed();
    if (unconfirmed) {
      const doubt =
        "The outputs differ, and no time was left to see whether the baseline varies too. Raise --max-time.";
      return {
        ...withoutEstimate,
        compared: "nothing",
        notes: [doubt, ...unconfirmed.split("\n")],
      };
    }

    const result = withNotes(soFar());
    if (result.pairs === 0)
      result.notes.unshift(`No pair was complete, and the ${running} was still running.`);
    return result;
  } finally {
    clearTimeout(timer);
  }
}

/** The row that these samples give, before anything is known about the outputs. */
export function rowFrom(label: string, samples: ComparisonSamples, rule: DecisionRule): Comparison {
  const pairs = samples.seeds.length;
  const middle = (side: SideName): number | null => (pairs > 0 ? median(samples[side]) : null);
  const estimate = decide(samples.baseline, samples.candidate, rule);

  const medians = { baseline: middle("baseline"), candidate: middle("candidate") };
  return {
    label,
    ...estimate,
    pairs,
    ...medians,
    compared: "nothing",
    problem: null,
    notes: [],
    samples,
  };
}

class DifferentOutput extends Error {}

function newSeed(): number {
  return randomInt(1, 2 ** 31 - 1);
}

/** A cache outside the copy cannot be cleared. It shows as a gain that only the candidate's first run lacks. */
function cacheNote(
  warmUp: Pair,
  laterSeconds: number[],
  { baseline, candidate }: Comparison,
): string | undefined {
  const { value, seconds } = warmUp.candidate;
  const usual = median(laterSeconds);
  const wasSlow = seconds > Math.max(2 * usual, usual + 0.05, 1.5 * Math.max(...laterSeconds));
  const lackedGain = Math.abs(value - (baseline ?? 0)) < Math.abs(value - (candidate ?? 0));
  if (!wasSlow || !lackedGain) return undefined;

  return `The gain may come from a warm cache: the candidate's first run took ${figure(seconds)} s, and later ones ${figure(usual)} s. Clear the cache in the command, or fill it in --setup if it is meant to be warm.`;
}

function whyUnclear({ verdict, pairs, low }: Comparison, { rule, signal }: RowJob): string[] {
  if (verdict !== "unclear") return [];
  if (signal.aborted) return ["The run was stopped."];
  if (low === null)
    return [`A verdict needs at least ${fewestPairs(rule.rows)} pairs. Raise --max-time.`];

  const remedy = pairs < MAX_PAIRS ? "Raise --max-time" : "Measure a longer command";
  return [
    `The interval does not show whether the sides are within ${percent(rule.minGain)}. ${remedy}.`,
  ];
}

function notesOn(
  { compared, verdict, samples }: Comparison,
  { sides, request, row }: RowJob,
  leftOut: string[],
): string[] {
  const notes: string[] = [];
  if (compared === "nothing") {
    const cause =
      request.metric !== undefined && !row.check
        ? ""
        : " The baseline's output is empty or not reproducible.";
    notes.push(
      `Nothing was compared, so the results may differ.${cause} Name output to compare with --check.`,
    );
  }
  if (compared.includes("part"))
    notes.push(
      `What varies between runs of the baseline was not compared. It is the … in: ${listSome(leftOut)}.`,
    );
  if (verdict === "same" && request.minGain > DEFAULT_MIN_GAIN)
    notes.push(`Here "same" only means within ${percent(request.minGain)}.`);

  const isFixed = (side: SideName): boolean => new Set(samples[side]).size === 1;
  if ((verdict === "better" || verdict === "worse") && SIDES.some(isFixed))
    notes.push(
      "A side gave one number for every seed. If it draws random numbers, this may be luck: seed it from $FOUR_POWERS_SEED.",
    );

  const created = [...sides.candidate.removed].filter((path) => !sides.baseline.removed.has(path));
  if (created.length > 0)
    notes.push(
      `Only the candidate creates ${listSome(created)}, which was removed after each run, so no cache helped.`,
    );
  return notes;
}
