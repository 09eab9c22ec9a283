import { sessionNamed } from "../../../core/archive/session.ts";
import { readBackwards } from "../../../core/archive/tail.ts";
import { dataOf, type Entry, FROM_RECORD } from "../../../core/protocol/entry.ts";
import type { RunEndData } from "../../../core/protocol/run.ts";
import type { Project } from "../../../platform/project.ts";
import { unknownEnd } from "../ending.ts";
import type { JobStatus } from "../job.ts";
import { endData } from "./archive.ts";
import { archivedRun, type Run, readRun } from "./folder.ts";
import { refreshRuns, restoreFolders } from "./refresh.ts";

/** A run with all that is known about its end. */
export interface TaskRun {
  run: Run;
  jobStatus: JobStatus;
  end?: RunEndData;
}

/** The runs among a task's entries. The archive's word comes first: it is hashed, and it outlives a run's folder. */
export async function taskRuns(project: Project, entries: Entry[]): Promise<TaskRun[]> {
  const runs = entries.flatMap((entry) => archivedRun(project, entry) ?? []);
  const ends = endsAmong(entries);
  const unended = (): Run[] =>
    runs.filter(({ id, session }) => !ends.has(id) && session !== FROM_RECORD);

  // In archives of the first release, an end that was noticed late is not among its task's entries.
  const removed = unended().filter(({ dir }) => !readRun(dir));
  for (const session of new Set(removed.map((run) => run.session)))
    for (const [id, end] of endsAmong(readBackwards(sessionNamed(project, session))))
      ends.set(id, end);

  restoreFolders(project, unended());
  const present = unended().flatMap(({ dir }) => readRun(dir) ?? []);
  const live = new Map((await currentRuns(project, present)).map((found) => [found.run.id, found]));

  return runs.map((run) => {
    const cause = run.session === FROM_RECORD ? "its record has no end" : "its folder is gone";
    const end = ends.get(run.id) ?? { id: run.id, ...unknownEnd(cause) };
    return live.get(run.id) ?? { run, end, jobStatus: { state: "ended", text: "", ending: end } };
  });
}

/** Runs as their folders and their processes show them now. */
async function currentRuns(project: Project, runs: Run[]): Promise<TaskRun[]> {
  const refreshed = await refreshRuns(project, runs);
  return refreshed.map(({ run, jobStatus }) => ({
    run,
    jobStatus,
    end: jobStatus.ending && endData(run, jobStatus.ending),
  }));
}

function endsAmong(entries: Iterable<Entry>): Map<string, RunEndData> {
  const ends = [...entries].flatMap((entry) => dataOf(entry, "run-end") ?? []);
  return new Map(ends.map((end) => [end.id, end]));
}
