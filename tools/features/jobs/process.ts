import { readFileSync } from "node:fs";
import { uptime } from "node:os";
import { errorCode } from "../../platform/errors.ts";

/** A pid alone names no process for long, since the system gives it out again. */
export interface ProcessId {
  pid: number;
  /** Differs between two processes that had the same pid. Windows offers none. */
  birth?: string;
}

export interface ProcessView extends ProcessId {
  state: "running" | "stopped" | "zombie" | "gone";
  /** Milliseconds since the epoch. */
  started?: number;
}

const LINUX = process.platform === "linux";
/** The unit of times in /proc is fixed at a hundredth of a second. */
const TICK_MS = 10;
const PS_EVERY_MS = 1000;
const psAnswers = new Map<number, { at: number; view: ProcessView }>();

export async function viewProcess(pid: number): Promise<ProcessView> {
  const view = LINUX ? fromProc(pid) : undefined;
  if (view) return view;
  if (!exists(pid)) return { pid, state: "gone" };
  return LINUX || process.platform === "win32" ? { pid, state: "running" } : fromPs(pid);
}

export async function identify(pid: number): Promise<ProcessId> {
  return { pid, birth: (await viewProcess(pid)).birth };
}

export function isAlive({ state, birth }: ProcessView, expected?: string): boolean {
  return state !== "gone" && state !== "zombie" && (!expected || !birth || birth === expected);
}

/** Signal 0 sends nothing: it asks whether the pid is in use. */
function exists(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return errorCode(error) === "EPERM";
  }
}

function fromProc(pid: number): ProcessView | undefined {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, "utf8");
    // The program's name comes first, and may hold spaces and brackets.
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ", 20);
    const [letter = "", threads, birth] = [fields[0], Number(fields[17]), fields[19]];

    // A process whose first thread has ended shows as a zombie while the others work on.
    const state = letter === "Z" && threads > 1 ? "running" : stateOf(letter);
    return {
      pid,
      birth,
      state,
      get started() {
        return Date.now() - uptime() * 1000 + Number(birth) * TICK_MS;
      },
    };
  } catch {
    return undefined;
  }
}

/** Starting `ps` is dear, so the watched processes take turns, at one call a second on average. */
export async function fromPs(pid: number): Promise<ProcessView> {
  const known = psAnswers.get(pid);
  if (known && Date.now() - known.at < PS_EVERY_MS * psAnswers.size) return known.view;

  const { execa } = await import("execa");
  const options = { env: { LC_ALL: "C", TZ: "UTC" }, reject: false };
  const { stdout = "" } = await execa(
    "ps",
    ["-o", "stat=", "-o", "lstart=", "-p", `${pid}`],
    options,
  );
  const [, letter = "R", birth] = /^\s*(\S)\S*\s+(.*\S)/.exec(stdout) ?? [];
  const view = {
    pid,
    birth,
    state: stateOf(letter),
    started: birth ? Date.parse(`${birth} UTC`) : undefined,
  };
  psAnswers.set(pid, { at: Date.now(), view });
  return view;
}

function stateOf(letter: string): ProcessView["state"] {
  return letter === "Z" || letter === "X" ? "zombie" : letter === "T" ? "stopped" : "running";
}
