import { existsSync, mkdirSync, realpathSync, writeFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { dataOf, type Entry, type Snapshot } from "../../../core/protocol/entry.ts";
import { WORKSPACE } from "../../../core/protocol/layout.ts";
import type { RunData } from "../../../core/protocol/run.ts";
import { errorCode, UsageError } from "../../../platform/errors.ts";
import { listFolder, writeAtomic, writeOnce } from "../../../platform/files.ts";
import { readJson } from "../../../platform/json.ts";
import type { Project } from "../../../platform/project.ts";
import type { Ending } from "../ending.ts";
import type { ProcessId } from "../process.ts";
import type { Submission } from "../slurm/submit.ts";

export const RUNS = `${WORKSPACE}/runs`;
/** What waits have reported is kept beside the run folders, since a wait changes nothing in them. */
export const SEEN = ".seen";
export const FILES = {
  run: "run.json",
  end: "end.json",
  log: "output.log",
  progress: "progress.json",
  patch: "changes.patch",
  heartbeat: "heartbeat",
  result: "result.json",
  scripts: "scripts",
} as const;

/** A run that no scheduler holds. A pid has its meaning only in one boot and one pid namespace. */
export interface LocalProcess {
  boot?: string;
  pidSpace?: string;
  job: ProcessId;
  supervisor: ProcessId;
}

/** The content of `run.json`. It is written once. */
export interface RunRecord extends RunData {
  /** The session folder that holds its entries. */
  session: string;
  snapshot?: Snapshot;
  /** What was started, if that is not `command`. */
  launch?: string[];
  /** The commit that the patch applies to, if that is not the snapshot's. */
  patchBase?: string;
  local?: LocalProcess;
  slurm?: Submission;
}

export interface Run extends RunRecord {
  dir: string;
}

export type RunEntryType = "run" | "run-end";

export function runsFolder({ home }: Project): string {
  return join(home, RUNS);
}

/** A log can hold secrets and gigabytes, so each run's folder ignores itself in git. */
export function createFolder(dir: string): void {
  mkdirSync(dir, { recursive: true });
  writeOnce(join(dir, ".gitignore"), "*\n");
}

export function writeRun({ dir, ...record }: Run): void {
  createFolder(dir);
  writeAtomic(join(dir, FILES.run), `${JSON.stringify(record, null, 2)}\n`);
}

/** Brings back the record of an archived run, if its folder was removed. */
export function restoreFolder(run: Run): void {
  if (existsSync(join(run.dir, FILES.run))) return;

  createFolder(run.dir);
  markArchived(run.dir, "run");
  writeRun(run);
}

export function writeEnd({ dir }: Run, ending: Ending): void {
  writeAtomic(join(dir, FILES.end), `${JSON.stringify(ending, null, 2)}\n`);
}

/** Undefined for a folder that is not a run's, such as one of the user's own. */
export function readRun(dir: string): Run | undefined {
  const record = readJson<RunRecord>(join(dir, FILES.run));
  const sound =
    Array.isArray(record?.command) &&
    record.session &&
    (record.local?.supervisor || record.slurm?.id);
  return sound ? { ...record, dir } : undefined;
}

/** The run that an entry starts, whether or not its folder is still there. */
export function archivedRun(project: Project, entry: Entry): Run | undefined {
  const record = dataOf(entry, "run") as RunRecord | undefined;
  if (!record || !Array.isArray(record.command)) return undefined;

  return {
    ...record,
    snapshot: entry.snapshot,
    session: entry.session,
    dir: join(runsFolder(project), basename(record.id)),
  };
}

export function readEnding({ dir }: Run): Ending | undefined {
  const file = join(dir, FILES.end);
  // Most looks find none, and a failed read costs far more than this test.
  const ending = existsSync(file) ? readJson<Ending>(file) : undefined;
  return typeof ending?.text === "string" ? ending : undefined;
}

/** The run that a user means, by its path from here or from the top of the project, or by its name. */
export function findRun(project: Project, given: string): Run {
  const folder = resolve(given);
  const run = readRun(folder) ?? readRun(join(runsFolder(project), basename(folder)));
  if (run) return { ...run, dir: realpathSync(run.dir) };
  throw new UsageError(
    `${given} has no readable ${FILES.run}. Name the folder that "run" printed; "status" lists them.`,
  );
}

/** The runs whose end is not in the archive yet. */
export function unarchivedRuns(project: Project): Run[] {
  const folder = runsFolder(project);
  return listFolder(folder)
    .filter((name) => !isArchived(join(folder, name), "run-end"))
    .flatMap((name) => readRun(join(folder, name)) ?? []);
}

export function isArchived(dir: string, type: RunEntryType): boolean {
  return existsSync(archivedMarker(dir, type));
}

/** Tells whether this caller was the first. */
export function markArchived(dir: string, type: RunEntryType): boolean {
  try {
    writeFileSync(archivedMarker(dir, type), "", { flag: "wx" });
    return true;
  } catch (error) {
    if (errorCode(error) === "EEXIST") return false;
    throw error;
  }
}

export function archivedMarker(dir: string, type: RunEntryType): string {
  return join(dir, `.archived-${type}`);
}

export function seenFile({ dir }: Pick<Run, "dir">, kind: "json" | "read"): string {
  return join(dirname(dir), SEEN, `${basename(dir)}.${kind}`);
}
