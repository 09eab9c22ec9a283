import { join } from "node:path";
import { listFolder } from "../../../platform/files.ts";
import type { Project } from "../../../platform/project.ts";
import type { Job, JobStatus } from "../job.ts";
import { openSlurm } from "../slurm/controller.ts";
import { archiveRun, isArchived } from "./archive.ts";
import { type Run, readEnding, readRun, runsFolder, writeEnd } from "./folder.ts";
import { runJob } from "./run-job.ts";

export interface RefreshedRun {
  run: Run;
  job: Job;
  jobStatus: JobStatus;
}

/** A hook waits for this, so a slow controller counts as no answer. */
const SLURM_TIMEOUT_MS = 3000;

/** The present state of each run, for at most one question to Slurm. An end that nobody has recorded is recorded now. */
export async function refreshRuns(project: Project, runs: Run[]): Promise<RefreshedRun[]> {
  const slurm = openSlurm(SLURM_TIMEOUT_MS);
  const refreshed: RefreshedRun[] = [];
  for (const [run, job] of runs.map((run) => [run, runJob(run, slurm)] as const)) {
    const jobStatus = await job.look();
    // In a read-only sandbox the answer is still right, and a later command records it.
    await settle(project, run, jobStatus).catch(() => {});
    refreshed.push({ run, job, jobStatus });
  }
  slurm.close();
  return refreshed;
}

/** Archives the ends of a task's runs that are over, such as a Slurm job's or one whose supervisor was killed. */
export async function archiveEndedRuns(project: Project, task?: string): Promise<void> {
  const folder = runsFolder(project);
  const unfinished = listFolder(folder)
    .filter((name) => !isArchived(join(folder, name), "run-end"))
    .flatMap((name) => readRun(join(folder, name)) ?? []);

  await refreshRuns(
    project,
    unfinished.filter((run) => task === undefined || run.task === task),
  );
}

async function settle(project: Project, run: Run, { ending }: JobStatus): Promise<void> {
  const final = ending?.provisional ? undefined : ending;
  if (final && !readEnding(run)) writeEnd(run, final);
  await archiveRun(project, run, final);
}
