import { readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { ifPresent, listFolder, readText, sha256, writeAtomic } from "../../platform/files.ts";
import { plural } from "../../platform/text.ts";
import type { Entry, EntryRef } from "../protocol/entry.ts";
import { backUpEntries, hasBackup, restoreSession } from "./backup.ts";
import { indexPath, renderIndex } from "./index-view.ts";
import { readSession } from "./read.ts";
import { cameThroughGit, entryFolder, entryNumbers, INCOMING, type Session } from "./session.ts";

const ABANDONED_AFTER_MS = 24 * 3_600_000;

export interface EntryProblem extends EntryRef {
  problem: string;
  remedy: string;
}

export interface Verification {
  entries: number;
  problems: EntryProblem[];
  repairs: string[];
}

/** Checks every byte of the sessions, and repairs what follows from the entries: the index and the backups. */
export function verifySessions(sessions: Session[]): Verification {
  const results = sessions.map(verifySession);
  return {
    entries: results.reduce((sum, { entries }) => sum + entries, 0),
    problems: results.flatMap(({ problems }) => problems),
    repairs: results.flatMap(({ repairs }) => repairs),
  };
}

function verifySession(session: Session): Verification {
  const restored = restoreSession(session).length;
  const repairs =
    restored > 0
      ? [`${session.name}: restored ${plural(restored, "missing entry", "missing entries")}.`]
      : [];

  // The index is read before the entries, so that a row of a writer that runs now always has its entry.
  const index = readText(indexPath(session));
  const numbers = entryNumbers(session.log);
  const { entries, damage } = readSession(session, 0, numbers);
  const found = new Map(damage.map(({ seq, problem }) => [seq, problem]));

  for (const entry of entries) {
    const problem = contentProblem(session, entry, found.has(entry.seq - 1));
    if (problem) found.set(entry.seq, problem);
    else if (!hasBackup(session, entry.seq)) backUpEntries(session, entry.seq);
  }

  const last = numbers.at(-1) ?? 0;
  const indexed = Number([...(index ?? "").matchAll(/^\| \[(\d+)\]\(/gm)].at(-1)?.[1] ?? 0);

  // A row past the last entry is the only trace of that entry, so such an index is not rewritten.
  // A teammate may have committed a newer index than entries, which is no loss.
  if (indexed > last && !cameThroughGit(session))
    found.set(last + 1, "is missing, though the index lists it");
  else if (indexed <= last && last > 0 && repairIndex(session, index))
    repairs.push(`${session.name}: rebuilt the index.`);
  sweep(session);
  const problems = [...found]
    .sort(([a], [b]) => a - b)
    .map(([seq, problem]) => ({
      session: session.name,
      seq,
      problem,
      remedy: remedy(session, seq, seq > last),
    }));

  return { entries: numbers.length, problems, repairs };
}

function contentProblem(
  { log }: Session,
  entry: Entry,
  previousIsDamaged: boolean,
): string | undefined {
  const digest = (seq: number, file: string): string | null =>
    ifPresent(() => sha256(readFileSync(join(log, entryFolder(seq), file)))) ?? null;
  const message = digest(entry.seq, "message.md");
  if (message !== entry.sha256)
    return message ? "has an edited message.md" : "has lost its message.md";
  if (previousIsDamaged || digest(entry.seq - 1, "event.json") === entry.prev) return undefined;

  return "does not follow the entry before it, which was replaced or rewritten";
}

function repairIndex(session: Session, index: string | undefined): boolean {
  const right = renderIndex(session);
  if (index !== right) writeAtomic(indexPath(session), right);
  return index !== right;
}

function remedy(session: Session, seq: number, onlyInIndex: boolean): string {
  if (hasBackup(session, seq))
    return "Move the damaged folder away and verify again: its backup takes its place.";
  return `Restore it from git or a backup${onlyInIndex ? ", or delete index.md to accept the loss" : ""}.`;
}

/** Removes what killed writers left. A young folder may belong to a writer that is only suspended. */
function sweep({ log }: Session): void {
  for (const path of listFolder(log).flatMap((name) =>
    name.startsWith(INCOMING) ? [join(log, name)] : [],
  )) {
    const age = Date.now() - (ifPresent(() => statSync(path).mtimeMs) ?? Date.now());
    if (age > ABANDONED_AFTER_MS) rmSync(path, { recursive: true, force: true });
  }
}
