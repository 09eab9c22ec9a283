import { basename, join } from "node:path";
import { BUNDLES } from "../../core/protocol/layout.ts";
import { listFolder } from "../../platform/files.ts";
import type { Project } from "../../platform/project.ts";
import { oneLine, shellQuote } from "../../platform/text.ts";
import type { JobStatus } from "./job.ts";
import { isArchived, RUNS, type Run, readRun, runsFolder, SEEN } from "./runs/folder.ts";
import { statusText } from "./runs/liveness.ts";
import { refreshRuns } from "./runs/refresh.ts";

/** A job that has not ended, or a result that no wait has reported. */
export interface NotableRun {
  line: string;
  id: string;
  task: string | null;
  /** From the top of the main worktree. */
  folder: string;
  command: string[];
  started: string;
  state: JobStatus["state"];
  ok: boolean | null;
  exitStatus: number | null;
  signal: string | null;
}

/** Unread failures first, then other unread results, then jobs that have not ended; the newest first in each. */
export async function notableRuns(project: Project): Promise<NotableRun[]> {
  const folder = runsFolder(project);
  const names = listFolder(folder);
  if (names.length === 0) return [];

  const seen = new Set(listFolder(join(folder, SEEN)));
  const isRead = (name: string): boolean => seen.has(`${name}.read`);
  const open = names.filter((name) => !(isRead(name) && isArchived(join(folder, name), "run-end")));
  const refreshed = await refreshRuns(
    project,
    open.flatMap((name) => readRun(join(folder, name)) ?? []),
  );

  const rank = ({ ok }: NotableRun): number => (ok === null ? 2 : Number(ok));
  return refreshed
    .filter(
      ({ run, job, jobStatus }) =>
        !isRead(basename(run.dir)) &&
        !(jobStatus.ending && job.memory.ended === jobStatus.ending.text),
    )
    .map(({ run, jobStatus }) => notable(run, jobStatus))
    .sort((a, b) => rank(a) - rank(b) || b.started.localeCompare(a.started));
}

function notable(run: Run, jobStatus: JobStatus): NotableRun {
  const { id, task, command, started } = run;
  const { state, ending } = jobStatus;
  const folder = `${RUNS}/${basename(run.dir)}`;
  const next = `${ending ? "Unread" : "Wait"}: node ${BUNDLES}/wait-run.cjs --run ${shellQuote(folder)}`;
  const line = oneLine(`${id}${task ? ` (${task})` : ""} ${statusText(run, jobStatus)}. ${next}`);
  const result = {
    ok: ending?.ok ?? null,
    exitStatus: ending?.status ?? null,
    signal: ending?.signal ?? null,
  };

  return { line, id, task: task ?? null, folder, command, started, state, ...result };
}
