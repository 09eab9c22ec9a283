import { sessionNamed } from "../../core/archive/session.ts";
import { readBackwards } from "../../core/archive/tail.ts";
import type { Entry } from "../../core/protocol/entry.ts";
import type { Project } from "../../platform/project.ts";
import { plural } from "../../platform/text.ts";
import { groupBy, sum } from "./lists.ts";

/** The entry that ends each run, by the run's ID. */
export type RunEnds = Map<unknown, Entry>;

/** An end that was noticed late names no task, so it is looked for in the run's session. */
export function runEnds(project: Project, entries: Entry[]): RunEnds {
  const ends: RunEnds = new Map(entries.filter(({ type }) => type === "run-end").map((end) => [end.data?.id, end]));
  const open = entries.filter(({ type, data }) => type === "run" && !ends.has(data?.id));
  for (const [name, [first]] of groupBy(open, ({ session }) => session)) {
    for (const entry of readBackwards(sessionNamed(project, name))) {
      if (entry.seq < first.seq) break;
      if (entry.type === "run-end") ends.set(entry.data?.id, entry);
    }
  }
  return ends;
}

/** Runs that follow each other, in one line. A sweep of fifty must not push the reviews out of the story. */
export function runsText(runs: Entry[], ends: RunEnds): string {
  const results = runs.map(({ data }) => ends.get(data?.id)?.data?.ok);
  const counts = { succeeded: true, failed: false, "with no end on record": undefined };
  const tally = Object.entries(counts).flatMap(([word, ok]) => {
    const count = sum(results, (result) => result === ok);
    return count === 0 ? [] : runs.length === 1 ? word : `${count} ${word}`;
  });
  const last = runs.at(-1)?.summary;
  return runs.length === 1
    ? `run ${tally}: ${last}`
    : `${plural(runs.length, "run")}: ${tally.join(", ")}. Last: ${last}`;
}
