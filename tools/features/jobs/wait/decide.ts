import { duration, oneLine } from "../../../platform/text.ts";
import type { Watch } from "./watch.ts";

/** Each reason with its exit code, the most urgent first. */
export const REASONS = {
  EXITED: 0,
  ERROR_SEEN: 21,
  STALLED: 20,
  PHASE_CHANGED: 10,
  TIMEOUT: 11,
} as const;
export type WaitReason = keyof typeof REASONS;

export interface JobEvent {
  reason: WaitReason;
  /** Follows the job's name. */
  text: string;
}

export interface WaitRules {
  /** Seconds of silence that count as a stall. */
  stall?: number;
  all?: boolean;
  /** Neither a change of phase nor the start of a queued job ends the wait. */
  throughPhases?: boolean;
}

/** What has happened to one job since the last report. */
export function eventOf(watch: Watch, rules: WaitRules, now: number): JobEvent | undefined {
  const { job, before, jobStatus, matches } = watch;
  const { phase, queue, quietSince = now } = job.memory;
  if (jobStatus.ending) return { reason: "EXITED", text: `ended with ${jobStatus.ending.text}` };

  // Slurm writes an error line when it requeues a job, which is no fault of the job.
  if (queue && before.queue && queue.restarts > before.queue.restarts)
    return changed("was requeued");
  if (matches.count > 0) return { reason: "ERROR_SEEN", text: "logged an error" };
  if (!rules.throughPhases && queue?.started && before.queue?.started === false)
    return changed("has started");
  if (!rules.throughPhases && phase !== before.phase)
    return changed(`moved from ${oneLine(`${before.phase}`, 80)} to ${oneLine(`${phase}`, 80)}`);
  if (!isStalled(watch, rules, now)) return undefined;
  return { reason: "STALLED", text: `has written nothing for ${duration(now - quietSince)}` };
}

/** The reason to stop waiting, if there is one. */
export function decide(watches: Watch[], rules: WaitRules, now: number): WaitReason | undefined {
  const unfinished = watches.filter(({ jobStatus }) => !jobStatus.ending);
  if (unfinished.length === 0) return "EXITED";
  if (rules.all)
    return unfinished.every((watch) => isStalled(watch, rules, now)) ? "STALLED" : undefined;

  const reasons = new Set(
    watches.filter((watch) => !isOldNews(watch)).map((watch) => eventOf(watch, rules, now)?.reason),
  );
  return (Object.keys(REASONS) as WaitReason[]).find((reason) => reasons.has(reason));
}

/** An end that an earlier call reported does not stop a wait for the other jobs. */
export function isOldNews({ before, jobStatus }: Watch): boolean {
  return jobStatus.ending !== undefined && before.ended === jobStatus.ending.text;
}

export function isStalled(
  { job, jobStatus, logs }: Watch,
  { stall }: WaitRules,
  now: number,
): boolean {
  if (!stall || jobStatus.excused || [...logs.values()].some((log) => log.behind)) return false;
  return now - (job.memory.quietSince ?? now) >= stall * 1000;
}

function changed(text: string): JobEvent {
  return { reason: "PHASE_CHANGED", text };
}
