import { statSync } from "node:fs";
import { messagePath } from "../../../core/archive/read.ts";
import { dataOf, type Entry, FROM_RECORD } from "../../../core/protocol/entry.ts";
import { UsageError } from "../../../platform/errors.ts";
import { ifPresent } from "../../../platform/files.ts";
import type { Project } from "../../../platform/project.ts";
import { localDay } from "../calendar.ts";
import { groupBy, sum } from "../lists.ts";
import { MAX_TEXT } from "../messages.ts";
import { describeFilter, type ReportFilter } from "../selection.ts";
import type { ReportUnit } from "../units.ts";

const MAX_PAGE_BYTES = 64 * 2 ** 20;
/** Generous guesses at the markup of an entry, and of one row of a comparison. */
const ENTRY_BYTES = 1000;
const FIGURE_BYTES = 8000;

/** Refuses a page that a browser would choke on, before any text is read, and names a filter that fits. */
export function checkSize(project: Project, units: ReportUnit[], filter: ReportFilter): void {
  const days = groupBy(units, ({ began }) => localDay(began));
  let total = 0;
  let since: string | undefined;

  for (const [day, begun] of [...days].reverse()) {
    total += sum(begun, ({ entries }) => sum(entries, (entry) => pageBytes(project, entry)));
    if (total > MAX_PAGE_BYTES) throw tooLarge(units, since ? { ...filter, since } : undefined);
    since = day;
  }
}

function pageBytes(project: Project, entry: Entry): number {
  const file =
    entry.session === FROM_RECORD
      ? undefined
      : ifPresent(() => statSync(messagePath(project, entry)));
  const rows = dataOf(entry, "run-end")?.result?.comparisons.length ?? 0;
  return ENTRY_BYTES + Math.min(MAX_TEXT, file?.size ?? 0) + rows * FIGURE_BYTES;
}

function tooLarge(units: ReportUnit[], fitting: ReportFilter | undefined): UsageError {
  const remedy = fitting
    ? `The newest work fits with ${describeFilter(fitting)}. You can also narrow it with --until, --task or --session.`
    : "Its last day alone is too much: narrow it with --task PREFIX or --session NAME.";
  const count = sum(units, ({ entries }) => entries.length);
  const limit = `${MAX_PAGE_BYTES / 2 ** 20} MB`;
  return new UsageError(
    `A page of these ${count} entries would be too large to open (over ${limit}). ${remedy}`,
  );
}
