import { cameThroughGit, sessionNamed } from "../../../core/archive/session.ts";
import { loadLedger, taskEntries } from "../../../core/gates/ledger.ts";
import { JOB } from "../../../core/gates/motion.ts";
import type { Project } from "../../../platform/project.ts";
import type { Job, JobStatus } from "../job.ts";
import { openSlurm } from "../slurm/controller.ts";
import { archiveRun } from "./archive.ts";
import {
  archivedRun,
  type Run,
  readEnding,
  restoreFolder,
  unarchivedRuns,
  writeEnd,
} from "./folder.ts";
import { overlappingRuns } from "./overlap.ts";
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
  const jobs = runs.map((run) => ({ run, job: runJob(run, slurm) }));

  const refreshed: RefreshedRun[] = [];
  for (const { run, job } of jobs) {
    const jobStatus = await job.look();
    // In a read-only sandbox the answer is still right, and a later command records it.
    await recordStatus(project, run, jobStatus).catch(() => {});
    refreshed.push({ run, job, jobStatus });
  }

  slurm.close();
  return refreshed;
}

/** Archives the ends of a task's runs that are over, such as a Slurm job's or one whose supervisor was killed. */
export async function archiveEndedRuns(project: Project, task?: string): Promise<void> {
  if (task) restoreFolders(project, runsAtWork(project, task));

  const runs = unarchivedRuns(project).filter((run) => task === undefined || run.task === task);
  await refreshRuns(project, runs);
}

/** Writes the end to the run's folder and to the archive, unless better news may still come. */
export async function recordStatus(
  project: Project,
  run: Run,
  { ending }: JobStatus,
): Promise<void> {
  if (ending && !ending.provisional && !readEnding(run)) {
    const overlapped = await overlappingRuns(run, ending);
    // A scheduler's clock may be ahead of the one that dates the reviews.
    const time =
      ending.time && new Date(Math.min(Date.parse(ending.time), Date.now())).toISOString();
    writeEnd(run, { ...ending, time, overlapped: overlapped.length > 0 ? overlapped : undefined });
  }

  await archiveRun(project, run, readEnding(run));
}

/** A job whose end is not archived can be asked about again, though `git clean` took its folder. */
export function restoreFolders(project: Project, runs: Run[]): void {
  for (const run of runs.filter(({ session }) => !cameThroughGit(sessionNamed(project, session)))) {
    try {
      restoreFolder(run);
    } catch {
      // In a read-only sandbox, a later command does it.
    }
  }
}

function runsAtWork(project: Project, id: string): Run[] {
  const task = loadLedger(project).tasks.get(id);
  const running = new Set(task?.atWork.filter(({ agent }) => agent === JOB).map((job) => job.id));
  if (running.size === 0) return [];

  const runs = taskEntries(project, task).flatMap((entry) => archivedRun(project, entry) ?? []);
  return runs.filter((run) => running.has(run.id));
}
