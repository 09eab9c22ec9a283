import { basename } from "node:path";
import { FROM_RECORD } from "../../core/protocol/entry.ts";
import { UsageError } from "../../platform/errors.ts";
import { listSome, shellQuote } from "../../platform/text.ts";
import { localDay } from "./calendar.ts";
import type { ReportUnit } from "./units.ts";

/** Days are YYYY-MM-DD on the user's clock, and both ends count. */
export interface ReportFilter {
  since?: string;
  until?: string;
  session?: string;
  task?: string;
}

/** A filter never cuts a task in two, since a part of one folds to other states and other rounds. */
export function select(units: ReportUnit[], filter: ReportFilter): ReportUnit[] {
  const { since, until, task } = filter;
  if (since && until && since > until)
    throw new UsageError(`--since ${since} is after --until ${until}. Swap them.`);
  const session = filter.session && findSession(units, filter.session);
  return units.filter(
    (unit) =>
      (!task || unit.task?.startsWith(task)) &&
      (!session || unit.entries.some((entry) => entry.session === session)) &&
      (!since || localDay(unit.began) >= since) &&
      (!until || localDay(unit.began) <= until),
  );
}

/** The filter as the options that give it. Empty if it keeps everything. */
export function describeFilter({ since, until, session, task }: ReportFilter): string {
  return Object.entries({ since, until, session: session && sessionPart(session), task })
    .flatMap(([name, value]) => (value ? `--${name} ${shellQuote(value)}` : []))
    .join(" ");
}

/** A session by its folder's path, its name, or any part of the name that no other has. */
function findSession(units: ReportUnit[], given: string): string {
  const sessions = new Set(units.flatMap(({ entries }) => entries.map(({ session }) => session)));
  const names = [...sessions].filter((name) => name !== FROM_RECORD).reverse();

  const wanted = sessionPart(given).toLowerCase();
  const exact = names.filter((name) => name.toLowerCase() === wanted);
  const [found, ...others] =
    exact.length > 0 ? exact : names.filter((name) => name.toLowerCase().includes(wanted));

  if (found && others.length === 0) return found;
  if (found)
    throw new UsageError(
      `"${given}" fits several sessions. Name one: ${listSome([found, ...others], 3)}.`,
    );
  const newest =
    names.length > 0 ? `The newest are: ${listSome(names, 3)}.` : "The archive is empty.";
  throw new UsageError(`No session is called "${given}". ${newest}`);
}

function sessionPart(given: string): string {
  return basename(given.trim().replace(/[\\/]agent_log[\\/]?$/, ""));
}
