import { existsSync, mkdirSync, realpathSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import type { Snapshot } from "../../../core/protocol/entry.ts";
import { WORKSPACE } from "../../../core/protocol/layout.ts";
import type { RunData } from "../../../core/protocol/run.ts";
import { UsageError } from "../../../platform/errors.ts";
import { writeAtomic, writeOnce } from "../../../platform/files.ts";
import { readJson } from "../../../platform/json.ts";
import { findProject, type Project } from "../../../platform/project.ts";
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
  samples: "samples.jsonl",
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
  local?: LocalProcess;
  slurm?: Submission;
}

export interface Run extends RunRecord {
  dir: string;
}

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

export function writeEnd({ dir }: Run, ending: Ending): void {
  writeAtomic(join(dir, FILES.end), `${JSON.stringify(ending, null, 2)}\n`);
}

/** Undefined for a folder that is not a run's, such as one of the user's own. */
export function readRun(dir: string): Run | undefined {
  const record = readJson<RunRecord>(join(dir, FILES.run));
  const sound = Array.isArray(record?.command) && record.session && (record.local?.supervisor || record.slurm?.id);
  return sound ? { ...record, dir } : undefined;
}

export function readEnding({ dir }: Run): Ending | undefined {
  const file = join(dir, FILES.end);
  // Most looks find none, and a failed read costs far more than this test.
  const ending = existsSync(file) ? readJson<Ending>(file) : undefined;
  return typeof ending?.text === "string" ? ending : undefined;
}

/** The run that a user means, by its path from here or from the top of the project, or by its name. */
export function findRun(given: string): Run {
  const folder = resolve(given);
  const run = readRun(folder) ?? readRun(join(runsFolder(findProject()), basename(folder)));
  if (run) return { ...run, dir: realpathSync(run.dir) };
  throw new UsageError(
    `${given} has no readable ${FILES.run}. Name the folder that "run" printed; "status" lists them.`,
  );
}

export function seenFile({ dir }: Pick<Run, "dir">, kind: "json" | "read"): string {
  return join(dirname(dir), SEEN, `${basename(dir)}.${kind}`);
}
