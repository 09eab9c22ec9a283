import { existsSync } from "node:fs";
import { UsageError } from "../../platform/errors.ts";
import { plural } from "../../platform/text.ts";
import type { Ending } from "../ending.ts";
import type { Job, Sighting } from "../job.ts";
import { readEnd } from "../logs/lines.ts";
import { loadMemory, type Memory, temporaryMemory } from "../memory.ts";
import type { Controller, News, Slurm } from "./controller.ts";
import { isOver, isQueued, jobEnding, type SlurmTask, type SlurmTasks, summarise, taskEnding } from "./tasks.ts";

/** What the batch script of a run has noted about itself. */
export interface OwnRecords {
  /** Changes when a task starts or ends. */
  stamp(): number | undefined;
  read(): SlurmTasks;
  /** The indexes that were submitted. */
  expected: string[];
}

/** Of a large array, the logs of this many tasks are followed at once: failed ones first, then running ones. */
const MAX_LOGS = 200;
const CAUSES = { "TIME LIMIT": "TIMEOUT", "NODE FAILURE": "NODE_FAIL", PREEMPTION: "PREEMPTED" };

/** A job that was submitted by hand: `123`, or `123_4` for one task of an array. */
export function slurmJob(given: string, slurm: Slurm): Job {
  const [, id, index, cluster] = /^([1-9]\d{0,9})(?:_(\d+))?(?:;([\w.-]+))?$/.exec(given.trim()) ?? [];
  if (!id) throw new UsageError(`--slurm takes a job ID such as 4711 or 4711_3, not "${given}".`);
  const memoryFile = temporaryMemory(`slurm ${process.env.SLURM_CONF} ${given.trim()}`);
  const memory = loadMemory(memoryFile);
  const name = `Slurm job ${id}${index ? `_${index}` : ""}`;
  return { name, memoryFile, memory, logs: [], ...followSlurm({ id, index }, slurm.controller(cluster), memory) };
}

export function followSlurm(
  { id, index }: { id: string; index?: string },
  controller: Controller,
  memory: Memory,
  own?: OwnRecords,
): Pick<Job, "look" | "hurry"> {
  controller.track(id);
  let last: { news: News; sighting: Sighting; closing: boolean } | undefined;
  let sign: unknown;
  const look = async (): Promise<Sighting> => {
    const news = await controller.news(id);
    if (news.absent && !own) throw new UsageError(`${news.problem}. Run wait-run where Slurm's commands work.`);
    if (last?.news !== news) {
      const known = merge(news, memory.slurm ?? {}, own);
      const task = index === undefined ? undefined : known[index];
      const tasks = index === undefined ? known : task ? { "": task } : {};
      const sighting = sight(id, tasks, news, own);
      if (!sighting.ending?.provisional) memory.slurm = known;
      if (sighting.ending && index === undefined) controller.forget(id);
      last = { news, sighting, closing: Object.values(tasks).some(({ state }) => state === "COMPLETING") };
    }
    // Files tell for nothing when the controller has something new to say.
    const signNow = own ? own.stamp() : existsSync(last.sighting.logs?.[0] ?? "");
    if (sign !== undefined && sign !== signNow) controller.hurry();
    sign = signNow ?? 0;
    return { ...last.sighting, settling: !last.sighting.ending && (last.closing || controller.hurrying()) };
  };
  return { look, hurry: controller.hurry };
}

/** For each task, the best source that knows it: the controller, accounting, an end seen earlier, the script's note. */
function merge(news: News, remembered: SlurmTasks, own: OwnRecords | undefined): SlurmTasks {
  if (news.problem) return remembered;
  const { queue = {}, accounting = {} } = news;
  const listed = { ...accounting, ...queue };
  const indexes = new Set([...(own?.expected ?? []), ...Object.keys({ ...remembered, ...listed })]);
  const complete = indexes.size > 0 && [...indexes].every((key) => listed[key]);
  const noted = complete ? {} : (own?.read() ?? {});
  const tasks: SlurmTasks = {};
  for (const key of new Set([...indexes, ...Object.keys(noted)])) {
    const earlier = remembered[key];
    const seenToEnd = earlier && isOver(earlier) && earlier.state !== "UNKNOWN";
    const task = listed[key] ?? (seenToEnd ? earlier : forgotten({ ...earlier, state: "UNKNOWN", ...noted[key] }));
    tasks[key] = { ...task, logs: task.logs ?? earlier?.logs, restarts: task.restarts ?? earlier?.restarts };
  }
  if (Object.keys(tasks).length > 1) delete tasks[""];
  return tasks;
}

/** When Slurm stops a job, it says why in the job's log, and that outlasts the controller's memory. */
function forgotten(task: SlurmTask): SlurmTask {
  const text = (task.logs ?? []).map((path) => readEnd(path, 64 * 1024)).join("\n");
  const cause = [...text.matchAll(/\*\*\* JOB \d+ ON \S+ CANCELLED AT \S+(?: DUE TO ([A-Z ]*[A-Z]))?/g)].at(-1);
  const killed = !task.restarts && task.state !== "COMPLETED" && /Detected \d+ oom[-_]kill/.test(text);
  // After a requeue, the line may be about an earlier attempt.
  const stands = cause && cause[1] !== "JOB REQUEUE" && (!task.restarts || task.state === "UNKNOWN");
  if (!stands) return killed ? { ...task, state: "OUT_OF_MEMORY" } : task;
  return { ...task, state: CAUSES[cause[1] as keyof typeof CAUSES] ?? "CANCELLED" };
}

function sight(id: string, tasks: SlurmTasks, news: News, own: OwnRecords | undefined): Sighting {
  const all = Object.values(tasks);
  const urgency = (task: SlurmTask): number => (isOver(task) ? (taskEnding(task).ok ? 2 : 0) : 1);
  const logs = [0, 1, 2].flatMap((level) => all.filter((task) => urgency(task) === level).flatMap((t) => t.logs ?? []));
  const common = { logs: logs.slice(0, MAX_LOGS) };
  if (news.problem && !(all.length > 0 && all.every(isOver))) {
    const noted = own?.read()[""];
    const hint = noted && noted.state !== "UNKNOWN" ? `; its script noted ${taskEnding(noted).text}` : "";
    return { ...common, state: "unknown", text: `no answer from Slurm (${news.problem})${hint}`, excused: true };
  }
  const restarts = all.reduce((sum, task) => sum + (task.restarts ?? 0), 0);
  const requeued = restarts > 0 ? `, requeued ${plural(restarts, "time")}` : "";
  if (all.every(isOver)) {
    const ending = { ...jobEnding(tasks), ...placeOf(all), logs: common.logs.slice(0, 10) };
    const doubtful = news.incomplete && all.some(({ state }) => state === "UNKNOWN");
    const partial = !own && all.length > 0 && !tasks[""] && !news.accounting;
    const text = `Slurm job ${id} is over${requeued}`;
    if (partial) ending.text += "; without accounting, tasks that Slurm forgot before the first wait are not counted";
    return { ...common, state: "ended", text, ending: doubtful ? { ...ending, provisional: true } : ending };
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
  const ran = tasks.filter(({ host }) => host && host !== "n/a");
  return {
    hosts: [...new Set(ran.flatMap(({ host }) => host ?? []))],
    began: ran.flatMap(({ started }) => started ?? []).sort()[0],
  };
}
