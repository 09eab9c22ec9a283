import { listSome, plural } from "../../../platform/text.ts";
import { type Ending, exited, signalled, unknownEnd } from "../ending.ts";

/** A job, or one task of an array. */
export interface SlurmTask {
  /** Slurm's word, or UNKNOWN for one that ended unseen. */
  state: string;
  status?: number;
  signal?: string;
  /** Why it is queued, or why it failed. */
  reason?: string;
  restarts?: number;
  host?: string;
  submitted?: string;
  started?: string;
  ended?: string;
  logs?: string[];
}

/** By array index. A job that is no array has the one key "". */
export type SlurmTasks = Record<string, SlurmTask>;

/** The states that end a job. Any other, also one that a later Slurm adds, means that it is not over. */
const ENDS: Record<string, string> = {
  COMPLETED: "",
  FAILED: "",
  UNKNOWN: "",
  CANCELLED: "cancellation",
  TIMEOUT: "time limit reached",
  OUT_OF_MEMORY: "out of memory",
  NODE_FAIL: "node failure",
  BOOT_FAIL: "node failure at boot",
  PREEMPTED: "preemption",
  DEADLINE: "deadline reached",
};
const QUEUED = /^(?:PENDING|CONFIGURING|REQUEUE|RESV_DEL_HOLD|SPECIAL_EXIT)/;

export function isOver({ state }: SlurmTask): boolean {
  return Object.hasOwn(ENDS, state);
}

export function isQueued({ state }: SlurmTask): boolean {
  return QUEUED.test(state);
}

/** Slurm gives a job that was cancelled or ran out of time the exit code 0, so only COMPLETED is a success. */
export function taskEnding({ state, status, signal, reason, started, ended }: SlurmTask): Ending {
  if (state === "UNKNOWN")
    return unknownEnd(`Slurm no longer lists it${started ? "" : ", and no start was seen"}`);
  const stopped = state === "CANCELLED" || undefined;
  if (ENDS[state])
    return { ok: false, status: null, text: `${ENDS[state]} (${state})`, time: ended, stopped };

  const own = signal
    ? signalled(signal)
    : status || state === "COMPLETED"
      ? exited(status ?? 0)
      : undefined;
  const cause = own?.text ?? `a failure${reason && reason !== "None" ? `, ${reason}` : ""}`;
  const ok = state === "COMPLETED" && own?.ok === true;
  return { ok, status: own?.status ?? null, signal, text: `${cause} (${state})`, time: ended };
}

/** The end of a job whose tasks are all over. */
export function jobEnding(tasks: SlurmTasks): Ending {
  const all = Object.values(tasks);
  if (all.length === 0)
    return { ...unknownEnd("Slurm does not know this job: check the ID"), provisional: true };
  if (tasks[""]) return taskEnding(tasks[""]);

  const endings = all.map(taskEnding);
  const failure = endings.find(({ ok }) => !ok);
  const time =
    endings.reduce((last, { time = "" }) => (time > last ? time : last), "") || undefined;
  const text = `${failure ? "failures" : "exit status 0"} in an array of ${summarise(tasks)}`;
  const stopped =
    failure && endings.every((ending) => ending.ok || ending.stopped) ? true : undefined;
  return { ok: !failure, status: failure ? failure.status : 0, text, time, stopped };
}

/** Such as `6 tasks: 4 COMPLETED; 1 RUNNING; 1 exit status 1 (FAILED) [3]`. */
export function summarise(tasks: SlurmTasks): string {
  const groups = new Map<string, { indexes: string[]; bad: boolean }>();
  for (const [index, task] of Object.entries(tasks)) {
    const bad = isOver(task) && !taskEnding(task).ok;
    const label = bad ? taskEnding(task).text : task.state;
    const group = groups.get(label) ?? { indexes: [], bad };
    group.indexes.push(index);
    groups.set(label, group);
  }

  const parts = [...groups]
    .sort(([, a], [, b]) => Number(a.bad) - Number(b.bad))
    .map(([label, { indexes, bad }]) =>
      bad ? `${indexes.length} with ${label} [${listSome(indexes)}]` : `${indexes.length} ${label}`,
    );
  const rest = parts.length > 7 ? `; ${parts.length - 7} more kinds` : "";
  return `${plural(Object.keys(tasks).length, "task")}: ${parts.slice(0, 7).join("; ")}${rest}`;
}

/** The indexes in Slurm's notation, such as `1-9:2,20%4`. */
export function arrayIndexes(spec: string): string[] {
  return spec
    .replace(/%.*|[[\]]/g, "")
    .split(",")
    .flatMap((part) => {
      const [, first, last = first, step = "1"] =
        /^(\d{1,7})(?:-(\d{1,7})(?::([1-9]\d*))?)?$/.exec(part) ?? [];
      const length = first ? Math.floor((Number(last) - Number(first)) / Number(step)) + 1 : 0;
      return Array.from({ length }, (_, n) => `${Number(first) + n * Number(step)}`);
    });
}
