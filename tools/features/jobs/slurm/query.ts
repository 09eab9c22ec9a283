import { basename, dirname, join, resolve } from "node:path";
import { oneLine } from "../../../platform/text.ts";
import { signalName } from "../ending.ts";
import { arrayIndexes, isQueued, type SlurmTask, type SlurmTasks } from "./tasks.ts";

export interface SlurmQuery {
  ids: string[];
  cluster?: string;
  timeoutMs: number;
  cancel: AbortSignal;
}

/** The tasks of each job that was found, or why there is no answer. `absent` means that there will never be one. */
export type SlurmAnswer =
  { jobs: Map<string, SlurmTasks>; problem?: undefined } | { problem: string; absent: boolean };

const FIELDS =
  "JobID ArrayJobID ArrayTaskID State exit_code RestartCnt Reason SubmitTime StartTime EndTime BatchHost UserName Name WorkDir STDOUT STDERR";
/** A job's name and paths may hold any printable character. */
const SEPARATOR = "\x1f";

/** One call to the controller, however many jobs it is about. */
export async function askQueue(query: SlurmQuery): Promise<SlurmAnswer> {
  const format = FIELDS.split(" ").map((field) => `${field}:${SEPARATOR}`);
  const { stdout, problem, absent } = await call(
    "squeue",
    ["--all", "--states=all", `--Format=${format}`],
    query,
  );
  // For a single job that it has forgotten, squeue fails. For several, it leaves them out.
  if (problem && !problem.includes("Invalid job id")) return { problem, absent };
  return { jobs: parseQueue(stdout, query.ids) };
}

/** Accounting remembers what the controller has forgotten, on clusters that have it. */
export async function askAccounting(query: SlurmQuery): Promise<SlurmAnswer> {
  const args = ["--parsable2", "--allocations", "--format=JobID,State,ExitCode,Start,End"];
  const { stdout, problem, absent } = await call("sacct", args, query);
  if (problem) return { problem, absent: absent || problem.includes("storage is disabled") };
  return { jobs: parseAccounting(stdout) };
}

export function parseQueue(output: string, wanted: string[]): Map<string, SlurmTasks> {
  const jobs = new Map<string, SlurmTasks>();
  for (const line of output.split("\n")) {
    const [id = "", array = "", spec = "", state, code = "", restarts, reason, ...rest] =
      line.split(SEPARATOR);
    const [submit, start, end, host = "", user = "", name = "", folder = "", ...outputs] = rest;
    if (!state) continue;

    const times = { submitted: isoTime(submit), ended: isoTime(end) };
    const task: SlurmTask = {
      state,
      ...exitOf(code),
      reason,
      restarts: Number(restarts) || 0,
      ...times,
    };
    // A job that was cancelled in the queue has a start time too, but no host.
    if (!isQueued(task) && !/^(?:n\/a|\(null\)|)$/i.test(host))
      Object.assign(task, { host, started: isoTime(start) });
    const isArray = /^\d/.test(spec);

    // Queued tasks of an array share one row, and have no logs yet.
    if (!isArray || (/^\d+$/.test(spec) && !isQueued(task))) {
      const values = {
        j: id,
        J: id,
        A: array,
        a: isArray ? spec : "4294967294",
        x: name,
        u: user,
        N: host,
      };
      const paths = outputs.filter((path) => path && !/^(?:N\/A|\(null\)|\/dev\/.*)$/.test(path));
      task.logs = [
        ...new Set(paths.map((path) => resolve(folder, logPath(path, values, isArray)))),
      ];
    }
    if (isArray && wanted.includes(array)) add(jobs, array, arrayIndexes(spec), task);
    else if (wanted.includes(id)) add(jobs, id, [""], task);
  }
  return jobs;
}

function parseAccounting(output: string): Map<string, SlurmTasks> {
  const jobs = new Map<string, SlurmTasks>();
  for (const line of output.split("\n")) {
    const [, id, spec, state, code = "", start, end] =
      /^(\d+)(?:_([^|]+)|\+0)?\|([A-Z_]+)[^|]*\|(\d+:\d+)\|([^|]*)\|([^|]*)/.exec(line) ?? [];
    if (!id || !state) continue;

    const task = { state, ...exitOf(code), started: isoTime(start), ended: isoTime(end) };
    add(jobs, id, spec ? arrayIndexes(spec) : [""], task);
  }
  return jobs;
}

async function call(
  program: string,
  args: string[],
  { ids, cluster, timeoutMs, cancel }: SlurmQuery,
): Promise<{ stdout: string; problem?: string; absent: boolean }> {
  const { execa } = await import("execa");
  // A user's SQUEUE_PARTITION, say, would hide the job, and a hidden job looks like a finished one.
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^(?:SQUEUE|SACCT)_/.test(name),
  );
  const env = { ...Object.fromEntries(inherited), SLURM_TIME_FORMAT: "%s", SLURM_BITSTR_LEN: "0" };
  const where = cluster ? [`--clusters=${cluster}`] : [];
  const { stdout, stderr, failed, timedOut, code } = await execa(
    program,
    ["--noheader", `--jobs=${ids}`, ...where, ...args],
    {
      env,
      extendEnv: false,
      stdin: "ignore",
      reject: false,
      timeout: timeoutMs,
      cancelSignal: cancel,
    },
  );
  const absent = code === "ENOENT";
  const cause = absent
    ? "is not on PATH"
    : timedOut
      ? "took too long"
      : `said: ${oneLine(stderr || "nothing", 160)}`;
  return { stdout: stdout ?? "", problem: failed ? `${program} ${cause}` : undefined, absent };
}

/** Either status:signal, or a raw wait status, which is one of Slurm's own error numbers if the launch failed. */
function exitOf(code: string): Pick<SlurmTask, "status" | "signal"> {
  const [first = 0, second] = code.split(":").map(Number);
  const signal = second ?? first & 0x7f;
  return {
    status: second !== undefined ? first : signal ? 0 : (first >> 8) & 0xff,
    signal: signalName(signal),
  };
}

function add(jobs: Map<string, SlurmTasks>, id: string, indexes: string[], task: SlurmTask): void {
  const tasks = jobs.get(id) ?? {};
  for (const index of indexes) tasks[index] = task;
  jobs.set(id, tasks);
}

/** squeue leaves `%j` and the like as they are, and gives an array's tasks the default name of a plain job. */
function logPath(path: string, values: Record<string, string>, isArray: boolean): string {
  const pattern =
    isArray && basename(path) === `slurm-${values.j}.out`
      ? join(dirname(path), "slurm-%A_%a.out")
      : path;
  return pattern.replace(/%(\d{0,2})([%a-zA-Z])/g, (all, width: string, letter: string) => {
    const value = { "%": "%", n: "0", t: "0", s: "batch", ...values }[letter] ?? all;
    return /^\d+$/.test(value) ? value.padStart(Math.min(Number(width), 10), "0") : value;
  });
}

export function isoTime(seconds: string | undefined): string | undefined {
  return /^\d{9,11}$/.test(seconds ?? "")
    ? new Date(Number(seconds) * 1000).toISOString()
    : undefined;
}
