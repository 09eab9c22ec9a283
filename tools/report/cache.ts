import { readFileSync } from "node:fs";
import { byTime, type Damage, readEntry, readSession } from "../archive/read.ts";
import { entryNumbers, listSessions, type Session, sessionNamed } from "../archive/session.ts";
import { writeAtomic } from "../platform/files.ts";
import { type Project, privatePath } from "../platform/project.ts";
import { digest, type Unit, unitKey } from "./digest.ts";

/** Fewer entries than this are quickly read and checked again, so a small archive has no cache at all. */
const SAVE_AFTER = 1000;
const BUILD = `${KIT_VERSION} ${FOLD_DIGEST}`;

/** How far a session was read. The last entry's hash covers all before it. */
interface Mark {
  count: number;
  hash: string;
}

interface Cache {
  marks: Map<string, Mark>;
  units: Unit[];
}

export interface Digest {
  units: Unit[];
  damage: Damage[];
}

/** The digest of the whole archive. Opening each entry's file is most of its cost, so only what is new is read. */
export function loadDigest(project: Project): Digest {
  const cache = load(project);
  return (cache && advance(project, cache)) ?? (advance(project, { marks: new Map(), units: [] }) as Digest);
}

/** Gives undefined if the archive has changed in any other way than by growing. */
function advance(project: Project, { marks, units }: Cache): Digest | undefined {
  if (![...marks].every(([name, mark]) => holds(sessionNamed(project, name), mark))) return undefined;
  const readings = listSessions(project).map((session) => readSession(session, marks.get(session.name)?.count));
  const fresh = readings.flatMap(({ entries }) => entries);
  const damage = readings.flatMap((reading) => reading.damage);
  // A unit that has grown is worked out again from all its entries, wherever in time the new ones fall.
  const grown = new Set(fresh.map(unitKey));
  const earlier = units
    .flatMap(({ key, entries }) => (grown.has(key) ? entries : []))
    .flatMap(([name, numbers]) => numbers.map((seq) => readEntry(sessionNamed(project, name), seq)));
  if (!earlier.every((entry) => typeof entry === "object")) return undefined;
  const all = [...units.filter(({ key }) => !grown.has(key)), ...digest([...earlier, ...fresh].sort(byTime))];
  all.sort((a, b) => (a.began < b.began || (a.began === b.began && a.key < b.key) ? -1 : 1));
  if (fresh.length >= SAVE_AFTER && damage.length === 0) {
    for (const { session, seq, hash } of fresh) marks.set(session, { count: seq, hash });
    save(project, { marks, units: all });
  }
  return { units: all, damage };
}

function holds(session: Session, { count, hash }: Mark): boolean {
  const last = entryNumbers(session.log)[count - 1] === count && readEntry(session, count);
  return typeof last === "object" && last.hash === hash;
}

function load(project: Project): Cache | undefined {
  try {
    const { build, marks, units } = JSON.parse(readFileSync(pathOf(project) ?? "", "utf8"));
    return build === BUILD ? { marks: new Map(marks), units } : undefined;
  } catch {
    return undefined;
  }
}

function save(project: Project, { marks, units }: Cache): void {
  const path = pathOf(project);
  try {
    if (path) writeAtomic(path, JSON.stringify({ build: BUILD, marks: [...marks], units }));
  } catch {
    // A read-only checkout, say. The next run reads every entry again.
  }
}

function pathOf(project: Project): string | undefined {
  return privatePath(project, "figures.json");
}
