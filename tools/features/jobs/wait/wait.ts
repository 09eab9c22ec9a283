import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type { Job } from "../job.ts";
import type { Matcher } from "../logs/error-lines.ts";
import { saveMemory } from "../memory.ts";
import { decide, isStalled, type WaitReason, type WaitRules } from "./decide.ts";
import { newWatch, observe, type Watch } from "./watch.ts";

/** Seconds, a little under the ten minutes and the two hours that Claude Code gives a command. */
export const MAX_WAIT = { foreground: 570, background: 7140 };

export interface WaitOptions extends WaitRules {
  max: number;
  matcher: Matcher;
}

export interface WaitResult {
  reason: WaitReason;
  watches: Watch[];
  rules: WaitRules;
  waitedMs: number;
}

const TICK_MS = 125;
/** With more jobs they take turns, so that the cost of a wait does not grow. An end is still seen at the next tick. */
const LOOKS_A_TICK = 4;
const LOGS_A_TICK = 25;
/** After an error line, time for the rest of a traceback, and for the exit that often follows. */
const LINGER_MS = 60;
/** Slurm may take its KillWait, 30 s by default, to end a job that it has stopped. */
const SETTLE_MS = 40_000;
/** Even `--max 0` has this long to search the logs. */
const MIN_SEARCH_MS = 2000;

/** Blocks until something happens. It polls, because file events do not cross the network file systems of clusters. */
export async function waitFor(
  jobs: Job[],
  { max, matcher, ...rules }: WaitOptions,
): Promise<WaitResult> {
  const began = performance.now();
  const deadline = began + max * 1000;
  const watches = jobs.map(newWatch);
  const look = async (chosen: Watch[]): Promise<WaitReason | undefined> => {
    const until = Math.max(deadline, began + MIN_SEARCH_MS);

    for (const watch of chosen) if (!watch.jobStatus.ending) await observe(watch, matcher, until);
    return decide(watches, rules, Date.now());
  };

  const pause = (ms: number): Promise<void> =>
    sleep(Math.max(0, Math.min(ms, deadline - performance.now())));
  const turns = Math.ceil(watches.length / LOOKS_A_TICK);

  let reason = await look(watches);
  for (let tick = 0; !reason && performance.now() < deadline; tick++) {
    await pause(TICK_MS);
    const hasTurn = ({ logs }: Watch, index: number): boolean =>
      (tick + index) % Math.max(turns, Math.ceil(logs.size / LOGS_A_TICK)) === 0;
    reason = await look(
      watches.filter((watch, index) => hasTurn(watch, index) || hasEndFile(watch)),
    );
  }
  if (reason === "ERROR_SEEN") {
    const patience = Math.min(deadline, performance.now() + SETTLE_MS);
    do {
      await pause(LINGER_MS);
      reason = await look(watches.filter(({ matches }) => matches.count > 0));
    } while (
      performance.now() < patience &&
      watches.some((w) => w.matches.count > 0 && w.jobStatus.settling)
    );
  }

  // Those whose turn had not come may have news too.
  if (!reason && max > 0) reason = await look(watches);
  return { reason: reason ?? "TIMEOUT", watches, rules, waitedMs: performance.now() - began };
}

/** Notes what a report has told. It comes after the report, so a wait that is killed loses nothing. */
export function remember(watches: Watch[], reason: WaitReason, rules: WaitRules): void {
  for (const watch of watches) {
    const { job, jobStatus, logs } = watch;
    const { memory } = job;
    for (const { cursor } of logs.values()) cursor.shown = cursor.size;
    if (reason === "STALLED" && isStalled(watch, rules, Date.now())) memory.quietSince = Date.now();
    memory.ended = jobStatus.ending?.text;
    if (jobStatus.ending && !jobStatus.ending.provisional) job.markRead?.();
    saveMemory(job.memoryFile, memory);
  }
}

function hasEndFile({ job, jobStatus }: Watch): boolean {
  return !jobStatus.ending && job.endFile !== undefined && existsSync(job.endFile);
}
