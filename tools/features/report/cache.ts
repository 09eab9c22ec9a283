import { readFileSync } from "node:fs";
import { byTime, type Damage, readEntry, readSession } from "../../core/archive/read.ts";
import { entryNumbers, listSessions, type Session, sessionNamed } from "../../core/archive/session.ts";
import { saveCache } from "../../platform/files.ts";
import { type Project, privatePath } from "../../platform/project.ts";
import { digest, type Unit, unitKey } from "./digest.ts";

/** Fewer entries than this are quickly read and checked again, so a small archive has no cache at all. */
const SAVE_AFTER = 1000;
/** The digest that ends this bundle. An outcome that other code worked out is not believed, even at the same version. */
const BUILD = readFileSync(`${__dirname}/lib-four-powers.cjs`).subarray(-33).toString();

/** How far a session was read. The last entry's hash covers all before it. */
interface Mark {
  count: number;
  hash: string;
}

interface Cache {
  marks: Map<string, Mark>;
  units: Unit[];
}

interface Digest {
  units: Unit[];
  damage: Damage[];
}

/** The digest of the whole archive. Opening each entry's file is most of its cost, so only what is new is read. */
export function loadDigest(project: Project): Digest {
  const path = privatePath(project, "figures.json");
  const cache = path && load(path);
  return (
    (cache && advance(project, cache, path)) || (advance(project, { marks: new Map(), units: [] }, path) as Digest)
  );
}

/** Gives undefined if the archive has changed in any other way than by growing. */
function advance(project: Project, { marks, units }: Cache, path?: string): Digest | undefined {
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
  if (path && fresh.length >= SAVE_AFTER && damage.length === 0) {
    for (const { session, seq, hash } of fresh) marks.set(session, { count: seq, hash });
    saveCache(path, JSON.stringify({ build: BUILD, marks: [...marks], units: all }));
  }
  return { units: all, damage };
}

function holds(session: Session, { count, hash }: Mark): boolean {
  const last = entryNumbers(session.log)[count - 1] === count && readEntry(session, count);
  return typeof last === "object" && last.hash === hash;
}

function load(path: string): Cache | undefined {
  try {
    const { build, marks, units } = JSON.parse(readFileSync(path, "utf8"));
    return build === BUILD ? { marks: new Map(marks), units } : undefined;
  } catch {
    return undefined;
  }
}
