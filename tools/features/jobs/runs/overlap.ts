import { statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { listFolder } from "../../../platform/files.ts";
import type { Ending } from "../ending.ts";
import { ownRecords } from "../slurm/script.ts";
import { FILES, type Run, readEnding, readRun } from "./folder.ts";
import { localStatus } from "./liveness.ts";

/** When and where a run did its work. */
interface Occupancy {
  hosts: string[];
  from: number;
  to: number;
}

/** In a sweep, each run overlaps all the others. */
const MAX_NAMED = 100;

/** The IDs of the project's other runs that shared a machine with this one, up to its end or up to now. */
export async function overlappingRuns(run: Run, ending?: Ending): Promise<string[]> {
  const own = await occupancyOf(run, ending);
  if (!own) return [];

  const folder = dirname(run.dir);
  const endedEarlier = (name: string): boolean =>
    (statSync(join(folder, name, FILES.end), { throwIfNoEntry: false })?.mtimeMs ?? own.from) <
    own.from;
  const candidates = listFolder(folder)
    .filter((name) => !name.startsWith(".") && name !== basename(run.dir) && !endedEarlier(name))
    .flatMap((name) => readRun(join(folder, name)) ?? [])
    // Comparisons take turns, so one of two only waits.
    .filter((other) => !(other.kind === "comparison" && run.kind === "comparison"));

  const ids: string[] = [];
  for (const other of candidates) {
    if (ids.length === MAX_NAMED) break;

    const theirs = await occupancyOf(other, readEnding(other));
    const sameHost = theirs?.hosts.some((host) => own.hosts.includes(host));
    if (theirs && sameHost && theirs.from < own.to && own.from < theirs.to) ids.push(other.id);
  }
  return ids;
}

async function occupancyOf(run: Run, ending: Ending | undefined): Promise<Occupancy | undefined> {
  if (run.slurm) return slurmOccupancy(run, ending);

  const place = { hosts: [shortName(run.host)], from: Date.parse(run.started) };
  if (ending?.time) return { ...place, to: Date.parse(ending.time) };

  const isLost = ending ?? (run.local && (await localStatus(run, run.local)).ending);
  const lastBeat =
    statSync(join(run.dir, FILES.heartbeat), { throwIfNoEntry: false })?.mtimeMs ?? place.from;
  return { ...place, to: isLost ? lastBeat : Date.now() + 1 };
}

/** A job in the queue occupies nothing. One that has begun has left a note. */
function slurmOccupancy({ dir }: Run, ending: Ending | undefined): Occupancy | undefined {
  const notes = Object.values(ownRecords(dir, [], () => undefined).read());
  const began = ending?.began ?? notes.flatMap(({ started }) => started ?? []).sort()[0];
  const noted = notes.every(({ ended }) => ended)
    ? notes.flatMap(({ ended }) => ended ?? []).sort()
    : [];
  const ended = ending?.time ?? noted.at(-1);
  if (!began || (ending && !ended)) return undefined;

  const hosts = [...(ending?.hosts ?? []), ...notes.flatMap(({ host }) => host ?? [])];
  return {
    hosts: hosts.map(shortName),
    from: Date.parse(began),
    to: ended ? Date.parse(ended) : Date.now(),
  };
}

/** Slurm names a node without its domain. */
function shortName(host: string): string {
  return host.replace(/\..*/, "");
}
