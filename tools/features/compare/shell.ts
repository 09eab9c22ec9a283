import { type ChildProcess, spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { closeSync, createReadStream, openSync, readFileSync, statSync } from "node:fs";
import { pipeline } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { type Ending, exited, signalled } from "../jobs/ending.ts";

/** Output past this size is compared as a whole, by its digest. */
export const MAX_OUTPUT_BYTES = 16 * 2 ** 20;

/** A command that is held up runs in this many slices, with pauses between them that a rounded time must show. */
const HOLD_UP = { slices: 4, leastMs: 150, mostMs: 1500 };

export interface ShellCall {
  cwd: string;
  env: NodeJS.ProcessEnv;
  /** Output goes to files, so that no reader's pace is part of a measured time. They may be the same. */
  stdout: string;
  stderr: string;
  signal: AbortSignal;
  /** Pauses the command now and then. This is how many seconds it takes when left alone. */
  holdUp?: number;
}

/** Runs and times a shell line. Both sides start this way, so starting costs them the same. */
export async function runShell(
  line: string,
  call: ShellCall,
): Promise<{ ending: Ending; seconds: number }> {
  const { cwd, env, signal } = call;
  signal.throwIfAborted();
  const stdout = openSync(call.stdout, "w");
  const stderr = call.stderr === call.stdout ? stdout : openSync(call.stderr, "w");

  // Not execa, whose own work round each process would be measured with it.
  const began = performance.now();
  const child = spawn("sh", ["-c", line], {
    cwd,
    env,
    stdio: ["ignore", stdout, stderr],
    detached: true,
  });
  const stop = (): void => signalGroup(child.pid, "SIGKILL");
  signal.addEventListener("abort", stop);
  if (call.holdUp !== undefined) void holdUp(child, call.holdUp * 1000);

  try {
    const [status, killedBy] = await once(child, "exit");
    const seconds = (performance.now() - began) / 1000;
    signal.throwIfAborted();
    return { ending: killedBy ? signalled(killedBy) : exited(status), seconds };
  } finally {
    signal.removeEventListener("abort", stop);
    for (const file of new Set([stdout, stderr])) closeSync(file);
  }
}

/** A file's bytes as Latin-1 text, in which different bytes stay different. */
export async function readOutput(file: string): Promise<string> {
  if (statSync(file).size <= MAX_OUTPUT_BYTES) return readFileSync(file, "latin1");

  const hash = createHash("sha256");
  await pipeline(createReadStream(file), hash);
  return `more than ${MAX_OUTPUT_BYTES / 2 ** 20} MB, with the digest sha256_${hash.digest("hex")}`;
}

async function holdUp(child: ChildProcess, usualMs: number): Promise<void> {
  const pauseMs = Math.min(Math.max(2 * usualMs, HOLD_UP.leastMs), HOLD_UP.mostMs);

  for (let slice = 1; slice < HOLD_UP.slices; slice++) {
    await sleep(usualMs / HOLD_UP.slices, undefined, { ref: false });
    if (child.exitCode !== null || child.signalCode !== null) return;

    signalGroup(child.pid, "SIGSTOP");
    await sleep(pauseMs);
    signalGroup(child.pid, "SIGCONT");
  }
}

function signalGroup(pid: number | undefined, name: NodeJS.Signals): void {
  try {
    if (pid) process.kill(process.platform === "win32" ? pid : -pid, name);
  } catch {
    // It has just ended.
  }
}
