import {
  appendFileSync,
  constants,
  copyFileSync,
  existsSync,
  mkdirSync,
  renameSync,
  rmSync,
} from "node:fs";
import { join } from "node:path";
import { errorCode } from "../../platform/errors.ts";
import {
  createIncoming,
  createSession,
  entryFolder,
  entryNumbers,
  type Session,
} from "./session.ts";

/**
 * Keeps a backup of an entry under git's folder. It is a copy, not a link, so an edit in place does not reach it. A
 * sandbox may make that folder read-only, so each call also copies the entries just before that still lack one.
 */
export function backUpEntries(session: Session, last: number): void {
  const { log, backup } = session;
  try {
    for (
      let seq = last;
      backup && !hasBackup(session, seq) && existsSync(join(log, entryFolder(seq)));
      seq--
    )
      copyEntry(log, backup, seq);
  } catch (error) {
    if (!["EROFS", "EPERM", "EACCES"].includes(errorCode(error) ?? "")) throw error;
  }
}

/** Brings back the entries that only the backup holds, as after `git clean -fdx`, and returns their numbers. */
export function restoreSession(session: Session, present = entryNumbers(session.log)): number[] {
  const { log, backup } = session;
  if (!backup) return [];

  const have = new Set(present);
  const missing = entryNumbers(backup).filter((seq) => !have.has(seq));
  if (missing.length === 0) return [];
  createSession(session, false);

  // They may have gone with a branch. Git refuses to switch back to it over untracked files, but not over ignored ones.
  appendFileSync(
    join(log, ".gitignore"),
    [".gitattributes", ...missing.map(entryFolder)].map((name) => `/${name}\n`).join(""),
  );

  for (const seq of missing) copyEntry(backup, log, seq);
  return missing;
}

export function hasBackup({ backup }: Session, seq: number): boolean {
  return backup !== undefined && existsSync(join(backup, entryFolder(seq)));
}

/** The commit point of an entry. The rename fails if the number is taken, whatever any other writer does. */
export function claimNumber(incoming: string, folder: string, seq: number): boolean {
  const target = join(folder, entryFolder(seq));
  try {
    renameSync(incoming, target);
    return true;
  } catch (error) {
    if (
      ["ENOTEMPTY", "EEXIST", "ENOTDIR", "EPERM"].includes(errorCode(error) ?? "") &&
      existsSync(target)
    )
      return false;
    throw error;
  }
}

function copyEntry(from: string, to: string, seq: number): void {
  mkdirSync(to, { recursive: true });
  const incoming = createIncoming(to);
  let claimed = false;

  try {
    for (const file of ["message.md", "event.json"]) {
      copyFileSync(
        join(from, entryFolder(seq), file),
        join(incoming, file),
        constants.COPYFILE_FICLONE,
      );
    }
    claimed = claimNumber(incoming, to, seq);
  } finally {
    if (!claimed) rmSync(incoming, { recursive: true, force: true });
  }
}
