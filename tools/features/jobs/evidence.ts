import { basename, join } from "node:path";
import { sessionNamed } from "../../core/archive/session.ts";
import { readBackwards } from "../../core/archive/tail.ts";
import type { Entry, Snapshot } from "../../core/protocol/entry.ts";
import { BUNDLES } from "../../core/protocol/layout.ts";
import { isInside, listFolder } from "../../platform/files.ts";
import type { Project } from "../../platform/project.ts";
import { oneLine, plural, shellQuote } from "../../platform/text.ts";
import { duration, type Ending, unknownEnd } from "./ending.ts";
import type { JobStatus } from "./job.ts";
import { commandLine, isArchived } from "./runs/archive.ts";
import { driftReader } from "./runs/drift.ts";
import { FILES, RUNS, type Run, type RunRecord, readRun, runsFolder, SEEN } from "./runs/folder.ts";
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
        !isRead(basename(run.dir)) && !(jobStatus.ending && job.memory.ended === jobStatus.ending.text),
    )
    .map(({ run, jobStatus }) => notable(run, jobStatus))
    .sort((a, b) => rank(a) - rank(b) || b.started.localeCompare(a.started));
}

/** What a task's reviewer is told about its runs: all of them, grouped by the code that they ran with. */
export async function describeRuns(project: Project, entries: Entry[]): Promise<string> {
  const starts = entries.filter(({ type, data }) => type === "run" && Array.isArray(data?.command));
  if (starts.length === 0) return "";
  const runs = starts.map(({ data, snapshot, session }) => {
    const record = data as unknown as RunRecord;
    return { ...record, snapshot, session, dir: join(runsFolder(project), record.id) };
  });
  const states = await statesOf(project, runs, entries);
  const byCode = new Map<string, Run[]>();
  for (const run of runs) {
    const code = JSON.stringify(run.snapshot ?? null);
    byCode.set(code, [...(byCode.get(code) ?? []), run]);
  }
  const count = (ok?: boolean): number => runs.filter(({ id }) => states.get(id)?.ending?.ok === ok).length;
  const folder = isInside(project.root, runsFolder(project)) ? RUNS : runsFolder(project);
  const lines = [
    `This task has ${plural(runs.length, "recorded run")}: ${count(true)} ended with exit status 0, ${count(false)} ended otherwise, ${count()} not ended.`,
    `Each has a folder in ${folder}/ with its output, and its uncommitted changes in ${FILES.patch}.`,
  ];
  const drift = driftReader(project);
  for (const group of byCode.values()) {
    const snapshot = group[0]?.snapshot;
    lines.push(snapshot ? `${codeOf(snapshot)} ${await drift(snapshot)}` : "With code that was not recorded:");
    lines.push(
      ...group.map(
        (run) => `- ${run.id} ${outcome(run, states.get(run.id) as JobStatus)}: ${oneLine(commandLine(run), 200)}`,
      ),
    );
  }
  return [...lines, ...strays(project, entries[0]?.time ?? "")].join("\n");
}

function notable(run: Run, jobStatus: JobStatus): NotableRun {
  const { id, task, command, started } = run;
  const { state, ending } = jobStatus;
  const folder = `${RUNS}/${basename(run.dir)}`;
  const next = `${ending ? "Unread" : "Wait"}: node ${BUNDLES}/wait-run.cjs --run ${shellQuote(folder)}`;
  const line = oneLine(`${id}${task ? ` (${task})` : ""} ${outcome(run, jobStatus)}. ${next}`);
  const result = { ok: ending?.ok ?? null, exitStatus: ending?.status ?? null, signal: ending?.signal ?? null };
  return { line, id, task: task ?? null, folder, command, started, state, ...result };
}

function outcome(run: Run, { state, text, ending }: JobStatus): string {
  if (!ending) return `${state === "unknown" ? "has not been seen to end" : `is ${state}`} (${text})`;
  const took = ending.time && duration(Date.parse(ending.time) - Date.parse(ending.began ?? run.started));
  return `ended with ${ending.text}${took ? ` after ${took}` : ""}`;
}

/** The archive's word comes first: it is hashed, and it outlives the run's folder. */
async function statesOf(project: Project, runs: Run[], entries: Entry[]): Promise<Map<string, JobStatus>> {
  const ended = (ending: Ending): JobStatus => ({ state: "ended", text: "", ending });
  const states = new Map<string, JobStatus>();
  const note = (found: Iterable<Entry>): void => {
    for (const { type, data } of found)
      if (type === "run-end") states.set(`${data?.id}`, ended(data as unknown as Ending));
  };
  const missing = (): Run[] => runs.filter(({ id }) => !states.has(id));
  note(entries);
  const present = missing().flatMap(({ dir }) => readRun(dir) ?? []);
  for (const { run, jobStatus } of await refreshRuns(project, present)) states.set(run.id, jobStatus);
  // An end that was noticed late names no task, so it is not among the task's entries.
  for (const session of new Set(missing().map((run) => run.session)))
    note(readBackwards(sessionNamed(project, session)));
  for (const { id } of missing()) states.set(id, ended(unknownEnd("its folder is gone")));
  return states;
}

function codeOf({ head, files }: Snapshot): string {
  const changes = Object.keys(files).length;
  const commit = head ? `At commit ${head.slice(0, 10)}` : "Before the first commit";
  return `${commit}${changes > 0 ? `, with ${plural(changes, "uncommitted file")}` : ""}.`;
}

/** Leaving out --task must not hide a run that went badly. */
function strays(project: Project, since: string): string[] {
  const folder = runsFolder(project);
  const runs = listFolder(folder).flatMap((name) => readRun(join(folder, name)) ?? []);
  const count = runs.filter(({ task, started }) => !task && started >= since).length;
  return count > 0 ? [`${plural(count, "other run")} in that folder began during this task and named no task.`] : [];
}
