import { basename } from "node:path";
import { UsageError } from "../platform/errors.ts";
import { listSome, shellQuote } from "../platform/text.ts";
import type { Entry, EntryType } from "../protocol/entry.ts";
import { localDay } from "./calendar.ts";
import { taskOf } from "./history.ts";
import { groupBy } from "./lists.ts";

/** Days are YYYY-MM-DD on the user's clock, and both ends count. */
export interface Filter {
  since?: string;
  until?: string;
  session?: string;
  task?: string;
}

const SEATED: EntryType[] = ["room", "committee", "turn", "synthesis"];

/** The entries that a filter keeps. A task or a debate is kept whole or not at all, since a part folds to other states. */
export function select(entries: Entry[], filter: Filter): Entry[] {
  const { since, until, task } = filter;
  if (since && until && since > until) throw new UsageError(`--since ${since} is after --until ${until}. Swap them.`);
  if (!describeFilter(filter)) return entries;
  const session = filter.session && findSession(entries, filter.session);
  const kept = [...units(entries).values()].filter((unit) => {
    const day = localDay(unit[0].time);
    if ((since && day < since) || (until && day > until)) return false;
    if (task && !taskOf(unit[0])?.startsWith(task)) return false;
    return !session || unit.some((entry) => entry.session === session);
  });
  const chosen = new Set(kept.flat());
  return entries.filter((entry) => chosen.has(entry));
}

/** The entries of each task, of each debate or panel, and each other entry alone, in the order in which they began. */
export function units(entries: Entry[]): Map<unknown, [Entry, ...Entry[]]> {
  return groupBy(entries, (entry) => taskOf(entry) ?? (isSeated(entry) ? `thread ${entry.thread}` : entry));
}

/** Whether an entry is part of a debate or a panel. */
export function isSeated({ type }: Entry): boolean {
  return SEATED.includes(type);
}

/** The filter as the options that give it. Empty if it keeps everything. */
export function describeFilter({ since, until, session, task }: Filter): string {
  return Object.entries({ since, until, session: session && basename(session), task })
    .flatMap(([name, value]) => (value ? `--${name} ${shellQuote(value)}` : []))
    .join(" ");
}

/** A session by its folder's path, its name, or any part of the name that no other has. */
function findSession(entries: Entry[], given: string): string {
  const names = [...new Set(entries.map(({ session }) => session))].reverse();
  const wanted = basename(given.trim().replace(/[\\/]agent_log[\\/]?$/, "")).toLowerCase();
  const exact = names.filter((name) => name.toLowerCase() === wanted);
  const [found, ...others] = exact.length > 0 ? exact : names.filter((name) => name.toLowerCase().includes(wanted));
  if (found && others.length === 0) return found;
  if (found) throw new UsageError(`"${given}" fits several sessions. Name one: ${listSome([found, ...others], 3)}.`);
  const newest = names.length > 0 ? `The newest are: ${listSome(names, 3)}.` : "The archive is empty.";
  throw new UsageError(`No session is called "${given}". ${newest}`);
}
