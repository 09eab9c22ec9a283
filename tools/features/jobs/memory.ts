import { lstatSync, mkdirSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { readText, sha256, writeAtomic, writeOnce } from "../../platform/files.ts";
import { readJson } from "../../platform/json.ts";
import type { Cursor } from "./logs/follow.ts";
import type { ProcessId } from "./process.ts";
import type { SlurmTasks } from "./slurm/tasks.ts";

/** What one wait hands on to the next, so that nothing is missed or repeated. Losing it only repeats. */
export interface Memory {
  /** By the pattern, then the log's path. */
  cursors: Record<string, Cursor>;
  /** From the progress file. */
  phase?: string;
  /** From the scheduler. */
  queue?: { started: boolean; restarts: number };
  /** When the job last wrote, started, or was reported as stalled. */
  quietSince?: number;
  /** The end that was reported. */
  ended?: string;
  process?: ProcessId;
  /** The time of an exit file that an earlier job left. */
  staleExit?: number;
  /** The time of the exit file that was last believed. */
  lastExit?: number;
  /** The controller forgets a finished job within minutes. */
  slurm?: SlurmTasks;
  /** The first look came so late that it may have forgotten some tasks already. */
  lateToSlurm?: boolean;
}

/** For a job that has no run folder. It is kept away from the job's own files, in a folder that sandboxes leave writable. */
export function temporaryMemory(subject: string): string {
  return join(
    tmpdir(),
    `four-powers-${process.getuid?.() ?? "user"}`,
    `${sha256(subject).slice(0, 32)}.json`,
  );
}

export function loadMemory(file: string): Memory {
  const saved = readJson<Memory>(file);
  return { cursors: {}, ...(saved && isOurs(dirname(file)) && saved) };
}

export function saveMemory(file: string, memory: Memory): void {
  const folder = dirname(file);
  if (readText(file) === JSON.stringify(memory)) return;
  mkdirSync(folder, { recursive: true });
  if (!isOurs(folder))
    throw new Error(`${folder} belongs to another user. Set TMPDIR to a folder of your own`);
  writeOnce(join(folder, ".gitignore"), "*\n");
  writeAtomic(file, JSON.stringify(memory));
}

/** On a shared machine, anyone could have made a folder with this name in /tmp. */
function isOurs(folder: string): boolean {
  return (
    dirname(folder) !== tmpdir() || !process.getuid || lstatSync(folder).uid === process.getuid()
  );
}
