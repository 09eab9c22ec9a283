import { createInterface } from "node:readline";
import { execa, execaSync } from "execa";
import type { ClientProcess } from "../../../core/protocol/seat.ts";
import { findProgram } from "../../../platform/programs.ts";
import { oneLine } from "../../../platform/text.ts";

/** How long a client may take to tidy up after SIGTERM. */
const GRACE_MS = 1000;
const WINDOWS = process.platform === "win32";

export interface RunningClient extends ClientProcess {
  /** Ends the process and all that it started. */
  stop(): Promise<void>;
}

export interface StartOptions {
  cwd: string;
  env?: NodeJS.ProcessEnv;
  /** Called for each event that is read. */
  onEvent(): void;
}

const alive = new Set<number>();
process.on("exit", () => {
  for (const pid of alive) signalTree(pid, "SIGKILL");
});

/** Starts a client in a process group of its own, since a launcher script may stand between us and the real program. */
export function start(
  program: string,
  args: string[],
  { cwd, env, onEvent }: StartOptions,
): RunningClient {
  // The user's settings may give the client another PATH.
  const child = execa(findProgram(program) ?? program, args, {
    cwd,
    env: { PWD: cwd, ...env },
    detached: !WINDOWS,
    buffer: false,
    reject: false,
  });

  const { pid } = child;
  const lines = child.iterable()[Symbol.asyncIterator]();
  let stderr = "";
  let takeLine = (_line: string): boolean => false;
  createInterface(child.stderr).on("line", (line) => {
    if (!takeLine(line)) stderr = `${stderr}${line}\n`.slice(-2000);
  });

  // A client that has died is reported by its exit, not by the broken pipe.
  child.stdin.on("error", () => {});

  const exited = new Promise<void>((resolve) => {
    if (pid === undefined) return resolve();
    alive.add(pid);
    child.nodeChildProcess.once("exit", () => {
      signalTree(pid, "SIGKILL");
      alive.delete(pid);
      resolve();
    });
  });

  return {
    write: (text) => void child.stdin.write(text),
    end: () => void child.stdin.end(),
    takeErrorLines(take) {
      takeLine = take;
    },
    async next<Event>() {
      for (let line = await lines.next(); !line.done; line = await lines.next()) {
        const event = jsonObject(line.value);
        if (!event) continue;
        onEvent();
        return event as Event;
      }
      return undefined;
    },
    async exitReport() {
      const { exitCode, signal, code } = await child;
      return oneLine(
        `${program} ended (${code ?? signal ?? `exit code ${exitCode}`}). ${stderr.slice(-400)}`,
      );
    },
    async stop() {
      if (pid === undefined || !alive.has(pid)) return;

      child.stdin.end();
      signalTree(pid, "SIGTERM");

      const timer = setTimeout(() => signalTree(pid, "SIGKILL"), GRACE_MS);
      await exited;
      clearTimeout(timer);
    },
  };
}

export function jsonObject(text: string): object | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return typeof value === "object" && value !== null ? value : undefined;
  } catch {
    return undefined;
  }
}

function signalTree(pid: number, signal: NodeJS.Signals): void {
  try {
    if (WINDOWS) execaSync("taskkill", ["/pid", `${pid}`, "/t", "/f"]);
    else process.kill(-pid, signal);
  } catch {
    // Nothing of it is left.
  }
}
