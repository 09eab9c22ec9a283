import { statSync } from "node:fs";
import { messagePath } from "../../../core/archive/read.ts";
import type { EntryRef } from "../../../core/protocol/entry.ts";
import { UsageError } from "../../../platform/errors.ts";
import { ifPresent } from "../../../platform/files.ts";
import type { Project } from "../../../platform/project.ts";
import { localDay } from "../calendar.ts";
import type { Unit } from "../digest.ts";
import { groupBy, sum } from "../lists.ts";
import { MAX_TEXT } from "../messages.ts";
import { describeFilter, type Filter } from "../selection.ts";

const MAX_PAGE_BYTES = 64 * 2 ** 20;
/** A generous guess at an entry's own markup. */
const ENTRY_BYTES = 1000;

/** Refuses a page that a browser would choke on, before any text is read, and names a filter that fits. */
export function checkSize(project: Project, units: Unit[], filter: Filter): void {
  const bytes = (entry: EntryRef): number =>
    ENTRY_BYTES + Math.min(MAX_TEXT, ifPresent(() => statSync(messagePath(project, entry)).size) ?? 0);
  const days = groupBy(units, ({ began }) => localDay(began));
  let total = 0;
  let since: string | undefined;
  for (const [day, begun] of [...days].reverse()) {
    total += sum(begun.flatMap(refsOf), bytes);
    if (total > MAX_PAGE_BYTES) throw tooLarge(units.flatMap(refsOf).length, since ? { ...filter, since } : undefined);
    since = day;
  }
}

function refsOf({ entries }: Unit): EntryRef[] {
  return entries.flatMap(([session, numbers]) => numbers.map((seq) => ({ session, seq })));
}

function tooLarge(count: number, fitting: Filter | undefined): UsageError {
  const remedy = fitting
    ? `The newest work fits with ${describeFilter(fitting)}. You can also narrow it with --until, --task or --session.`
    : "Its last day alone is too much: narrow it with --task PREFIX or --session NAME.";
  const limit = `${MAX_PAGE_BYTES / 2 ** 20} MB`;
  return new UsageError(`A page of these ${count} entries would be too large to open (over ${limit}). ${remedy}`);
}
