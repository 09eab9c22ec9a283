import { isInside, relativePath } from "../../../platform/files.ts";
import { duration, listSome, oneLine, plural } from "../../../platform/text.ts";
import { clip, lastLines } from "../logs/lines.ts";
import { eventOf, isOldNews, REASONS, type WaitReason } from "./decide.ts";
import type { Progress } from "./progress.ts";
import type { WaitResult } from "./wait.ts";
import type { Watch } from "./watch.ts";

/** One job in `--json`. */
export interface JobReport {
  name: string;
  reason: WaitReason | null;
  summary: string;
  state: string;
  process: string;
  ok: boolean | null;
  exitStatus: number | null;
  signal: string | null;
  progress: Progress | string | null;
  progressNote: string | null;
  /** The first few of the runs that shared its machine. */
  overlapped: string[];
  matchCount: number;
  matches: string[];
  log: string | null;
  logNote: string | null;
  tail: string[];
}

export interface WaitReport {
  text: string;
  json: object;
  /** The jobs that the text names. What it had no room for is left for the next call. */
  told: Watch[];
}

/** An agent pays for a report on every later turn. */
const MAX_BYTES = 3900;
const MAX_OVERLAPS = 5;
/** Tried in order, until the report fits: jobs shown in full, lines of log, characters a line, jobs named. */
const SIZES = [
  { full: 3, lines: 12, width: 240, named: 1000 },
  { full: 2, lines: 10, width: 160, named: 1000 },
  { full: 1, lines: 8, width: 120, named: 1000 },
  { full: 1, lines: 5, width: 80, named: 100 },
  { full: 1, lines: 4, width: 60, named: 30 },
  { full: 1, lines: 2, width: 30, named: 5 },
];
type Size = (typeof SIZES)[number];

export function buildReport(result: WaitResult): WaitReport {
  const fits = ({ text, json }: WaitReport): boolean =>
    Buffer.byteLength(text) <= MAX_BYTES &&
    (result.watches.length > 1 || Buffer.byteLength(JSON.stringify(json)) <= MAX_BYTES);
  let report = render(result, SIZES[0] as Size);

  for (const size of SIZES.slice(1)) if (!fits(report)) report = render(result, size);
  return report;
}

function render(result: WaitResult, size: Size): WaitReport {
  const { reason, waitedMs } = result;
  const watches = result.watches.toSorted((a, b) => rank(a, result) - rank(b, result));
  const inFull = (watch: Watch, index: number): boolean =>
    watches.length === 1 || (index < size.full && rank(watch, result) < (index === 0 ? 4 : 3));
  const jobs = watches.map((watch, index) =>
    describeJob(watch, result, inFull(watch, index) ? size : undefined),
  );
  const json = {
    reason,
    exitCode: REASONS[reason],
    waitedSeconds: Math.round(waitedMs / 100) / 10,
    jobs,
  };
  const after = reason === "TIMEOUT" ? ` after ${duration(waitedMs)}` : "";
  const [first] = jobs;
  if (first && jobs.length === 1) {
    return {
      text: [`${reason}${after}: ${first.name} ${first.summary}`, ...details(first)].join("\n"),
      json,
      told: watches,
    };
  }

  const full = jobs.filter((_, index) => inFull(watches[index] as Watch, index));
  const text = [
    `${reason}${after}: ${tally(jobs)}`,
    ...full.flatMap((job) => ["", `${job.name} ${job.summary}`, ...details(job)]),
    ...groups(jobs.slice(full.length, size.named)),
    ...(jobs.length > size.named
      ? [`${jobs.length - size.named} more are left for the next call.`]
      : []),
  ];
  return { text: text.join("\n"), json, told: watches.slice(0, size.named) };
}

/** Bad news comes first, so that it is never what gets cut. */
function rank(watch: Watch, { rules }: WaitResult): number {
  const { ending } = watch.jobStatus;
  if (isOldNews(watch)) return ending?.ok ? 6 : 5;
  if (ending) return ending.ok ? (watch.matches.count > 0 ? 1 : 3) : 0;
  return eventOf(watch, rules, Date.now()) ? (watch.matches.count > 0 ? 1 : 2) : 4;
}

