import { statSync } from "node:fs";
import { resolve } from "node:path";
import { UsageError } from "../../../platform/errors.ts";
import { findProject } from "../../../platform/project.ts";
import type { Job } from "../job.ts";
import { findRun } from "../runs/folder.ts";
import { runJob } from "../runs/run-job.ts";
import { archiveProject } from "../scratch.ts";
import type { Slurm } from "../slurm/controller.ts";
import { slurmJob } from "../slurm/follow.ts";
import { plainJob } from "./plain-job.ts";

export interface Targets {
  run?: string[];
  slurm?: string[];
  pid?: number;
  exitFile?: string;
  log?: string[];
  progress?: string;
  stall?: number;
}

const MAX_JOBS = 1000;

/** The jobs that a command line names. */
export async function jobsFor(targets: Targets, slurm: Slurm): Promise<Job[]> {
  const { run = [], slurm: ids = [], pid, stall } = targets;
  if (run.length + ids.length > MAX_JOBS)
    refuse(`One call waits for at most ${MAX_JOBS} jobs. Split them, or use a Slurm array.`);

  const [exitFile, progress] = [targets.exitFile, targets.progress].map((path) =>
    path === undefined ? path : file(path),
  );
  const logs = (targets.log ?? []).map(file);
  const project = archiveProject(findProject());
  const named = [
    ...run.map((dir) => runJob(findRun(project, dir), slurm)),
    ...ids.map((id) => slurmJob(id, slurm)),
  ];
  const jobs = [...new Map(named.map((job) => [job.memoryFile, job])).values()];
  const hasOutput = logs.length > 0 || progress !== undefined;
  if (jobs.length === 0) {
    if (!pid && !exitFile && !hasOutput)
      refuse("Name what to wait for: --run, --slurm, --pid, --exit-file or --log.");
    if (stall && !hasOutput) refuse("--stall needs something to watch. Add --log or --progress.");
    return [await plainJob({ pid, exitFile, logs, progress })];
  }

  if (pid || exitFile)
    refuse("--run and --slurm find a job's end themselves. Leave out --pid and --exit-file.");
  if (hasOutput && jobs.length > 1)
    refuse("--log and --progress belong to one job. Wait for that job alone.");
  return jobs.map((job) => ({
    ...job,
    logs: [...logs, ...job.logs],
    progress: progress ?? job.progress,
  }));
}

/** The file need not exist yet. A pipe would block the wait, and reading it would take the job's output away. */
function file(path: string): string {
  if (statSync(resolve(path), { throwIfNoEntry: false })?.isFile() !== false) return resolve(path);
  return refuse(`"${path}" is not a plain file. Name the file that the job writes.`);
}

function refuse(message: string): never {
  throw new UsageError(message);
}
