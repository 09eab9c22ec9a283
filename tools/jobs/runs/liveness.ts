import { readlinkSync, statSync } from "node:fs";
import { hostname, uptime } from "node:os";
import { join } from "node:path";
import { ifPresent, readText } from "../../platform/files.ts";
import { duration, unknownEnd } from "../ending.ts";
import type { Sighting } from "../job.ts";
import { isAlive, type ProcessId, viewProcess } from "../process.ts";
import { FILES, type Machine, type Run, readEnding } from "./folder.ts";

export const HEARTBEAT_MS = 2000;
/** How long a heartbeat may be missing. From another host it comes late, since NFS caches file times for a minute. */
const SILENCE_MS = { sameHost: 15_000, otherHost: 120_000 };

let here: (Machine & { host: string }) | undefined;

export function thisMachine(): Machine & { host: string } {
  here ??= {
    host: hostname(),
    boot: readText("/proc/sys/kernel/random/boot_id")?.trim(),
    pidSpace: ifPresent(() => readlinkSync("/proc/self/ns/pid")),
  };
  return here;
}

/** The state of a run on a machine without a scheduler. Only its supervisor can call it a success. */
export async function sightLocal(run: Run, local: NonNullable<Run["local"]>): Promise<Sighting> {
  const sighting = recorded(run) ?? (await probe(run, local));
  // The supervisor may have written the end and left between the two looks.
  return (sighting.ending && recorded(run)) || sighting;
}

export function recorded(run: Run): Sighting | undefined {
  const ending = readEnding(run);
  if (!ending) return undefined;
  const after = ending.time
    ? ` ${duration(Date.parse(ending.time) - Date.parse(run.started))} after`
    : ", some time after";
  return { state: "ended", text: `ended${after} it was ${run.slurm ? "submitted" : "started"}`, ending };
}

async function probe(run: Run, { job, supervisor, boot, pidSpace }: NonNullable<Run["local"]>): Promise<Sighting> {
  const machine = thisMachine();
  // A laptop changes its name with its network, so a boot ID or a live process counts for more than the name.
  const sameHost = (boot !== undefined && boot === machine.boot) || run.host === machine.host;
  const visible = boot === machine.boot && pidSpace === machine.pidSpace && supervisor.birth !== undefined;
  if (visible) {
    const view = await viewProcess(job.pid);
    const age = duration(Date.now() - Date.parse(run.started));
    if (isAlive(view, job.birth))
      return { state: "running", text: `pid ${job.pid} is ${view.state}, started ${age} ago` };
    if (await lives(supervisor)) return { state: "unknown", text: "its end is being recorded", settling: true };
    if (sameHost) return lost("it was killed or the machine restarted before an end was recorded");
  }
  const beat = statSync(join(run.dir, FILES.heartbeat), { throwIfNoEntry: false })?.mtimeMs ?? Date.parse(run.started);
  const silence = Date.now() - beat;
  if (sameHost && boot !== machine.boot && silence > uptime() * 1000) return lost("the machine restarted");
  const place = sameHost ? "in another sandbox" : `on ${run.host}`;
  if (silence > SILENCE_MS[sameHost ? "sameHost" : "otherHost"]) return lost("its heartbeat stopped", true);
  const text = `cannot be seen from here${supervisor.birth ? ` (it was started ${place})` : ""}`;
  return { state: "unknown", text: `${text}; last sign of life ${duration(silence)} ago` };
}

async function lives({ pid, birth }: ProcessId): Promise<boolean> {
  return isAlive(await viewProcess(pid), birth);
}

function lost(cause: string, provisional?: boolean): Sighting {
  return { state: "ended", text: "lost", ending: { ...unknownEnd(`lost: ${cause}`), provisional } };
}
