import { existsSync } from "node:fs";
import type { Entry } from "../protocol/entry.ts";
import { hasBackup, restoreSession } from "./backup.ts";
import { lastIndexed } from "./index-view.ts";
import { readEntry } from "./read.ts";
import { entryFolder, entryNumbers, type Session } from "./session.ts";

/** The number of a session's last entry, looked for from one that is `known`. What only the backup holds comes back. */
export function lastNumber(session: Session, known = lastIndexed(session)): number {
  const exists = (seq: number): boolean => existsSync(`${session.log}/${entryFolder(seq)}`);
  let last = known;

  while (exists(last + 1)) last++;
  if (exists(last) && !hasBackup(session, last + 1)) return last;
  restoreSession(session);
  return entryNumbers(session.log).at(-1) ?? 0;
}

/** A session's sound entries, newest first, read only as far as the caller goes. */
export function* readBackwards(session: Session): Generator<Entry> {
  for (let seq = lastNumber(session); seq > 0; seq--) {
    const entry = readEntry(session, seq);
    if (typeof entry !== "string") yield entry;
  }
}
