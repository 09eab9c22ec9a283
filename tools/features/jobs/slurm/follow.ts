import { existsSync } from "node:fs";
import { UsageError } from "../../../platform/errors.ts";
import type { Job, JobStatus } from "../job.ts";
import { loadMemory, type Memory, temporaryMemory } from "../memory.ts";
import type { Controller, Slurm, SlurmNews } from "./controller.ts";
import { merge } from "./merge.ts";
import type { OwnRecords } from "./script.ts";
import { slurmStatus } from "./status.ts";

/** Slurm's default MinJobAge: how long the controller keeps a finished job. */
const REMEMBERS_MS = 300_000;

/** A job that was submitted by hand: `123`, or `123_4` for one task of an array. */
export function slurmJob(given: string, slurm: Slurm): Job {
  const [, id, index, cluster] =
    /^([1-9]\d{0,9})(?:_(\d+))?(?:;([\w.-]+))?$/.exec(given.trim()) ?? [];
  if (!id) throw new UsageError(`--slurm takes a job ID such as 4711 or 4711_3, not "${given}".`);

  const memoryFile = temporaryMemory(`slurm ${process.env.SLURM_CONF} ${given.trim()}`);
  const memory = loadMemory(memoryFile);
  const name = `Slurm job ${id}${index ? `_${index}` : ""}`;
  return {
    name,
    memoryFile,
    memory,
    logs: [],
    ...followSlurm({ id, index }, slurm.controller(cluster), memory),
  };
}

export function followSlurm(
  { id, index }: { id: string; index?: string },
  controller: Controller,
  memory: Memory,
  own?: OwnRecords,
): Pick<Job, "look" | "hurry"> {
  controller.track(id);
  let last: { news: SlurmNews; jobStatus: JobStatus; closing: boolean } | undefined;
  let sign: unknown;
  const look = async (): Promise<JobStatus> => {
    const news = await controller.news(id);
    if (news.absent && !own)
      throw new UsageError(`${news.problem}. Run wait-run where Slurm's commands work.`);
    if (last?.news !== news) {
      const known = merge(news, memory.slurm ?? {}, own);
      const task = index === undefined ? undefined : known[index];
      const tasks = index === undefined ? known : task ? { "": task } : {};
      const submitted = Object.values(tasks)[0]?.submitted;
      if (submitted) memory.lateToSlurm ??= Date.now() - Date.parse(submitted) > REMEMBERS_MS;
      const jobStatus = slurmStatus(id, tasks, news, own, memory.lateToSlurm);
      if (!jobStatus.ending?.provisional) memory.slurm = known;
      if (jobStatus.ending && index === undefined) controller.forget(id);
      last = {
        news,
        jobStatus,
        closing: Object.values(tasks).some(({ state }) => state === "COMPLETING"),
      };
    }

    // Files tell for nothing when the controller has something new to say.
    const signNow = own ? own.stamp() : existsSync(last.jobStatus.logs?.[0] ?? "");
    if (sign !== undefined && sign !== signNow) controller.hurry();
    sign = signNow ?? 0;
    return {
      ...last.jobStatus,
      settling: !last.jobStatus.ending && (last.closing || controller.hurrying()),
    };
  };
  return { look, hurry: controller.hurry };
}
