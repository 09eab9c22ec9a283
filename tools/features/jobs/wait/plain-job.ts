import { statSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { type Ending, parseExitFile, unknownEnd } from "../ending.ts";
import type { Job, JobStatus } from "../job.ts";
import { readEnd } from "../logs/lines.ts";
import { loadMemory, type Memory, temporaryMemory } from "../memory.ts";
import { isAlive, type ProcessView, viewProcess } from "../process.ts";

export interface PlainTarget {
  pid?: number;
  exitFile?: string;
  logs: string[];
  progress?: string;
}

/** A shell writes the exit file a moment after the process has gone. */
const EXIT_FILE_GRACE_MS = 120;
/** A file's time and a process's start are read from different clocks. */
const CLOCK_SLACK_MS = 50;
/** A pipe may still flush into the log just after the exit file is written. */
const OUTRUN_MS = 10_000;
/** The birth of a job that was never seen alive, and that only its files speak of. */
const EARLIER = "earlier";

/** A job that was started by hand, known by its pid, its exit file or only its output. */
export async function plainJob(plain: PlainTarget): Promise<Job> {
  const { pid, exitFile, logs, progress } = plain;
  const memoryFile = temporaryMemory(logs[0] ?? progress ?? exitFile ?? `pid ${pid}`);
  const remembered = loadMemory(memoryFile);
  const memory = pid ? recognise(await viewProcess(pid), plain, remembered) : remembered;
  const status = (): Ending | undefined => {
    const written = modified(exitFile);
    if (!exitFile || written === undefined || written === memory.staleExit) return undefined;
    memory.lastExit = written;
    return parseExitFile(readEnd(exitFile, 4096) ?? "");
  };

  const look = async (): Promise<JobStatus> => {
    const view = pid ? await viewProcess(pid) : undefined;
    const gone = view && !isAlive(view, memory.process?.birth);
    if (gone && exitFile && !status()) await sleep(EXIT_FILE_GRACE_MS);
    const cause = exitFile ? "it wrote no exit file" : "no --exit-file was given";
    const ending = status() ?? (gone ? unknownEnd(cause) : undefined);
    const text = view ? describe(view, memory) : "not watched, since no --pid was given";
    const outrun =
      (modified(logs[0]) ?? 0) - (modified(exitFile) ?? Number.POSITIVE_INFINITY) > OUTRUN_MS;
    const doubt = outrun
      ? "; the log is newer than the exit file, which may be from an earlier job"
      : "";
    if (ending) return { state: "ended", text: text + doubt, ending };

    const stale =
      memory.staleExit && memory.staleExit === modified(exitFile)
        ? "; the exit file is from an earlier job"
        : "";
    return { state: view ? "running" : "unknown", text: text + stale };
  };

  // With no file to tell them apart, a later call for this pid may mean its new owner.
  const markRead = (): void => {
    if (!logs[0] && !progress && !exitFile) memory.process = undefined;
  };
  return { name: "the job", memoryFile, memory, logs, progress, look, markRead };
}

/** Tells the remembered job from a new one that uses the same files, and from a stranger that got its pid. */
function recognise(view: ProcessView, { exitFile, logs }: PlainTarget, memory: Memory): Memory {
  const { pid, birth, started } = view;
  const predates = (path: string | undefined): boolean =>
    started !== undefined && (modified(path) ?? started) < started - CLOCK_SLACK_MS;
  const writesLog = modified(logs[0]) !== undefined && !predates(logs[0]);
  // That a job is an earlier one is a guess from its files, so each call makes it afresh.
  const known =
    memory.process?.birth === EARLIER && memory.process.pid === pid ? undefined : memory.process;
  if (known?.pid === pid && (!isAlive(view) || known.birth === birth || !writesLog)) return memory;

  // An exit file and a log that are both older than the process belong to a job that had this pid before.
  const stranger = !known && predates(exitFile) && predates(logs[0]);
  const staleExit =
    !stranger && isAlive(view) && predates(exitFile)
      ? modified(exitFile)
      : known && memory.lastExit;
  return {
    ...(known ? { cursors: {} } : memory),
    process: { pid, birth: stranger ? EARLIER : birth },
    staleExit,
  };
}

function describe(view: ProcessView, { process }: Memory): string {
  if (process?.birth === EARLIER && isAlive(view))
    return `pid ${view.pid} is taken for another process, since it began after the log and the exit file were last written. If it is your job, remove the old exit file and call again`;
  if (isAlive(view) && !isAlive(view, process?.birth))
    return `pid ${view.pid} now belongs to another process`;
  return `pid ${view.pid} is ${view.state === "zombie" ? "a zombie" : view.state}`;
}

function modified(path: string | undefined): number | undefined {
  return path ? statSync(path, { throwIfNoEntry: false })?.mtimeMs : undefined;
}
