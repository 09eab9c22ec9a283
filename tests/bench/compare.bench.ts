import { execFileSync, spawn } from "node:child_process";
import { availableParallelism } from "node:os";
import { repository } from "../support/scratch.ts";
import { median, report } from "./measure.ts";

/** Works for as many steps as its argument says, and prints the same whatever that is. */
const PROGRAM = `#include <stdio.h>
#include <stdlib.h>
int main(int argc, char **argv) {
  volatile double x = 1;
  for (long i = atol(argv[1]); i > 0; i--) x = x * 0.999 + 1;
  puts("done");
}
`;

/** Busy and idle in turn, for 0.3 to 2.3 s each. Every burner follows the same clock, and stops at its deadline. */
const BURNER = `
const [start, end] = process.argv.slice(1).map(Number);
const parent = process.ppid;
let [seed, until] = [1, start];
for (let busy = true; until < end && process.ppid === parent; busy = !busy) {
  seed = (seed * 48271) % 2147483647;
  until = Math.min(end, until + 300 + (seed % 2000));
  if (busy) while (Date.now() < until);
  else Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, Math.max(0, until - Date.now()));
}`;

// COMPARE_TRIALS=2 makes a quick check of the benchmark itself.
const TRIALS = Number(process.env.COMPARE_TRIALS ?? 40);
const GAIN_TRIALS = Math.ceil(TRIALS / 4);
const TRIAL_SECONDS = 2.5;
const EMPTY_SECONDS = 4;
const PROGRAM_MS = 50;

export default async function () {
  const repo = repository({ "work.c": PROGRAM });
  execFileSync("cc", ["-O1", "-o", "work", "work.c"], { cwd: repo.dir });
  const steps = Math.round((1e7 * PROGRAM_MS) / (1000 * (await hyperfine(repo, 10, "./work 10000000"))[0].median));
  const work = (share) => `./work ${Math.round(steps * share)}`;

  await whenIdle(repo, work);
  await underLoad(TRIALS * 4 * TRIAL_SECONDS, () => identicalPrograms(repo, work(1)));
  await underLoad(GAIN_TRIALS * 65, () => smallGain(repo, work));
}

async function whenIdle(repo, work) {
  const doubled = [];
  for (let i = 0; i < 5; i++) doubled.push(await compare(repo, work(1), work(0.5)));
  const pairs = doubled.map(({ verdict, pairs }) => (verdict === "better" ? pairs : Number.POSITIVE_INFINITY));
  report("idle: pairs to decide a 2x gain, the worst of 5", Math.max(...pairs), { unit: "pairs", limit: 10 });

  const [bare] = await hyperfine(repo, 300, work(0));
  const began = performance.now();
  const empty = await compare(repo, work(0), work(0), "--max-time", `${EMPTY_SECONDS}`, "--min-gain", "0");
  const onceMs = performance.now() - began - 1000 * EMPTY_SECONDS;
  if (empty.verdict !== "unclear")
    throw new Error("The empty comparison ended before its time. Run the benchmark again.");
  for (const side of ["baseline", "candidate"])
    report(`idle: overhead in a sample of the ${side}`, 1000 * (empty[side] - bare.median), { unit: "ms", limit: 5 });

  const gaps = empty.samples.baseline.map((seconds, at) => 1000 * (seconds - empty.samples.candidate[at]));
  report("idle: difference in overhead between the sides", Math.abs(median(gaps)), { unit: "ms", limit: 0.1 });

  const eachMs = 1000 * (EMPTY_SECONDS / (2 * empty.pairs) - bare.median);
  report("idle: overhead of a sample, with the work between samples", eachMs, {
    unit: "ms",
    limit: 5,
    detail: `${empty.pairs} pairs`,
  });
  report("idle: starting and ending the comparison, once", onceMs, { unit: "ms" });
}

