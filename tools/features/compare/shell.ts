import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { closeSync, createReadStream, openSync, readFileSync, statSync } from "node:fs";
import { pipeline } from "node:stream/promises";
import { type Ending, exited, signalled } from "../jobs/ending.ts";

/** Output past this size is compared as a whole, by its digest. */
export const MAX_OUTPUT_BYTES = 16 * 2 ** 20;

export interface ShellCall {
  cwd: string;
  env: NodeJS.ProcessEnv;
  /** Output goes to files, so that no reader's pace is part of a measured time. They may be the same. */
  stdout: string;
  stderr: string;
  signal: AbortSignal;
}

/** Runs and times a shell line. Both sides start this way, so starting costs them the same. */
export async function runShell(line: string, call: ShellCall): Promise<{ ending: Ending; seconds: number }> {
  const { cwd, env, signal } = call;
  signal.throwIfAborted();
  const stdout = openSync(call.stdout, "w");
  const stderr = call.stderr === call.stdout ? stdout : openSync(call.stderr, "w");

  // Not execa, whose own work round each process would be measured with it.
  const began = performance.now();
  const child = spawn("sh", ["-c", line], { cwd, env, stdio: ["ignore", stdout, stderr], detached: true });
  const stop = (): void => killGroup(child.pid);
  signal.addEventListener("abort", stop);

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

function killGroup(pid: number | undefined): void {
  try {
    if (pid) process.kill(process.platform === "win32" ? pid : -pid, "SIGKILL");
  } catch {
    // It has just ended.
  }
}
