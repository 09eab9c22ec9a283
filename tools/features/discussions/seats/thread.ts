import { randomBytes } from "node:crypto";
import { readArchive } from "../../../core/archive/read.ts";
import { dataOf, type Entry } from "../../../core/protocol/entry.ts";
import { UsageError } from "../../../platform/errors.ts";
import type { Project } from "../../../platform/project.ts";
import { listSome } from "../../../platform/text.ts";
import type { StoredData } from "../stored.ts";

export type DiscussionKind = "room" | "committee";

/** The archived entries of one debate or panel, oldest first. */
export interface DiscussionThread {
  id: string;
  kind: DiscussionKind;
  opening: Entry;
  entries: Entry[];
}

export function newThreadId(kind: DiscussionKind): string {
  return `${kind}-${randomBytes(4).toString("hex")}`;
}

/** The thread with this ID, or the newest of its kind. */
export function findThread(
  project: Project,
  kind: DiscussionKind,
  wanted?: string,
): DiscussionThread {
  const { entries, damage } = readArchive(project);
  const openings = entries.filter(({ type }) => type === kind).reverse();
  const opening = openings.find(
    ({ thread }) => wanted === undefined || thread === wanted.toLowerCase(),
  );
  if (!opening?.thread) {
    const known = listSome(openings.map(({ thread }) => `${thread}`));
    const what = `The archive holds no ${kind}${wanted ? ` called "${wanted}"` : ""} to resume.`;
    throw new UsageError(
      `${what} ${known ? `The newest are: ${known}.` : "Start one without --resume."}`,
    );
  }
  if (damage.some(({ session, seq }) => session === opening.session && seq > opening.seq))
    throw new Error(
      `The record of ${opening.thread} may be incomplete. Run "four-powers verify" and follow its advice.`,
    );

  return {
    id: opening.thread,
    kind,
    opening,
    entries: entries.filter(({ thread }) => thread === opening.thread),
  };
}

/** The data of an entry from a thread of this kind. */
export function storedData<Kind extends DiscussionKind>(
  entry: Entry | undefined,
  kind: Kind,
): StoredData[Kind] {
  return (dataOf(entry, kind) ??
    dataOf(entry, "turn") ??
    dataOf(entry, "synthesis") ??
    {}) as StoredData[Kind];
}

/** The last value that a thread's entries hold under this key of their `data`. */
export function latestData<Kind extends DiscussionKind, Key extends keyof StoredData[Kind]>(
  thread: DiscussionThread | undefined,
  kind: Kind,
  key: Key,
): StoredData[Kind][Key] | undefined {
  const values = thread?.entries.map((entry) => storedData(entry, kind)[key]);
  return values?.findLast((value) => value !== undefined);
}
