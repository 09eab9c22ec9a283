import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { decide, fewestPairs } from "../../tools/features/compare/statistics.ts";

const RULE = { higherIsBetter: false, minGain: 0.02, rows: 1 };

/** Mulberry32. */
function seeded(seed) {
  let state = seed;
  return () => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
}

const normal = (random) => Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());

/** Each makes the factor by which a machine slows its samples, one after another, whichever side they belong to. */
const MACHINES = {
  skewed: (random) => () => 1 + 0.2 * Math.exp(normal(random)),
  drifting: (random) => (at) => (1 + at / 40) * (1 + 0.3 * Math.sin(at / 7)) * Math.exp(0.03 * normal(random)),
  outliers: (random) => () => Math.exp(0.05 * normal(random)) * (random() < 0.1 ? 2 + 20 * random() : 1),
  "load that comes and goes": (random) => {
    let busy = false;
    return () => {
      if (random() < 0.05) busy = !busy;
      return busy ? 1.3 + random() : 1 + 0.02 * random();
    };
  },
  "a warm second run": (random) => (at) => (at % 2 === 1 ? 0.7 : 1) * Math.exp(0.02 * normal(random)),
};

/** Pairs in random order, with a look after each. The noise treats both sides alike, so the true median is `ratio`. */
function simulate(machine, random, ratio, rule = RULE, maxPairs = 100) {
  const slowdown = machine(random);
  const [baseline, candidate] = [[], []];
  for (;;) {
    const noise = [slowdown(2 * baseline.length), slowdown(2 * baseline.length + 1)];
    if (random() < 0.5) noise.reverse();
    baseline.push(ratio * noise[0]);
    candidate.push(noise[1]);

    const estimate = decide(baseline, candidate, rule);
    if (estimate.verdict !== "unclear" || baseline.length === maxPairs) return { ...estimate, pairs: baseline.length };
  }
}

const share = (trials, happens) => Array.from({ length: trials }, happens).filter(Boolean).length / trials;
const isDirected = ({ verdict }) => verdict === "better" || verdict === "worse";

describe.each(Object.entries(MACHINES))("on a machine with %s", (_, machine) => {
  test("equal sides are called better or worse at most 5% of the time, even with no margin", () => {
    const random = seeded(1);
    const rule = { ...RULE, minGain: 0 };
    expect(share(1000, () => isDirected(simulate(machine, random, 1, rule)))).toBeLessThanOrEqual(0.05);
  });

  test.each([1, 1.1, 0.5])("the interval at the stop covers a true ratio of %f at least 95% of the time", (ratio) => {
    const random = seeded(2);
    const covers = ({ low, high }) => low <= ratio && ratio <= high;
    expect(share(400, () => covers(simulate(machine, random, ratio)))).toBeGreaterThanOrEqual(0.95);
  });
});

test("the chance that the interval ever misses the median, in 2000 looks, is exactly computed to be under 5%", () => {
  // With gains of -1 and 1 only, an interval that misses 0 is a verdict. `alive[k]` is the chance of k losses so far.
  let alive = [1];
  let edge = 0;
  for (let pairs = 1; pairs <= 2000; pairs++) {
    const before = alive;
    alive = Array.from({ length: pairs + 1 }, (_, k) => ((before[k] ?? 0) + (before[k - 1] ?? 0)) / 2);

    const candidate = (losses) => Array.from({ length: pairs }, (_, at) => (at < losses ? 4 : 1));
    while (decide(Array(pairs).fill(2), candidate(edge), RULE).verdict === "better") edge++;
    alive = alive.map((chance, k) => (k < edge || pairs - k < edge ? 0 : chance));
  }

  const missed = 1 - alive.reduce((sum, chance) => sum + chance);
  expect(missed).toBeGreaterThan(0.02);
  expect(missed).toBeLessThan(0.05);
});

test("eight rows together are wrong at most 5% of the time", () => {
  const random = seeded(3);
  const rule = { ...RULE, minGain: 0, rows: 8 };
  const anyWrong = () => share(8, () => isDirected(simulate(MACHINES.skewed, random, 1, rule, 40))) > 0;
  expect(share(400, anyWrong)).toBeLessThanOrEqual(0.05);
});

test("a gain of 10% is found under a load that comes and goes", () => {
  const random = seeded(4);
  const found = () => simulate(MACHINES["load that comes and goes"], random, 1.1, RULE, 400).verdict === "better";
  expect(share(200, found)).toBeGreaterThanOrEqual(0.9);
});

test("a gain of 2x takes 7 pairs, and at most 10 with up to nine rows", () => {
  const quiet = (random) => () => Math.exp(0.03 * normal(random));
  expect(simulate(quiet, seeded(5), 2)).toMatchObject({ verdict: "better", pairs: 7 });
  expect(simulate(quiet, seeded(5), 2, { ...RULE, rows: 9 })).toMatchObject({ verdict: "better", pairs: 10 });
  expect([1, 2, 9, 100].map(fewestPairs)).toEqual([7, 8, 10, 14]);
});

test.each([
  [100, 99, {}, { verdict: "same" }],
  [100, 99, { minGain: 0.005 }, { verdict: "better" }],
  [100, 100, { minGain: 0 }, { verdict: "same", ratio: 1, low: 1, high: 1 }],
  [1, 2, {}, { verdict: "worse", ratio: 0.5 }],
  [1, 2, { higherIsBetter: true }, { verdict: "better", ratio: 2 }],
  [-10, -12, {}, { verdict: "better", scale: "difference", ratio: null, difference: 2, low: 2, high: 2 }],
  [-10, -10.1, {}, { verdict: "same", scale: "difference" }],
  [0, 3, {}, { verdict: "worse", difference: -3 }],
  [0, 0, {}, { verdict: "same", difference: 0 }],
])("a steady %f against %f with %o", (baseline, candidate, rule, expected) => {
  expect(decide(Array(7).fill(baseline), Array(7).fill(candidate), { ...RULE, ...rule })).toMatchObject(expected);
});

test("swapping the sides mirrors the verdict, and the estimate lies in its interval", async () => {
  const value = fc.integer({ min: 1, max: 1000 });
  const mirror = { better: "worse", worse: "better", same: "same", unclear: "unclear" };
  const property = fc.property(fc.array(fc.tuple(value, value), { minLength: 7, maxLength: 60 }), value, (pairs, k) => {
    const [a, b] = [pairs.map(([x]) => x * k), pairs.map(([, y]) => y)];
    const { verdict, ratio, low, high } = decide(a, b, RULE);
    expect(decide(b, a, RULE).verdict).toBe(mirror[verdict]);
    expect(low <= ratio && ratio <= high).toBe(true);
  });
  await fc.assert(property, { seed: 6 });
});
