import { sessionNamed } from "../../core/archive/session.ts";
import { readBackwards } from "../../core/archive/tail.ts";
import { dataOf, type Entry, FROM_RECORD } from "../../core/protocol/entry.ts";
import type { RunData, RunEndData } from "../../core/protocol/run.ts";
import type { RecordedRun } from "../../core/records/record.ts";
import type { Project } from "../../platform/project.ts";
import { listSome, plural, shellQuote } from "../../platform/text.ts";
import type { Moment } from "./history.ts";
import { groupBy, sum } from "./lists.ts";

/** A run's start joined to its end. A record keeps the command only of the runs that are its evidence. */
export interface ReportedRun {
  moment: Moment;
  start: Partial<RunData>;
  end?: RunEndData;
  /** What the task's record adds, if the run is not in this clone's archive. */
  recorded?: RecordedRun;
}

/** The runs that began in these moments, oldest first. `entries` holds their ends. */
export function runsIn(
  moments: Moment[],
  entries = moments.map(({ entry }) => entry),
): ReportedRun[] {
  const ends = new Map(
    entries.flatMap((entry) => dataOf(entry, "run-end") ?? []).map((end) => [end.id, end]),
  );

  return moments.flatMap((moment) => {
    const start = dataOf(moment.entry, "run");
    return start ? { moment, start, end: ends.get(start.id) } : [];
  });
}

/** In an archive of the first release, an end that was noticed late names no task. It is in its run's session. */
export function lateEnds(project: Project, moments: Moment[]): Entry[] {
  const unended = runsIn(moments).flatMap(({ moment: { entry }, end }) =>
    end || entry.session === FROM_RECORD ? [] : entry,
  );

  const found: Entry[] = [];
  for (const [name, [first]] of groupBy(unended, ({ session }) => session)) {
    for (const entry of readBackwards(sessionNamed(project, name))) {
      if (entry.seq < first.seq) break;
      if (entry.type === "run-end") found.push(entry);
    }
  }
  return found;
}

export function commandOf(start: Entry): string {
  return dataOf(start, "run")?.command?.map(shellQuote).join(" ") ?? start.summary ?? "";
}

export function runStatus({
  end,
}: ReportedRun): "succeeded" | "failed" | "stopped" | "with no end on record" {
  if (!end) return "with no end on record";
  return end.ok ? "succeeded" : end.stopped ? "stopped" : "failed";
}

/** Why a run's result may not be what the code gives when it runs alone. */
export function runCaveats({ start, end }: ReportedRun): string[] {
  const programs = new Map(
    [...(start.executables ?? []), ...(end?.executables ?? [])].map((one) => [one.path, one]),
  );
  const doubts = [...programs.values()].flatMap(({ path, doubt }) =>
    doubt ? `The program ${path}: ${doubt}.` : [],
  );

  return end?.overlapped
    ? [...doubts, `It shared its machine with ${listSome(end.overlapped)}.`]
    : doubts;
}

/** Such as "6 runs: 5 succeeded, 1 failed". */
export function runTally(runs: ReportedRun[]): string {
  const statuses = [...new Set(runs.map(runStatus))];
  if (statuses.length === 1) return `${plural(runs.length, "run")} ${statuses[0]}`;

  const counts = statuses.map(
    (status) => `${sum(runs, (run) => runStatus(run) === status)} ${status}`,
  );
  return `${plural(runs.length, "run")}: ${counts.join(", ")}`;
}
