import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { explain } from "../../platform/errors.ts";
import { ifPresent, readText, sha256 } from "../../platform/files.ts";
import type { Project } from "../../platform/project.ts";
import { type Entry, type EntryRef, type Fields, FORMAT, FROM_RECORD } from "../protocol/entry.ts";
import { restoreSession } from "./backup.ts";
import { entryFolder, entryNumbers, listSessions, type Session, sessionNamed } from "./session.ts";

/** Given the encoding as a word, Node builds this again for each file. */
const UTF8 = { encoding: "utf8" } as const;

/** An entry that cannot be trusted. */
export interface Damage extends EntryRef {
  problem: string;
  /** It was written no later than this, so it says nothing about tasks that began afterwards. */
  before: string;
}

export interface Reading {
  entries: Entry[];
  damage: Damage[];
}

/** The entry with this number, or the reason why it cannot be trusted. */
export function readEntry({ name, log }: Session, seq: number): Entry | string {
  try {
    const fields = JSON.parse(readFileSync(`${log}/${entryFolder(seq)}/event.json`, UTF8));
    const { hash } = fields;
    // This leaves it out of the JSON. A copy without it would take as long as the parsing.
    fields.hash = undefined;
    if (fields.format > FORMAT)
      return `has format ${fields.format}, which needs a newer version of the kit`;
    if (hash !== sha256(JSON.stringify(fields))) return "has an edited event.json";
    if (fields.seq !== seq) return `is out of order: it was written as entry ${fields.seq}`;
    fields.hash = hash;
    fields.session = name;
    return fields;
  } catch (error) {
    if (error instanceof SyntaxError || error instanceof TypeError)
      return "has an event.json that is not an entry";
    return (error as NodeJS.ErrnoException).code === "ENOENT"
      ? "is missing"
      : `cannot be read (${explain(error)})`;
  }
}

/** The numbers of a session's entries, once any that were lost are back from the backup. */
function presentNumbers(session: Session): number[] {
  const present = entryNumbers(session.log);
  return restoreSession(session, present).length > 0 ? entryNumbers(session.log) : present;
}

/** The entries of one session after number `after`, in order. */
export function readSession(
  session: Session,
  after = 0,
  numbers = presentNumbers(session),
): Reading {
  const reading: Reading = { entries: [], damage: [] };
  let undated: Damage[] = [];
  const note = (seq: number, problem: string): void => {
    const changed = ifPresent(() => statSync(session.log).mtime) ?? new Date();
    const damage = { session: session.name, seq, problem, before: changed.toISOString() };
    reading.damage.push(damage);
    undated.push(damage);
  };
  let last = after;

  for (const seq of numbers) {
    if (seq <= last) continue;
    if (seq > last + 1)
      note(last + 1, seq > last + 2 ? `is missing, as are those up to ${seq - 1}` : "is missing");
    last = seq;
    const entry = readEntry(session, seq);
    if (typeof entry === "string") {
      note(seq, entry);
      continue;
    }
    for (const damage of undated) damage.before = entry.time;
    undated = [];
    reading.entries.push(entry);
  }

  return reading;
}

/** Every entry of every session, in the one order that all readers use. */
export function readArchive(project: Project): Reading {
  const readings = listSessions(project).map((session) => readSession(session));
  return {
    entries: readings.flatMap(({ entries }) => entries).sort(byTime),
    damage: readings.flatMap(({ damage }) => damage),
  };
}

/** The sound entries with these numbers in each session, oldest first. */
export function readEntries(project: Project, numbers: Record<string, number[]>): Entry[] {
  return Object.entries(numbers)
    .flatMap(([name, seqs]) =>
      name === FROM_RECORD ? [] : seqs.map((seq) => readEntry(sessionNamed(project, name), seq)),
    )
    .filter((entry) => typeof entry !== "string")
    .sort(byTime);
}

export function byTime(a: Entry, b: Entry): number {
  if (a.time !== b.time) return a.time < b.time ? -1 : 1;
  return a.session === b.session ? a.seq - b.seq : a.session < b.session ? -1 : 1;
}

export function messagePath(project: Project, { session, seq }: EntryRef): string {
  return join(sessionNamed(project, session).log, entryFolder(seq), "message.md");
}

export function readMessage(project: Project, entry: EntryRef & Partial<Fields>): string {
  if (entry.session === FROM_RECORD) return recordedWords(entry);
  return readText(messagePath(project, entry)) ?? "(This message is lost. Run verify.)";
}

/** A record has no messages. This is what it keeps of one. */
function recordedWords({
  opening,
  summary,
  objections = [],
  established = [],
  verdict,
}: Partial<Fields>): string {
  const lines = [
    "(From the task's record. The whole message is in the clone where it was written.)",
    opening ?? summary,
    ...objections.map(
      ({ id = "B", status, text }) => `${id}${status === "new" ? "" : ` (${status})`}: ${text}`,
    ),
    ...established.map((claim) => `Established: ${claim}`),
    verdict && `Verdict: ${verdict}`,
  ];
  return lines.filter(Boolean).join("\n");
}
