import { existsSync, mkdirSync, statSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { isInside, relativePath } from "../../platform/files.ts";
import { listSome, oneLine } from "../../platform/text.ts";
import type { Ending } from "../jobs/ending.ts";
import { clip, lastLines, readEnd } from "../jobs/logs/lines.ts";
import { watchLeftovers, watchWrites } from "./leftovers.ts";
import { readMetric } from "./metric.ts";
import type { ComparisonPlan } from "./plan.ts";
import { type RowCommands, type SideName, wordsOf } from "./request.ts";
import { MAX_OUTPUT_BYTES, readOutput, runShell, type ShellCall } from "./shell.ts";

/** A side could not be built or measured. Its row fails, and the other rows go on. */
export class SideFailure extends Error {}

/** One run of one side. */
export interface Sample {
  value: number;
  seconds: number;
  /** What is compared: the standard output unless a metric is measured, and the output of `--check`. */
  outputs: { output?: string; check?: string };
  /** Why `--check` failed, if it did. */
  checkFailure?: string;
  /** For a row's first sample with `--check`: which of the files that were there already it has written. */
  written?: Map<string, boolean>;
}

export interface SampleOptions extends Pick<ShellCall, "holdUp"> {
  /** Marks a row's first sample, after which the whole copy is searched for what the command has created. */
  first?: boolean;
}

/** A built copy. */
export interface Side {
  sample(
    row: RowCommands,
    seed: number,
    signal: AbortSignal,
    options: SampleOptions,
  ): Promise<Sample>;
  /** The files that were removed between samples. */
  removed: Set<string>;
}

export interface SideSite {
  plan: ComparisonPlan;
  name: SideName;
  copy: string;
  /** A folder for this side's output and temporary files. */
  scratch: string;
  buildLog: string;
}

/** Runs the setup in a copy. Every sample then starts from the files that the setup left. */
export async function buildSide(
  site: SideSite,
  setup: string | undefined,
  signal: AbortSignal,
): Promise<Side> {
  const { plan, name, copy, scratch, buildLog } = site;
  const cwd = join(copy, plan.subfolder);
  const [temporary, stdout, stderr] = [
    join(scratch, "tmp"),
    join(scratch, "stdout"),
    join(scratch, "stderr"),
  ];
  const env = { ...process.env, TMPDIR: temporary };
  mkdirSync(temporary, { recursive: true });

  if (setup !== undefined) {
    const { ending } = await runShell(setup, {
      cwd,
      env,
      stdout: buildLog,
      stderr: buildLog,
      signal,
    });
    if (!ending.ok) throw new SideFailure(explainFailure(site, "build", setup, ending, [buildLog]));
  }

  const leftovers = watchLeftovers([copy, temporary]);
  const removed = new Set<string>();
  // A program may print where it runs, which is no difference in its results.
  const output = async (): Promise<string> =>
    (await readOutput(stdout))
      .replaceAll(asBytes(copy), "<copy>")
      .replaceAll(asBytes(temporary), "<tmp>");

  const sample: Side["sample"] = async (row, seed, signal, { first = false, holdUp }) => {
    const call = { cwd, env: { ...env, FOUR_POWERS_SEED: `${seed}` }, stdout, stderr, signal };
    const writes = first && row.check !== undefined ? watchWrites(copy) : undefined;

    try {
      const { ending, seconds } = await runShell(row[name], { ...call, holdUp });
      if (!ending.ok)
        throw new SideFailure(
          explainFailure(site, "command", row[name], ending, [stdout, stderr], seed),
        );
      if (first) requireInputs(site, row[name]);

      const { metric } = plan.request;
      const value = metric === undefined ? seconds : measuredValue(name, metric, [stdout, stderr]);
      const outputs = metric === undefined ? { output: await output() } : {};
      if (row.check === undefined) return { value, seconds, outputs };

      const written = writes?.();
      const check = (await runShell(row.check, call)).ending;
      const checkFailure = check.ok
        ? undefined
        : explainFailure(site, "check", row.check, check, [stdout, stderr], seed);
      return {
        value,
        seconds,
        outputs: { ...outputs, check: await output() },
        checkFailure,
        written,
      };
    } finally {
      const created = leftovers.remove(first).filter((path) => first && isInside(copy, path));
      for (const path of created) removed.add(relativePath(copy, path));
    }
  };
  return { sample, removed };
}

function measuredValue(name: SideName, metric: string, files: string[]): number {
  const texts = files.map((file) => readEnd(file, MAX_OUTPUT_BYTES) ?? "");
  const value = readMetric(metric, texts);
  if (typeof value === "number") return value;
  throw new SideFailure(
    [`For the ${name}, --metric ${metric} ${value.reason}.`, ...endOf(files)].join("\n"),
  );
}

function explainFailure(
  site: SideSite,
  what: string,
  line: string,
  ending: Ending,
  files: string[],
  seed?: number,
): string {
  const said = endOf(files);
  const withSeed = seed === undefined ? "" : ` (FOUR_POWERS_SEED=${seed})`;
  const missing = missingPaths(site, [line, ...said].flatMap(wordsOf));

  const headline = `The ${site.name}'s ${what} failed with ${ending.text}${withSeed}: ${oneLine(line, 200)}`;
  return [headline, ...said, ...(missing.length > 0 ? [missingAdvice(site, missing)] : [])].join(
    "\n",
  );
}

/** A pipeline can succeed without its input, and both sides would then agree about nothing. */
function requireInputs(site: SideSite, line: string): void {
  const { root, subfolder } = site.plan;
  const isPath = (word: string): boolean =>
    word.includes("/") || statSync(join(root, subfolder, word)).isFile();

  const missing = missingPaths(site, wordsOf(line)).filter(isPath);
  if (missing.length > 0) throw new SideFailure(missingAdvice(site, missing));
}

/** The words that name something in the live worktree, and nothing in the copy. */
function missingPaths({ plan, copy }: SideSite, words: string[]): string[] {
  const cwd = join(copy, plan.subfolder);
  const paths = words
    .map((word) => word.replace(/[:,.]+$/, ""))
    .map((word) => (isAbsolute(word) ? relativePath(cwd, word) : word));

  const isMissing = (path: string): boolean =>
    existsSync(join(plan.root, plan.subfolder, path)) && !existsSync(join(cwd, path));
  return [...new Set(paths)].filter(isMissing);
}

function missingAdvice({ name }: SideSite, missing: string[]): string {
  return `The ${name}'s copy lacks ${listSome(missing)}. A copy holds only its own source, and nothing that git ignores. Build a program with --setup, and share an input with --link PATH.`;
}

function endOf(files: string[]): string[] {
  return files
    .flatMap((file) => lastLines(file, 8))
    .slice(-8)
    .map((line) => `  ${clip(line, 200)}`);
}

function asBytes(text: string): string {
  return Buffer.from(text).toString("latin1");
}
