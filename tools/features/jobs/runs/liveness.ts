import { readlinkSync, statSync } from "node:fs";
import { hostname, uptime } from "node:os";
import { join } from "node:path";
import { ifPresent, readText } from "../../../platform/files.ts";
import { duration } from "../../../platform/text.ts";
import { unknownEnd } from "../ending.ts";
import type { JobStatus } from "../job.ts";
import { identify, isAlive, viewProcess } from "../process.ts";
import { FILES, type LocalProcess, type Run, readEnding } from "./folder.ts";

export const HEARTBEAT_MS = 2000;
/** How long a heartbeat may be missing. From another host it comes late, since NFS caches file times for a minute. */
const SILENCE_MS = { sameHost: 15_000, otherHost: 120_000 };

let self: Promise<Omit<LocalProcess, "job">> | undefined;
/** When a run was last looked at, and when this process last came back from a pause. */
let [lookedAt, wokeAt] = [Number.POSITIVE_INFINITY, 0];

/** This process, as a run records its supervisor. */
export function asSupervisor(): Promise<Omit<LocalProcess, "job">> {
  self ??= identify(process.pid).then((supervisor) => ({
    boot: readText("/proc/sys/kernel/random/boot_id")?.trim(),
    pidSpace: ifPresent(() => readlinkSync("/proc/self/ns/pid")),
    supervisor,
  }));
  return self;
}

/** The state of a run on a machine without a scheduler. Only its supervisor can call it a success. */
export async function localStatus(run: Run, local: LocalProcess): Promise<JobStatus> {
  const jobStatus = recorded(run) ?? (await probe(run, local));
  // The supervisor may have written the end and left between the two looks.
  return (jobStatus.ending && recorded(run)) || jobStatus;
}

export function recorded(run: Run): JobStatus | undefined {
  const ending = readEnding(run);
  if (!ending) return undefined;

  const after = ending.time
    ? ` ${duration(Date.parse(ending.time) - Date.parse(run.started))} after`
    : ", some time after";
  return {
    state: "ended",
    text: `ended${after} it was ${run.slurm ? "submitted" : "started"}`,
    ending,
  };
}

/** Follows a run's ID in a list. */
export function statusText(run: Run, { state, text, ending }: JobStatus): string {
  if (!ending)
    return `${state === "unknown" ? "has not been seen to end" : `is ${state}`} (${text})`;

  const took = Date.parse(ending.time ?? "") - Date.parse(ending.began ?? run.started);
  return `ended with ${ending.text}${Number.isNaN(took) ? "" : ` after ${duration(took)}`}`;
}

async function probe(
  run: Run,
  { job, supervisor, boot, pidSpace }: LocalProcess,
): Promise<JobStatus> {
  const machine = await asSupervisor();
  // A laptop changes its name with its network, so a boot ID or a live process counts for more than the name.
  const sameHost = (boot !== undefined && boot === machine.boot) || run.host === hostname();
  // A sandbox on macOS forbids ps. Without a time of birth, a live pid might be a stranger's.
  if (
    boot === machine.boot &&
    pidSpace === machine.pidSpace &&
    supervisor.birth &&
    machine.supervisor.birth
  ) {
    const view = await viewProcess(job.pid);
    const age = duration(Date.now() - Date.parse(run.started));
    if (isAlive(view, job.birth))
      return { state: "running", text: `pid ${job.pid} is ${view.state}, started ${age} ago` };
    if (isAlive(await viewProcess(supervisor.pid), supervisor.birth))
      return { state: "unknown", text: "its end is being recorded", settling: true };
    if (sameHost) return lost("it was killed or the machine restarted before an end was recorded");
  }

  const beat =
    statSync(join(run.dir, FILES.heartbeat), { throwIfNoEntry: false })?.mtimeMs ??
    Date.parse(run.started);
  const silence = Date.now() - beat;
  if (sameHost && boot !== machine.boot && silence > uptime() * 1000)
    return lost("the machine restarted");

  // When a laptop wakes, a wait may look before the supervisor has had time to beat.
  if (Date.now() - lookedAt > SILENCE_MS.sameHost) wokeAt = Date.now();
  lookedAt = Date.now();
  if (Math.min(silence, lookedAt - wokeAt) > SILENCE_MS[sameHost ? "sameHost" : "otherHost"])
    return lost("its heartbeat stopped", true);

  const place = sameHost ? "here" : `here, since it was started on ${run.host}`;
  return {
    state: "unknown",
    text: `cannot be seen from ${place}; last sign of life ${duration(silence)} ago`,
  };
}

function lost(cause: string, provisional?: boolean): JobStatus {
  return { state: "ended", text: "lost", ending: { ...unknownEnd(`lost: ${cause}`), provisional } };
}
