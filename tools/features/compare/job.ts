import { appendFileSync, cpSync } from "node:fs";
import { join } from "node:path";
import {
  type Comparison,
  type ComparisonResult,
  describeComparison,
} from "../../core/protocol/comparison.ts";
import { UsageError } from "../../platform/errors.ts";
import { writeAtomic } from "../../platform/files.ts";
import { readJson } from "../../platform/json.ts";
import { listSome } from "../../platform/text.ts";
import { removeCopy } from "../jobs/copy.ts";
import { createFolder, FILES, readRun } from "../jobs/runs/folder.ts";
import { overlappingRuns } from "../jobs/runs/overlap.ts";
import { removeAbandonedFolders, sideFolder, workFolder } from "./folders.ts";
import { measureRow, rowFrom } from "./measure.ts";
import { type ComparisonPlan, PLAN_FILE } from "./plan.ts";
import { resultLines } from "./report.ts";
import { argumentsOf, type RowCommands, rowsOf, type SideName } from "./request.ts";
import { buildSide, type Side, SideFailure } from "./side.ts";
import { takeTurn } from "./turns.ts";

const PROGRESS_EVERY_MS = 250;
/** One line for each pair, which is there even if the job is killed before it has a result. */
const SAMPLES_FILE = "samples.jsonl";

interface Workshop {
  dir: string;
  plan: ComparisonPlan;
  /** On the machine that measures, which on a cluster is not the one that froze the copies. */
  scratch: string;
  signal: AbortSignal;
  progress(status: string, urgent?: boolean): void;
}

/** The job of a comparison's run: takes its turn, builds and measures the frozen sides, and removes them. */
export async function runComparison(dir: string): Promise<Required<ComparisonResult>> {
  const plan = readJson<ComparisonPlan>(join(dir, PLAN_FILE));
  if (!plan)
    throw new UsageError(`${dir} has no readable ${PLAN_FILE}. Start the comparison again.`);

  const stop = new AbortController();
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(name, () => stop.abort());
  const scratch = workFolder(dir);
  const workshop = { dir, plan, scratch, signal: stop.signal, progress: progressWriter(dir) };

  try {
    await removeAbandonedFolders(dir);
    const endTurn = await takeTurn(stop.signal, () =>
      workshop.progress("waiting for another comparison to end"),
    );
    const comparisons = await measureRows(workshop).finally(endTurn);

    const result = resultOf(plan, comparisons, await overlapNotes(dir));
    createFolder(dir);
    writeAtomic(join(dir, FILES.result), JSON.stringify(result));
    return result;
  } catch (error) {
    throw stop.signal.aborted
      ? new Error("The comparison was stopped before it had a result.")
      : error;
  } finally {
    await Promise.all([plan.copies, scratch].map(removeCopy));
  }
}

async function measureRows(workshop: Workshop): Promise<Comparison[]> {
  const { dir, plan, signal, progress } = workshop;
  const { request } = plan;
  const rows = rowsOf(request);
  const rule = {
    higherIsBetter: request.higherIsBetter,
    minGain: request.minGain,
    rows: rows.length,
  };
  const builds = new Map<string | undefined, Promise<Record<SideName, Side>>>();
  const sharesBuild = rows.every(({ setup }) => setup === rows[0]?.setup);

  const onPair = (row: Comparison): void => {
    const { baseline, candidate, seeds, first } = row.samples;
    const pair = {
      baseline: baseline.at(-1),
      candidate: candidate.at(-1),
      seed: seeds.at(-1),
      first: first.at(-1),
    };
    createFolder(dir);
    appendFileSync(join(dir, SAMPLES_FILE), `${JSON.stringify({ label: row.label, ...pair })}\n`);
    progress(describeComparison(row));
  };

  const results: Comparison[] = [];
  let leftMs = request.maxTime === undefined ? undefined : request.maxTime * 1000;
  for (const row of rows) {
    const build =
      builds.get(row.setup) ?? buildSides(workshop, row, sharesBuild ? "" : `-${builds.size + 1}`);
    builds.set(row.setup, build);

    try {
      const sides = await build;
      progress(`${row.label} warming up`.trim(), true);
      const began = performance.now();
      const limitMs =
        leftMs === undefined ? undefined : Math.max(0, leftMs) / (rows.length - results.length);

      results.push(await measureRow({ request, row, rule, sides, limitMs, signal, onPair }));
      if (leftMs !== undefined) leftMs -= performance.now() - began;
    } catch (error) {
      if (!(error instanceof SideFailure)) throw error;
      const empty = rowFrom(row.label, { baseline: [], candidate: [], seeds: [], first: [] }, rule);
      results.push({ ...empty, verdict: "failed", problem: error.message });
    }
  }
  return results;
}

/** A setup that depends on the row gets fresh copies, with a `suffix`, since `make` would keep the last row's program. */
async function buildSides(
  workshop: Workshop,
  row: RowCommands,
  suffix: string,
): Promise<Record<SideName, Side>> {
  const { dir, plan, signal, progress } = workshop;

  const build = (name: SideName): Promise<Side> => {
    progress(`building the ${name}`, true);
    const frozen = sideFolder(plan.copies, name);
    const copy = frozen + suffix;
    if (suffix)
      cpSync(frozen, copy, { recursive: true, verbatimSymlinks: true, preserveTimestamps: true });

    const scratch = sideFolder(workshop.scratch, name) + suffix;
    const buildLog = join(dir, `setup-${name}${suffix}.log`);
    return buildSide({ plan, name, copy, scratch, buildLog }, row.setup, signal);
  };
  return { baseline: await build("baseline"), candidate: await build("candidate") };
}

function resultOf(
  plan: ComparisonPlan,
  comparisons: Comparison[],
  moreNotes: string[],
): Required<ComparisonResult> {
  const { request, subfolder, baseUncommitted } = plan;
  const { base = null, metric = null, higherIsBetter, minGain } = request;

  const findings = {
    comparisons,
    notes: [...plan.notes, ...moreNotes],
    metric,
    base,
    baseUncommitted,
  };
  const repeat = { args: argumentsOf(request), cwd: subfolder };
  return { ...findings, higherIsBetter, minGain, ...repeat, summary: resultLines(findings) };
}

async function overlapNotes(dir: string): Promise<string[]> {
  const run = readRun(dir);
  const others = run ? await overlappingRuns(run) : [];
  return others.length > 0 ? [`Other runs shared this machine: ${listSome(others)}.`] : [];
}

/** Its key is not one that `wait-run` takes for a change of phase, which would cost the waiting agent a turn. */
function progressWriter(dir: string): Workshop["progress"] {
  let written = Number.NEGATIVE_INFINITY;

  return (status, urgent = false) => {
    if (!urgent && performance.now() - written < PROGRESS_EVERY_MS) return;
    written = performance.now();
    createFolder(dir);
    writeAtomic(join(dir, FILES.progress), JSON.stringify({ status }));
  };
}
