import type { Ending } from "./ending.ts";
import type { Memory } from "./memory.ts";

/** Anything that can be waited for: a pid, an exit file, a run or a Slurm job. */
export interface Job {
  name: string;
  memoryFile: string;
  memory: Memory;
  logs: string[];
  progress?: string;
  /** A file that appears when the job ends. Checking for it is far cheaper than a look. */
  endFile?: string;
  look(): Promise<JobStatus>;
  /** An error line has appeared, so the job may be about to end. */
  hurry?(): void;
  /** Its end has been reported. */
  markRead?(): void;
}

/** What is known about a job at one moment. `unknown` is never taken for an end. */
export interface JobStatus {
  state: "queued" | "running" | "unknown" | "ended";
  text: string;
  ending?: Ending;
  /** Logs that only the scheduler can name. */
  logs?: string[];
  queue?: Memory["queue"];
  /** No output can be expected now, so silence is no stall. */
  excused?: boolean;
  /** The state is about to change, so a report should wait for it. */
  settling?: boolean;
}
