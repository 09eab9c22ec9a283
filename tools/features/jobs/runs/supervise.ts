import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, existsSync, openSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { errorCode, explain, UsageError } from "../../../platform/errors.ts";
import type { Project } from "../../../platform/project.ts";
import { type Ending, exited, signalled } from "../ending.ts";
import { identify } from "../process.ts";
import { archiveRun, markArchived } from "./archive.ts";
import { createFolder, FILES, type Run, writeEnd, writeRun } from "./folder.ts";
import { asSupervisor, HEARTBEAT_MS } from "./liveness.ts";

export interface Supervised {
  run: Run;
  /** Settles once the end is recorded. */
  ended: Promise<Ending>;
}

/** Starts the job and stays its parent, because only a parent learns how a process ended. */
export async function supervise(project: Project, planned: Run, warn: (text: string) => void): Promise<Supervised> {
  const started = new Date().toISOString();
  const child = startJob(planned);
  const exit = endOf(child);
  // Read at once: a quick job keeps its entry in /proc only until the event loop next turns.
  const job = identify(child.pid ?? process.pid);
  await once(child, "spawn").catch((error: unknown) => cannotStart(planned, error));
  const run = { ...planned, started, local: { ...(await asSupervisor()), job: await job } };
  const archive = (ending?: Ending): Promise<void> =>
    archiveRun(project, run, ending).catch((error) => warn(`The run is not archived yet: ${explain(error)}`));
  try {
    writeRun(run);
  } catch (error) {
    signalJob(child, "SIGKILL");
    throw error;
  }
  const heartbeat = setInterval(() => beat(run), HEARTBEAT_MS);
  await archive();
  const ended = exit.then(async (ending) => {
    clearInterval(heartbeat);
    beat(run);
    // Archived first, so that whoever sees the end can rely on its entry.
    await archive(ending);
    writeEnd(run, ending);
    return ending;
  });
  return { run, ended };
}

/** The job writes straight to its log and has a process group of its own, so it needs nothing of us to go on. */
function startJob({ dir, cwd, command, launch }: Run): ChildProcess {
  const [program = "", ...args] = launch ?? command;
  const log = openSync(join(dir, FILES.log), "a");
  try {
    const env = { ...process.env, FOUR_POWERS_RUN: dir };
    return spawn(program, args, { cwd, env, stdio: ["ignore", log, log], detached: true, windowsHide: true });
  } finally {
    closeSync(log);
  }
}

function endOf(child: ChildProcess): Promise<Ending> {
  let stoppedBy: string | undefined;
  const pass = (signal: NodeJS.Signals): void => {
    stoppedBy = signal;
    signalJob(child, signal);
  };
  const signals = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
  for (const signal of signals) process.on(signal, pass);
  return new Promise((resolve) => {
    child.once("exit", (status, signal) => {
      const ending = { ...(signal ? signalled(signal) : exited(status ?? 1)), time: new Date().toISOString() };
      // A job that was told to stop may tidy up and exit with 0, which is no success.
      const cutShort = stoppedBy &&
        !signal && { ok: false, text: `${ending.text}, after it was stopped by ${stoppedBy}` };
      resolve({ ...ending, ...cutShort });
    });
  });
}

function signalJob(child: ChildProcess, signal: NodeJS.Signals): void {
  try {
    if (process.platform === "win32") child.kill();
    else if (child.pid && child.exitCode === null && child.signalCode === null) process.kill(-child.pid, signal);
  } catch {
    // It has just ended.
  }
}

/** Shows life to other hosts and sandboxes, and brings the record back after `git clean`. */
function beat(run: Run): void {
  try {
    if (!existsSync(join(run.dir, FILES.run))) {
      createFolder(run.dir);
      markArchived(run.dir, "run");
      writeRun(run);
    }
    writeFileSync(join(run.dir, FILES.heartbeat), "\n");
  } catch {
    // A full disk must not end the supervision.
  }
}

function cannotStart({ command: [program = ""] }: Run, error: unknown): never {
  const shellLine = /[\s=|&;<>]/.test(program);
  const remedy = shellLine ? "For a shell line, write: -- sh -c '…'" : "Check its name, and that it is on PATH.";
  if (errorCode(error) === "ENOENT") throw new UsageError(`There is no program "${program}". ${remedy}`);
  throw new UsageError(
    `"${program}" cannot be started (${errorCode(error)}). Make it executable, or name its interpreter.`,
  );
}
