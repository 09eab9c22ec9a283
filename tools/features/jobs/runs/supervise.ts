import type { ChildProcess } from "node:child_process";
import { closeSync, existsSync, fstatSync, openSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { execa as Execa } from "execa";
import { errorCode, explain, UsageError } from "../../../platform/errors.ts";
import type { Project } from "../../../platform/project.ts";
import { type Ending, exited, signalled } from "../ending.ts";
import { readRange } from "../logs/lines.ts";
import { identify } from "../process.ts";
import { rebuiltExecutables } from "../provenance/record.ts";
import { archiveProject } from "../scratch.ts";
import { archiveRun } from "./archive.ts";
import { FILES, type Run, restoreFolder, writeEnd, writeRun } from "./folder.ts";
import { asSupervisor, HEARTBEAT_MS } from "./liveness.ts";
import { overlappingRuns } from "./overlap.ts";

export interface Supervised {
  run: Run;
  /** Settles once the end is recorded. */
  ended: Promise<Ending>;
}

/** What `kill` and Ctrl-C send. A crash, the kernel's lack of memory and a terminal that closes send other signals. */
const STOP_SIGNALS = ["SIGTERM", "SIGINT"];
const RESCUED_LOG_BYTES = 2 ** 20;

/** Starts the job and stays its parent, because only a parent learns how a process ended. */
export async function supervise(
  project: Project,
  planned: Run,
  warn: (text: string) => void,
): Promise<Supervised> {
  const { execa } = await import("execa");
  const keeper = archiveProject(project);
  const started = new Date().toISOString();
  const log = openSync(join(planned.dir, FILES.log), "a+");

  const subprocess = startJob(execa, planned, log);
  const child = subprocess.nodeChildProcess;
  if (child.pid === undefined) cannotStart(planned, await subprocess);
  const exit = endOf(child);
  // Read at once: a quick job keeps its entry in /proc only until the event loop next turns.
  const job = identify(child.pid);

  const run = { ...planned, started, local: { ...(await asSupervisor()), job: await job } };
  try {
    writeRun(run);
  } catch (error) {
    signalJob(child, "SIGKILL");
    throw error;
  }

  const archive = (ending?: Ending): Promise<void> =>
    archiveRun(keeper, run, ending).catch((error) =>
      warn(`The run is not archived yet: ${explain(error)}`),
    );
  const heartbeat = setInterval(() => beat(run), HEARTBEAT_MS);
  await archive();

  const ended = exit.then(async (bare) => {
    clearInterval(heartbeat);
    beat(run, log);
    closeSync(log);

    const ending = { ...bare, ...(await circumstances(project, run, bare)) };
    // Archived first, so that whoever sees the end can rely on its entry.
    await archive(ending);
    writeEnd(run, ending);
    return ending;
  });
  return { run, ended };
}

/**
 * The job writes straight to its log and has a process group of its own, so it needs nothing of us to go on. On Windows,
 * execa finds a `.cmd` file such as npm's, and quotes the arguments for cmd.exe.
 */
function startJob(
  execa: typeof Execa,
  { dir, cwd, command, launch }: Run,
  log: number,
): Promise<unknown> & { nodeChildProcess: ChildProcess } {
  const [program = "", ...args] = launch ?? command;
  // The library takes any open file, though its types name only the first few.
  const output = log as 3;

  return execa(program, args, {
    cwd,
    env: { FOUR_POWERS_RUN: dir },
    stdio: ["ignore", output, output],
    // Windows has no process groups, and a detached cmd.exe gives its children a new console in place of the log.
    detached: process.platform !== "win32",
    cleanup: false,
    reject: false,
  });
}

function endOf(child: ChildProcess): Promise<Ending> {
  let stoppedBy: string | undefined;
  const pass = (signal: NodeJS.Signals): void => {
    stoppedBy = signal;
    signalJob(child, signal);
  };
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) process.on(signal, pass);

  return new Promise((resolve) => {
    child.once("exit", (status, signal) => {
      const ending = {
        ...(signal ? signalled(signal) : exited(status ?? 1)),
        time: new Date().toISOString(),
      };
      const stopped = STOP_SIGNALS.includes(stoppedBy ?? signal ?? "") || undefined;
      if (!stoppedBy) return resolve({ ...ending, stopped });

      // A job that was told to stop may tidy up and exit with 0, which is no success.
      const text = signal ? ending.text : `${ending.text}, after it was stopped by ${stoppedBy}`;
      resolve({ ...ending, ok: false, text, stopped });
    });
  });
}

/** What else a reader of the result must know. The end is recorded without it, if need be. */
async function circumstances(project: Project, run: Run, ending: Ending): Promise<Partial<Ending>> {
  const overlapped = await overlappingRuns(run, ending).catch(() => []);
  const executables = await rebuiltExecutables(project, run).catch(() => undefined);
  return { overlapped: overlapped.length > 0 ? overlapped : undefined, executables };
}

function signalJob(child: ChildProcess, signal: NodeJS.Signals): void {
  try {
    if (process.platform === "win32") child.kill();
    else if (child.pid && child.exitCode === null && child.signalCode === null)
      process.kill(-child.pid, signal);
  } catch {
    // It has just ended.
  }
}

/** Shows life to other hosts and sandboxes. After `git clean` it brings back the record, and at last the open log's end. */
function beat(run: Run, log?: number): void {
  try {
    restoreFolder(run);
    writeFileSync(join(run.dir, FILES.heartbeat), "\n");
    if (log === undefined || existsSync(join(run.dir, FILES.log))) return;

    const { size } = fstatSync(log);
    const length = Math.min(size, RESCUED_LOG_BYTES);
    writeFileSync(join(run.dir, FILES.log), readRange(log, size - length, length));
  } catch {
    // A full disk must not end the supervision.
  }
}

function cannotStart({ command: [program = ""] }: Run, error: unknown): never {
  const shellLine = /[\s=|&;<>]/.test(program);
  const remedy = shellLine
    ? "For a shell line, write: -- sh -c '…'"
    : "Check its name, and that it is on PATH.";
  if (errorCode(error) === "ENOENT")
    throw new UsageError(`There is no program "${program}". ${remedy}`);

  throw new UsageError(
    `"${program}" cannot be started (${errorCode(error)}). Make it executable, or name its interpreter.`,
  );
}
