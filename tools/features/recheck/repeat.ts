import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { expandPlaces } from "../../core/records/places.ts";
import type { RecordedRun, RecordedScript } from "../../core/records/record.ts";
import { isInside, realPath } from "../../platform/files.ts";
import { type Project, SCRATCH_PREFIX } from "../../platform/project.ts";
import { frozenCopy, removeCopy } from "../jobs/copy.ts";
import { matcherFor } from "../jobs/logs/error-lines.ts";
import { lastLines } from "../jobs/logs/lines.ts";
import { endData } from "../jobs/runs/archive.ts";
import { createFolder, FILES, type Run, readRun, runsFolder } from "../jobs/runs/folder.ts";
import { runJob } from "../jobs/runs/run-job.ts";
import { openSlurm } from "../jobs/slurm/controller.ts";
import { waitFor } from "../jobs/wait/wait.ts";
import { judgeRepeat, type RepeatEnd, type RepeatResult } from "./judge.ts";
import { comparisonArguments, linkedInputs, type RecheckPlan, type Repeat } from "./plan.ts";

export interface RepeatOptions {
  /** A shell line that builds the copy, for a build that was never a run. */
  setup?: string;
  /** Ignored inputs and environments that the copy shares with the worktree, as absolute paths. */
  links: string[];
  /** Stops the job in hand, and what would follow it. */
  signal: AbortSignal;
  onResult(result: RepeatResult): void;
}

const OUTPUT_LINES = 10;
const SLURM_PATIENCE_MS = 20_000;

/** Repeats the runs one after another in one copy of today's code, so that a build serves the runs that followed it. */
export async function repeatRuns(
  project: Project,
  plan: RecheckPlan,
  options: RepeatOptions,
): Promise<RepeatResult[]> {
  const links = [
    ...options.links,
    ...plan.repeats.flatMap(({ run }) => linkedInputs(project, run)),
  ];
  const holder = copyHolder(project, plan);

  try {
    const { dir } = await frozenCopy(
      project,
      mkdtempSync(join(holder ?? tmpdir(), SCRATCH_PREFIX)),
      { links },
    );
    return await repeatInCopy(dir, plan.repeats, options).finally(() => removeCopy(dir));
  } finally {
    if (holder) await removeCopy(holder);
  }
}

/** A compute node sees the project's folder, and not this machine's temporary one. */
function copyHolder(project: Project, { repeats }: RecheckPlan): string | undefined {
  if (!repeats.some(({ run }) => run.slurm)) return undefined;

  const holder = join(runsFolder(project), `.recheck-${process.pid}`);
  createFolder(holder);
  return holder;
}

async function repeatInCopy(
  dir: string,
  repeats: Repeat[],
  options: RepeatOptions,
): Promise<RepeatResult[]> {
  const { setup, signal, onResult } = options;
  if (setup) {
    const { end, problem, output } = await runKit(
      dir,
      ["run", "--json", "--", "sh", "-c", setup],
      signal,
    );
    if (!end?.ok)
      throw new Error(
        [`--setup failed: ${end?.text ?? problem}. Nothing was checked.`, ...output].join("\n"),
      );
  }

  const results: RepeatResult[] = [];
  for (const { run, scripts } of repeats) {
    for (const script of scripts) writeScript(dir, script);
    const cwd = join(dir, run.subfolder);
    const args = kitArguments(run).map((word) => expandPlaces(word, dir));

    const isInCopy = isInside(dir, realPath(cwd));
    const ended = isInCopy
      ? await runKit(cwd, args, signal)
      : { problem: "its folder is a link", output: [] };
    const result = judgeRepeat(run, ended);
    results.push(result);
    onResult(result);
  }
  return results;
}

function writeScript(dir: string, { path, text = "", executable }: RecordedScript): void {
  const file = join(dir, path);
  // A link leads to the user's own files.
  if (!isInside(dir, realPath(dirname(file)))) return;

  mkdirSync(dirname(file), { recursive: true });
  rmSync(file, { force: true });
  writeFileSync(file, expandPlaces(text, dir), { mode: executable ? 0o777 : 0o666 });
}

function kitArguments(run: RecordedRun): string[] {
  const slurm = run.slurm ? ["--slurm", ...run.slurm] : [];
  if (run.kind === "comparison")
    return ["compare", "--json", ...slurm, ...comparisonArguments(run)];
  return ["run", "--json", ...slurm, "--", ...run.command];
}

/** Starts a job as a user would, so that it gets what the original had, and waits for its end however long it takes. */
async function runKit(cwd: string, args: string[], signal: AbortSignal): Promise<RepeatEnd> {
  signal.throwIfAborted();
  mkdirSync(cwd, { recursive: true });

  const kit = realpathSync(process.argv[1] ?? "");
  // Detached, so that Ctrl-C cannot cut it off between starting a job and naming it.
  const started = await execa(process.execPath, [kit, ...args], {
    cwd,
    stdin: "ignore",
    reject: false,
    detached: true,
  });
  const run = started.failed ? undefined : readRun(JSON.parse(started.stdout).folder);
  if (!run) return { problem: started.stderr || "the job did not start", output: [] };

  const stop = (): void => void stopRun(run).catch(() => {});
  signal.addEventListener("abort", stop);
  if (signal.aborted) stop();

  const slurm = openSlurm(SLURM_PATIENCE_MS);
  const rules = { max: Number.POSITIVE_INFINITY, matcher: await matcherFor(""), all: true };
  const { watches } = await waitFor([runJob(run, slurm)], rules).finally(slurm.close);
  signal.removeEventListener("abort", stop);
  signal.throwIfAborted();

  const ending = watches[0]?.jobStatus.ending;
  const output = lastLines(ending?.logs?.[0] ?? join(run.dir, FILES.log), OUTPUT_LINES);
  return { end: ending && endData(run, ending), output };
}

async function stopRun({ local, slurm }: Run): Promise<void> {
  if (local) process.kill(local.supervisor.pid);
  if (slurm) await execa("scancel", [...(slurm.cluster ? ["-M", slurm.cluster] : []), slurm.id]);
}