function describeJob(watch: Watch, { rules }: WaitResult, size: Size | undefined): JobReport {
  const { job, jobStatus, matches, progress } = watch;
  const { ending, state } = jobStatus;
  const event = eventOf(watch, rules, Date.now());
  const width = size?.width ?? 120;
  const progressText = JSON.stringify(progress ?? null);

  return {
    name: job.name,
    reason: event?.reason ?? null,
    summary:
      event?.text ?? (state === "unknown" ? "has not been seen to end" : `is still ${state}`),
    state,
    process: oneLine(jobStatus.text, 400),
    ok: ending?.ok ?? null,
    exitStatus: ending?.status ?? null,
    signal: ending?.signal ?? null,
    progress: progressText.length > width * 3 ? clip(progressText, width * 3) : (progress ?? null),
    progressNote: watch.progressUnreadable
      ? "the file is half-written, or holds no JSON object"
      : null,
    overlapped: (ending?.overlapped ?? []).slice(0, MAX_OVERLAPS),
    matchCount: matches.count,
    matches: matches.lines.map((line) => clip(line, width)),
    ...describeLog(watch, event?.reason === "EXITED" || event?.reason === "STALLED", size),
  };
}

/** While a job runs, only lines that no report has shown. Of several logs, one with an error, or else the first with news. */
function describeLog(
  watch: Watch,
  whole: boolean,
  size?: Size,
): Pick<JobReport, "log" | "logNote" | "tail"> {
  const paths = new Set([...watch.job.logs, ...(watch.jobStatus.logs ?? []), ...watch.logs.keys()]);
  const logs = [...paths].map((path) => [path, watch.logs.get(path)] as const);
  const telling = ([, log]: (typeof logs)[number]): boolean =>
    (log?.cursor.size ?? 0) > (whole ? 0 : (log?.cursor.shown ?? 0));
  const [path, log] = logs.find(([, log]) => log?.hasErrors) ?? logs.find(telling) ?? logs[0] ?? [];
  if (!path || !log) return { log: null, logNote: null, tail: [] };

  const { cursor, behind } = log;
  const from = whole ? 0 : cursor.shown;
  const tail = size ? lastLines(path, size.lines, from).map((line) => clip(line, size.width)) : [];
  const unread = `${Math.ceil((cursor.size - cursor.offset) / 2 ** 20)} MB not searched yet: call again`;
  const empty = !cursor.file ? "does not exist" : cursor.size === 0 ? "empty" : "nothing new";
  const logNote = behind ? unread : size && tail.length === 0 ? empty : null;

  return { log: clip(isInside(".", path) ? relativePath(".", path) : path, 400), logNote, tail };
}

function details(job: JobReport): string[] {
  const { process, progress, progressNote, overlapped, matchCount, matches, log, logNote, tail } =
    job;
  const indent = (lines: string[]): string[] => lines.map((line) => `  ${line}`);
  return [
    `Process: ${process}`,
    ...(progress
      ? [`Progress: ${typeof progress === "string" ? progress : JSON.stringify(progress)}`]
      : []),
    ...(progressNote ? [`Progress not read: ${progressNote}`] : []),
    ...(overlapped.length > 0 ? [`Overlapped: ${overlapped.join(", ")}`] : []),
    ...(matchCount > 0 ? [`Matched ${plural(matchCount, "line")}:`, ...indent(matches)] : []),
    ...(log ? [`End of ${oneLine(log)}:${logNote ? ` (${logNote})` : ""}`, ...indent(tail)] : []),
  ];
}

function tally(jobs: JobReport[]): string {
  const count = (ok: boolean | null): number => jobs.filter((job) => job.ok === ok).length;
  return `of ${jobs.length} jobs, ${count(true)} ended with exit status 0, ${count(false)} ended otherwise and ${count(null)} have not ended`;
}

/** One line for all the jobs that have the same news. Those with none are not worth a name each. */
function groups(jobs: JobReport[]): string[] {
  const alike = Map.groupBy(jobs, ({ summary, matches, matchCount }) =>
    matchCount > 0 ? `${summary}; matched: ${matches.at(-1)}` : summary,
  );

  const lines = [...alike].map(([news, members]) => {
    const plain = !members[0]?.reason || (members[0].ok && members[0].matchCount === 0);
    const names = members.map(({ name }) => name);
    return `${listSome(names, plain ? 3 : names.length)}: ${news.replace(/^is /, "")}`;
  });
  return lines.length > 0 ? ["", ...lines] : [];
}
