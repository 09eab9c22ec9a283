import { type Stats, statSync } from "node:fs";
import { UsageError } from "../../../platform/errors.ts";
import type { Job, JobStatus } from "../job.ts";
import type { Matcher } from "../logs/error-lines.ts";
import { type Cursor, follow, newCursor } from "../logs/follow.ts";
import { type Matches, noMatches } from "../logs/scan.ts";
import type { Memory } from "../memory.ts";
import { type Progress, phaseOf, readProgress } from "./progress.ts";

/** All that one wait has seen of one job. */
export interface Watch {
  job: Job;
  /** What the last report left. */
  before: Pick<Memory, "phase" | "queue" | "ended">;
  jobStatus: JobStatus;
  matches: Matches;
  progress?: Progress;
  /** The progress file holds something that is not a JSON object. */
  progressUnreadable?: boolean;
  logs: Map<string, WatchedLog>;
  progressStamp?: string;
  looked?: boolean;
}

export interface WatchedLog {
  cursor: Cursor;
  stamp?: string;
  /** Everything in it has been searched, a last line without a line end too. */
  searched?: boolean;
  /** The search ran out of time. */
  behind?: boolean;
  hasErrors?: boolean;
}

export function newWatch(job: Job): Watch {
  const { phase, queue, ended } = job.memory;
  const jobStatus = { state: "unknown", text: "not looked at yet" } as const;
  return { job, before: { phase, queue, ended }, jobStatus, matches: noMatches(), logs: new Map() };
}

/** Looks at the job, and then at its files, so that what it wrote before its end is never missed. */
export async function observe(watch: Watch, matcher: Matcher, until: number): Promise<void> {
  const { job, before, matches } = watch;
  const { memory } = job;
  const wasExcused = watch.looked ? watch.jobStatus.excused : before.queue?.started === false;
  watch.jobStatus = await job.look();
  memory.queue = watch.jobStatus.queue ?? memory.queue;
  before.queue ??= memory.queue;
  const errors = matches.count;

  for (const path of new Set([...job.logs, ...(watch.jobStatus.logs ?? [])]))
    readLog(watch, path, matcher, until);
  if (errors === 0 && matches.count > 0 && job.hurry && !watch.jobStatus.ending) {
    job.hurry();
    watch.jobStatus = await job.look();
  }

  if (job.progress) await readPhase(watch, job.progress);
  if (watch.jobStatus.excused || wasExcused) memory.quietSince = Date.now();
  memory.quietSince ??= Date.now();
  watch.looked = true;
}

function readLog(watch: Watch, path: string, matcher: Matcher, until: number): void {
  const { cursors } = watch.job.memory;
  const log = watch.logs.get(path) ?? { cursor: cursors[matcher.key + path] ?? newCursor() };
  cursors[matcher.key + path] = log.cursor;
  watch.logs.set(path, log);
  const files = [path, log.cursor.rotated?.path].map((file) => (file ? statFile(file) : undefined));
  const stamp = files.map(stampOf).join();
  const changed = stamp !== log.stamp;
  if (!changed && log.searched) return;
  if (changed) for (const stats of files) noteWrite(watch, stats);

  const { matches, jobStatus } = watch;
  const errors = matches.count;
  const settled =
    !changed || jobStatus.state === "ended" || Date.now() - (files[0]?.mtimeMs ?? 0) > 100;
  log.behind = !follow(path, log.cursor, { matcher, matches, settled, until });
  Object.assign(log, { stamp, searched: settled && !log.behind });
  log.hasErrors ||= matches.count > errors;
}

async function readPhase(watch: Watch, path: string): Promise<void> {
  const stats = statFile(path);
  if (stampOf(stats) === watch.progressStamp) return;
  watch.progressStamp = stampOf(stats);
  noteWrite(watch, stats);

  const progress = await readProgress(path);
  watch.progress = progress ?? watch.progress;
  watch.progressUnreadable = !progress && Boolean(stats?.size);

  const { memory } = watch.job;
  memory.phase = phaseOf(watch.progress) ?? memory.phase;
  watch.before.phase ??= memory.phase;
}

/** A change between two calls is dated by the file. One that we see happen is dated by our own clock. */
function noteWrite({ job: { memory }, looked }: Watch, stats: Stats | undefined): void {
  if (!stats) return;
  memory.quietSince = looked
    ? Date.now()
    : Math.max(memory.quietSince ?? 0, Math.min(stats.mtimeMs, Date.now()));
}

function statFile(path: string): Stats | undefined {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (stats && !stats.isFile())
    throw new UsageError(`${path} is not a plain file. Name the file that the job writes.`);
  return stats;
}

function stampOf(stats: Stats | undefined): string {
  return stats ? `${stats.ino} ${stats.size} ${stats.mtimeMs}` : "";
}
