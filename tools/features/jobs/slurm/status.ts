import { plural } from "../../../platform/text.ts";
import { type Ending, unknownEnd } from "../ending.ts";
import type { JobStatus } from "../job.ts";
import type { SlurmNews } from "./controller.ts";
import type { OwnRecords } from "./script.ts";
import {
  isOver,
  isQueued,
  jobEnding,
  type SlurmTask,
  type SlurmTasks,
  summarise,
  taskEnding,
} from "./tasks.ts";

/** Of a large array, the logs of this many tasks are followed at once: failed ones first, then running ones. */
const MAX_LOGS = 200;

/** A job's tasks as one state. `late` says that the controller may have forgotten some before we first asked. */
export function slurmStatus(
  id: string,
  tasks: SlurmTasks,
  news: SlurmNews,
  own: OwnRecords | undefined,
  late = false,
): JobStatus {
  const all = Object.values(tasks);
  const urgency = (task: SlurmTask): number => (isOver(task) ? (taskEnding(task).ok ? 2 : 0) : 1);
  const logs = [0, 1, 2].flatMap((level) =>
    all.filter((task) => urgency(task) === level).flatMap((t) => t.logs ?? []),
  );
  const common = { logs: logs.slice(0, MAX_LOGS) };
  if (news.problem && !(all.length > 0 && all.every(isOver))) {
    const noted = own?.read()[""];
    const hint =
      noted && noted.state !== "UNKNOWN" ? `; its script noted ${taskEnding(noted).text}` : "";
    return {
      ...common,
      state: "unknown",
      text: `no answer from Slurm (${news.problem})${hint}`,
      excused: true,
    };
  }

  const restarts = all.reduce((sum, task) => sum + (task.restarts ?? 0), 0);
  const requeued = restarts > 0 ? `, requeued ${plural(restarts, "time")}` : "";
  if (all.every(isOver)) {
    const ending = { ...jobEnding(tasks), ...placeOf(all), logs: common.logs.slice(0, 10) };
    const doubtful = news.incomplete && all.some(({ state }) => state === "UNKNOWN");
    const partial = !own && all.length > 0 && !tasks[""] && !news.accounting;
    const text = `Slurm job ${id} is over${requeued}`;
    if (partial && late && ending.ok)
      Object.assign(ending, unknownEnd(`Slurm still lists ${summarise(tasks)}`));
    if (partial)
      ending.text +=
        "; without accounting, tasks that Slurm forgot before the first wait are not counted";
    return {
      ...common,
      state: "ended",
      text,
      ending: doubtful ? { ...ending, provisional: true } : ending,
    };
  }

  const running = all.some((task) => !isOver(task) && !isQueued(task));
  const single = tasks[""];
  const reason = all.find(isQueued)?.reason?.replace(/^None$/, "");
  const where = single?.host && running ? ` on ${single.host}` : "";
  const state = single ? `is ${single.state}${where}` : `has ${summarise(tasks)}`;

  return {
    ...common,
    state: running ? "running" : "queued",
    text: `Slurm job ${id} ${state}${reason ? ` (${reason})` : ""}${requeued}`,
    queue: { started: !all.every(isQueued), restarts },
    excused: !all.some((task) => task.state === "RUNNING"),
  };
}

function placeOf(tasks: SlurmTask[]): Pick<Ending, "hosts" | "began"> {
  const ran = tasks.filter(({ host }) => host);
  return {
    hosts: [...new Set(ran.flatMap(({ host }) => host ?? []))],
    began: ran.flatMap(({ started }) => started ?? []).sort()[0],
  };
}