/** Both tools are allowed the same time. hyperfine has no limit on time, so its runs are counted from its pace so far. */
async function identicalPrograms(repo, command) {
  const wrong = { ours: 0, welch: 0, summary: 0 };
  const spent = { ours: 0, hyperfine: 0 };
  let [runs, unclear] = [0, 0];

  for (let trial = 1; trial <= TRIALS; trial++) {
    const { verdict } = await compare(repo, command, command, "--max-time", `${TRIAL_SECONDS}`);
    const directed = verdict === "better" || verdict === "worse";
    wrong.ours += Number(directed);
    unclear += Number(verdict === "unclear");
    spent.ours += TRIAL_SECONDS;

    const runSeconds = runs > 0 ? spent.hyperfine / runs : (1.3 * PROGRAM_MS) / 1000;
    const count = Math.max(5, Math.round((spent.ours - spent.hyperfine) / runSeconds / 2) - 1);
    const began = performance.now();
    const [a, b] = await hyperfine(repo, count, command, command);
    spent.hyperfine += (performance.now() - began) / 1000;
    runs += 2 * (count + 1);

    const gap = Math.abs(a.mean - b.mean);
    const spread = Math.hypot(a.stddev, b.stddev);
    wrong.welch += Number(gap > (2.02 * spread) / Math.sqrt(count) && gap > 0.02 * Math.min(a.mean, b.mean));
    wrong.summary += Number(ratioExcludesOne(a, b));
  }

  const rate = (count) => (100 * count) / TRIALS;
  const of = (count, seconds) => `${count} of ${TRIALS}, in ${seconds.toFixed(0)} s`;
  const percent = { unit: "%" };
  report("load: false verdicts of compare", rate(wrong.ours), {
    ...percent,
    limit: 5,
    detail: `${of(wrong.ours, spent.ours)}; ${unclear} were unclear`,
  });
  report("load: of hyperfine, by Welch's test at 5% and a gap over 2%", rate(wrong.welch), {
    ...percent,
    detail: of(wrong.welch, spent.hyperfine),
  });
  report("load: of hyperfine, when its printed ratio ± σ excludes 1", rate(wrong.summary), {
    ...percent,
    detail: of(wrong.summary, spent.hyperfine),
  });
  report("load: our rate over hyperfine's by Welch's test", wrong.ours && wrong.ours / wrong.welch, { limit: 0.25 });
}

async function smallGain(repo, work) {
  const seconds = [];
  let missed = 0;
  for (let trial = 0; trial < GAIN_TRIALS; trial++) {
    const began = performance.now();
    const { verdict } = await compare(repo, work(1), work(1 / 1.1), "--max-time", "59");
    seconds.push((performance.now() - began) / 1000);
    missed += Number(verdict !== "better" || seconds.at(-1) > 60);
  }

  const detail = `median ${median(seconds).toFixed(1)} s, longest ${Math.max(...seconds).toFixed(1)} s`;
  const name = `load: a 10% gain in ${PROGRAM_MS} ms not found within 60 s, of ${GAIN_TRIALS}`;
  report(name, missed, { unit: "tries", limit: GAIN_TRIALS / 10, detail });
}

async function compare(repo, baseline, candidate, ...options) {
  const { stdout, stderr, exitCode } = await repo.kit(
    "compare",
    "--wait",
    "--json",
    "--against",
    baseline,
    ...options,
    "--",
    candidate,
  );
  if (exitCode !== 0) throw new Error(`compare exited ${exitCode}: ${stdout} ${stderr}`);
  return JSON.parse(stdout).comparisons[0];
}

async function hyperfine(repo, runs, ...commands) {
  const options = ["--shell=none", "--warmup=1", `--runs=${runs}`, "--export-json=.git/hyperfine.json"];
  await repo.exec("hyperfine", [...options, ...commands], { reject: true });
  return JSON.parse(repo.read(".git/hyperfine.json")).results;
}

/** The last line of hyperfine's report, such as "1.31 ± 0.12 times faster". */
function ratioExcludesOne(a, b) {
  const ratio = Math.max(a.mean, b.mean) / Math.min(a.mean, b.mean);
  return ratio - ratio * Math.hypot(a.stddev / a.mean, b.stddev / b.mean) > 1;
}

/** One burner for each core, so that the measured program has to share one. */
async function underLoad(atMostSeconds, work) {
  const times = [Date.now(), Date.now() + atMostSeconds * 1000].map(String);
  const start = () => spawn(process.execPath, ["-e", BURNER, ...times], { stdio: "ignore" });
  const burners = Array.from({ length: availableParallelism() }, start);
  try {
    await work();
  } finally {
    for (const burner of burners) burner.kill();
  }
}
