import * as fc from "fast-check";
import { expect, test } from "vitest";
import { readMetric } from "../../tools/features/compare/metric.ts";
import { firstDifference, learnNoise, steadyShare } from "../../tools/features/compare/outputs.ts";

function noiseOf(first, again, tolerance = undefined) {
  const noise = new Set<string>();
  learnNoise(first, again, noise, tolerance);
  return noise;
}

test.each([
  ["x=1.0000001\n", "x=1.0000002\n", 1e-6, true],
  ["x=1.0000001\n", "x=1.0000002\n", undefined, false],
  ["  1.5D+00  -2.0\n", " 1.5000001  -2\n", 1e-6, true],
  ["1e-12", "2e-12", 1e-6, false],
  ["0", "1e-17", 1e-9, true],
  ["1.0", "-1.0", 1e-3, false],
  ["1.0", "nan", 1e-3, false],
  ["1.0 ok", "1.0 no", 1e-3, false],
  ["1.0 2.0", "1.0", 1e-3, false],
  ["12345678901234567890", "12345678901234567891", undefined, false],
  ["digest 1000001af3", "digest 1000002af3", 1e-3, false],
  ["a b", "a  b", undefined, false],
  ["a\r\nb\r\n", "a\nb\n", undefined, true],
  ["a\n", "a\nb\n", undefined, false],
  ["", "b\n", undefined, false],
])("%j against %j, within %s: %s", (baseline, candidate, tolerance, agrees) => {
  expect(firstDifference(baseline, candidate, new Set(), tolerance) === undefined).toBe(agrees);
});

test("a time that varies is left out, and the result on the same line is still compared", () => {
  const noise = noiseOf("sum=42 took 9.51ms\n", "sum=42 took 10.20ms\n");
  expect(firstDifference("sum=42 took 9.51ms\n", "sum=42 took  4.1ms\n", noise)).toBeUndefined();
  expect(firstDifference("sum=42 took 9.51ms\n", "sum=41 took 4.1ms\n", noise)).toContain("sum=41");
  expect(steadyShare("sum=42 took 9.51ms\n", noise)).toBe("part");
});

test("a label beside a varying number does not count as a compared result", () => {
  expect(steadyShare("time: 1.2\n", noiseOf("time: 1.2\n", "time: 1.3\n"))).toBe("none");
  expect(steadyShare("a\n", noiseOf("a\n", "a\nb\n"))).toBe("none");
});

test("a result that is reproducible only within the tolerance is still compared", () => {
  const noise = noiseOf("1.0000001\n", "1.0000002\n", 1e-5);
  expect(firstDifference("1.0000001\n", "1.5\n", noise, 1e-5)).toContain("1.5");
});

test("a long line is shown where it differs", () => {
  const start = "0 ".repeat(5000);
  expect(firstDifference(`${start}left`, `${start}right`, new Set())).toMatch(/^line 1:\n.{0,80}left\n.{0,80}right$/);
});

test("two outputs of the baseline never differ once their noise is known", async () => {
  const text = fc.string({ unit: fc.constantFrom(..."01.e- \nab"), maxLength: 30 });
  const property = fc.property(text, text, (first, again) => {
    expect(firstDifference(first, again, noiseOf(first, again))).toBeUndefined();
  });
  await fc.assert(property, { seed: 1, numRuns: 2000 });
});

test.each([
  ["loss=(\\S+)", "loss=0.9\r\nloss=0.25, done\r\n", 0.25],
  ["^f1: .*", "\ufefff1: -1.5e-3\n", -0.0015],
  ["[\\d.]+ GFLOP/s", "\x1b[1m12.5\x1b[0m GFLOP/s", 12.5],
  ["([\\d,]+) ops", "1,234,567 ops", 1234567],
  ["energy (\\S+)", "energy -0.75D+02", -75],
  ["is ([\\d.]+)", "The score is 0.5.", 0.5],
  ["^(\\d+),", "5,100", 5],
  ["a=(\\d+)|b=(\\d+)", "b=7", 7],
])("the metric %s in %j is %f", (pattern, output, value) => {
  expect(readMetric(pattern, [output])).toBe(value);
});

test.each([
  ["loss=(\\S+)", "accuracy=1", "matches nothing"],
  ["loss=(\\S+)", "loss=0.5\nloss=nan", '"nan", which is not a finite number'],
  ["loss=([\\d.]+)", "loss=1.5e-05", 'only "1.5" of a longer number'],
  ["loss=(\\d+)", "loss=0.53", 'only "0" of a longer number'],
  ["([\\d.]+) eV", "-3.5 eV", 'only "3.5" of a longer number'],
])("the metric %s in %j is refused", (pattern, output, reason) => {
  expect(readMetric(pattern, [output])).toEqual({ reason: expect.stringContaining(reason) });
});
