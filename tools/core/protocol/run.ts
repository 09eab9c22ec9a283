import type { ComparisonResult } from "./comparison.ts";
import { dataOf, type Fields } from "./entry.ts";

declare module "./entry.ts" {
  interface EntryData {
    run: RunData;
    "run-end": RunEndData;
  }
}

/** The data of a `run` entry. An optional field may also be absent because an earlier version wrote the entry. */
export interface RunData {
  id: string;
  name: string;
  task?: string;
  /** For a comparison, this is `four-powers compare` with the arguments that repeat it. */
  command: string[];
  /** The positions of the words that hold the value of a variable with a name such as API_TOKEN. */
  secretArguments?: number[];
  kind?: "comparison";
  /** The working folder, as an absolute path. */
  cwd: string;
  /** The working folder from the top of its worktree, such as "." or "bench". */
  subfolder?: string;
  host: string;
  /** For Slurm, when it was submitted. */
  started: string;
  /** A reviewer's experiment. It answers no blocker, holds up no acceptance, and adds nothing to an approval. */
  reviewer?: boolean;
  scripts?: RunScript[];
  /** The programs that the command line names. */
  executables?: RunExecutable[];
  machine?: RunMachine;
  /** The uncommitted files that `changes.patch` leaves out. */
  unsaved?: string[];
  slurm?: { id: string; options: string[] };
}

/** A script that a run's command line executed, as it was when the run began. */
export interface RunScript {
  /** From the top of the run's worktree. It is absolute only if the script is outside the project. */
  path: string;
  sha256: string;
  executable?: boolean;
  /** Present if the script is small. */
  text?: string;
}

export interface RunExecutable {
  /** Spelled like a script's path. */
  path: string;
  sha256: string;
  /** When it was last written. */
  modified: string;
  /** Why it may not have been built from the run's code. */
  doubt?: string;
}

export interface RunMachine {
  cpu: string;
  cores: number;
  /** The load average over the minute before the run. */
  load: number;
  gpus?: string[];
  /** Those of a fixed list of thread and device variables that were set. */
  variables: Record<string, string>;
}

/** How a job ended. */
export interface JobEnd {
  /** True only for a job that is known to have run to its end with status 0. */
  ok: boolean;
  status: number | null;
  signal?: string;
  /** Completes the sentence "The job ended with …". */
  text: string;
  /** When it ended, which may be long before anyone noticed. Absent if nobody knows. */
  time?: string;
  /** Somebody told it to stop, with `kill` or `scancel`. */
  stopped?: boolean;
  /** The IDs of the runs that shared its machine for some of its time. */
  overlapped?: string[];
  /** The programs that were built while it ran. */
  executables?: RunExecutable[];
}

/** The data of a `run-end` entry. */
export interface RunEndData extends JobEnd {
  id: string;
  task?: string;
  reviewer?: boolean;
  /** The last lines of its output. */
  tail?: string[];
  /** For Slurm, the node that ran it. */
  machine?: RunMachine;
  result?: ComparisonResult;
}

/** Whether this entry starts or ends a reviewer's experiment. */
export function isReviewerRun(entry: Fields): boolean {
  return (dataOf(entry, "run") ?? dataOf(entry, "run-end"))?.reviewer === true;
}

/** Whether this entry ends a run that went wrong. A job that was stopped on purpose did not. */
export function isFailedRun(entry: Fields): boolean {
  const end = dataOf(entry, "run-end");
  return end !== undefined && !end.ok && !end.stopped;
}

/** The scripts of this run that an approval covers, from the top of the worktree of the entry's snapshot. */
export function coveredScripts(entry: Fields): string[] {
  const run = dataOf(entry, "run");
  if (!run?.scripts || run.reviewer) return [];

  return run.scripts.map(({ path }) => path).filter((path) => !/^(?:[A-Za-z]:)?[\\/]/.test(path));
}
