import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { DIST } from "../support/scratch.ts";

export const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

/** The arguments that run a built command. */
export const built = (bin, ...args) => [process.execPath, join(DIST, `${bin}.cjs`), ...args];

/** Milliseconds for one run, which must end with the expected exit code. */
export function timeOnce(place, [file, ...args], { input = "", exitCode = 0, env = {} } = {}) {
  const start = performance.now();
  const result = spawnSync(file, args, { cwd: place.dir, env: { ...place.env, ...env }, input, maxBuffer: 2 ** 30 });
  const elapsed = performance.now() - start;
  if (result.status !== exitCode) throw new Error(`${args.join(" ")} exited ${result.status}: ${result.stderr}`);
  return elapsed;
}

/**
 * Times a command in turns with bare Node, so that both meet the same load. `next(i)` returns the command and its
 * options for run i, and may prepare it. The ratio is the median of the pairs' ratios, after `lessMs` is taken off.
 */
export async function againstNode(place, next, runs = 21, lessMs = 0) {
  const ours = [];
  const bare = [];
  for (let i = 0; i < runs; i++) {
    const [command, options] = await next(i);
    bare.push(timeOnce(place, [process.execPath, "-e", "0"]));
    ours.push(timeOnce(place, command, options));
  }
  const ratio = median(ours.map((ms, i) => Math.max(0, ms - lessMs) / bare[i]));
  return { ms: median(ours), bare: median(bare), ratio };
}

/** Prints one result. With a limit, a value above it fails the benchmark. */
export function report(name, value, { unit = "x", limit = Number.POSITIVE_INFINITY, detail = "" } = {}) {
  const missed = value > limit;
  if (missed) process.exitCode = 1;
  const show = (number) => `${Number(number.toFixed(2))}${unit === "x" ? "" : " "}${unit}`;
  const target = Number.isFinite(limit) ? `${missed ? "MISSED" : "within"} ${show(limit)}` : "";
  console.log(`${name.padEnd(62)} ${show(value).padStart(11)}  ${target.padEnd(16)} ${detail}`.trimEnd());
}

export function reportRatio(name, { ms, bare, ratio }, limit = Number.POSITIVE_INFINITY) {
  report(name, ratio, { limit, detail: `${ms.toFixed(0)} ms, bare Node ${bare.toFixed(0)} ms` });
}
