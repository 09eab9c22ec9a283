import type { Project } from "../../../platform/project.ts";
import type { Job, Sighting } from "../job.ts";
import { openSlurm } from "../slurm/controller.ts";
import { archiveRun } from "./archive.ts";
import { type Run, readEnding, writeEnd } from "./folder.ts";
import { runJob } from "./run-job.ts";

export interface Surveyed {
  run: Run;
  job: Job;
  sighting: Sighting;
}

/** A hook waits for this, so a slow controller counts as no answer. */
const SLURM_TIMEOUT_MS = 3000;

/** The present state of each run, for at most one question to Slurm. An end that nobody has recorded is recorded now. */
export async function survey(project: Project, runs: Run[]): Promise<Surveyed[]> {
  const slurm = openSlurm(SLURM_TIMEOUT_MS);
  const surveyed: Surveyed[] = [];
  for (const [run, job] of runs.map((run) => [run, runJob(run, slurm)] as const)) {
    const sighting = await job.look();
    // In a read-only sandbox the answer is still right, and a later command records it.
    await settle(project, run, sighting).catch(() => {});
    surveyed.push({ run, job, sighting });
  }
  slurm.close();
  return surveyed;
}

async function settle(project: Project, run: Run, { ending }: Sighting): Promise<void> {
  const final = ending?.provisional ? undefined : ending;
  if (final && !readEnding(run)) writeEnd(run, final);
  await archiveRun(project, run, final);
}
