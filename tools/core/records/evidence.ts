import { existsSync } from "node:fs";
import { isAbsolute } from "node:path";
import { realPath, relativePath } from "../../platform/files.ts";
import { findProject } from "../../platform/project.ts";
import { printable } from "../../platform/text.ts";
import type { Comparison, ComparisonResult } from "../protocol/comparison.ts";
import { dataOf, type Entry, FROM_RECORD } from "../protocol/entry.ts";
import type { RunData, RunEndData, RunScript } from "../protocol/run.ts";
import { blockText } from "./data-block.ts";
import { OUTSIDE } from "./places.ts";
import type { RecordedRun, RecordedScript } from "./record.ts";
import { mapTexts, type Redactor } from "./redact.ts";

const MAX_RUNS = 20;
const MAX_OUTPUT_LINES = 8;
const MAX_LINE_LENGTH = 200;
const MAX_SCRIPT_BYTES = 16 * 1024;
const MAX_PAIRS = 40;

/** The last run of each command that a task ran to its end, oldest first. Nothing in it is masked yet. */
export function evidenceOf(history: Entry[]): RecordedRun[] {
  const own = history.filter(({ session }) => session !== FROM_RECORD);
  const ends = new Map(
    own.flatMap((entry) => dataOf(entry, "run-end") ?? []).map((end) => [end.id, end]),
  );
  const latest = new Map<string, RecordedRun>();

  for (const start of own.flatMap((entry) => dataOf(entry, "run") ?? [])) {
    const end = ends.get(start.id);
    if (!end) continue;

    const key = JSON.stringify([start.command, start.subfolder, start.reviewer]);
    const earlier = latest.get(key);
    latest.delete(key);
    latest.set(key, {
      ...recordedRun(start, end),
      attempts: earlier && (earlier.attempts ?? 1) + 1,
    });
  }

  return [...latest.values()];
}

/** Evidence as a record may hold it: the latest runs, short, and free of secrets and of absolute paths. */
export function publicEvidence(runs: RecordedRun[], redactor: Redactor): RecordedRun[] {
  return runs.slice(-MAX_RUNS).map((run) => {
    const { id, ...rest } = run;
    const { output, ...redacted } = mapTexts(rest, redactor.redact);
    // The output is cut only now, since the scan would not know half a secret.
    return {
      id,
      ...redacted,
      output: output && lastLines(output),
      altered: run.altered ?? alteration(run, redactor),
    };
  });
}

function recordedRun(start: RunData, end: RunEndData): RecordedRun {
  const subfolder = start.subfolder ?? subfolderOf(start.cwd);
  const { id, command, kind, slurm, reviewer, scripts = [] } = start;
  const result = end.result as ComparisonResult | undefined;
  const ownScripts = scripts.filter(({ path }) => !isAbsolute(path)).map(recordedScript);

  return {
    id,
    command,
    subfolder: subfolder ?? ".",
    altered: subfolder ? undefined : "the folder that it ran in is gone",
    kind,
    slurm: slurm?.options,
    reviewer,
    ok: end.ok,
    status: end.status,
    ending: end.text,
    // A comparison's output only repeats its result.
    output: !result && end.tail?.length ? end.tail.join("\n") : undefined,
    scripts: ownScripts.length > 0 ? ownScripts : undefined,
    result: result && recordedResult(result),
  };
}

/** The first release noted only the absolute path. */
function subfolderOf(cwd: string): string | undefined {
  return existsSync(cwd) ? relativePath(findProject(cwd).root, realPath(cwd)) : undefined;
}

/** A script in the main worktree's workspace is reached from a linked worktree by a path that starts with "..". */
function recordedScript({ path, executable, text }: RunScript): RecordedScript {
  const isSmall = text !== undefined && Buffer.byteLength(text) <= MAX_SCRIPT_BYTES;
  return {
    path: path.replace(/^\.\.\/.*?(?=\bworkspace\/)/, ""),
    executable,
    text: isSmall ? text : undefined,
  };
}

function recordedResult(result: ComparisonResult): ComparisonResult {
  const { args, cwd, base, baseUncommitted, metric, higherIsBetter, minGain, notes, comparisons } =
    result;
  const rows = comparisons.map(thinned);
  return {
    args,
    cwd,
    base,
    baseUncommitted,
    metric,
    higherIsBetter,
    minGain,
    notes,
    comparisons: rows,
  };
}

function thinned({ samples, ...row }: Comparison): Comparison {
  const stride = Math.ceil(samples.baseline.length / MAX_PAIRS);
  const thin = (values: number[]): number[] =>
    values.filter((_, i) => i % stride === 0).map((value) => Number(value.toPrecision(4)));

  const rounded = JSON.parse(JSON.stringify(row), (_key, value) =>
    typeof value === "number" ? Number(value.toPrecision(6)) : value,
  );
  const kept = {
    baseline: thin(samples.baseline),
    candidate: thin(samples.candidate),
    seeds: [],
    first: [],
  };
  return { ...rounded, samples: kept };
}

function lastLines(output: string): string {
  const lines = printable(output).trimEnd().split("\n").slice(-MAX_OUTPUT_LINES);
  const cut = (line: string): string =>
    line.length > MAX_LINE_LENGTH ? `${[...line].slice(0, MAX_LINE_LENGTH).join("")}…` : line;
  return blockText(lines.map(cut).join("\n"));
}

function alteration(
  { command, scripts = [] }: RecordedRun,
  { mask, redact }: Redactor,
): string | undefined {
  const executed = [...command, ...scripts.flatMap(({ text }) => text ?? [])];
  if (executed.some((text) => mask(text) !== text))
    return "a secret in its command or script was masked";

  const reachesOutside = executed.some((text) => redact(text).includes(OUTSIDE));
  return reachesOutside
    ? "it names a path outside the project, which the record leaves out"
    : undefined;
}
