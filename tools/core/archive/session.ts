import { chmodSync, existsSync, mkdirSync, mkdtempSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { copilotConversation } from "../../platform/copilot-session.ts";
import { ifPresent, listFolder, realPath, sha256, writeOnce } from "../../platform/files.ts";
import { findProject, PRIVATE, type Project } from "../../platform/project.ts";
import { today } from "../../platform/text.ts";
import { WORKSPACE } from "../protocol/layout.ts";

export const LOG_FOLDER = "agent_log";
/** The prefix of an entry that is still being written. */
export const INCOMING = ".incoming-";
export const UUID = /[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i;
/** Once a log's index is committed, new rows go to this file, which git never sees. */
export const PRIVATE_INDEX = "index.private.md";
const GROUP = { write: 0o020, all: 0o070 };
const BACKUP = `${PRIVATE}/archive`;

export interface Session {
  name: string;
  dir: string;
  /** The folder of numbered entries. */
  log: string;
  /** Where the backup of each entry is kept. Only sessions in a repository's workspace have one. */
  backup?: string;
}

/** Every hook does this for each of hundreds of sessions, where path.join would take milliseconds. */
export function sessionNamed({ home, gitDir }: Project, name: string): Session {
  const dir = `${home}/${WORKSPACE}/${name}`;
  return {
    name,
    dir,
    log: `${dir}/${LOG_FOLDER}`,
    backup: gitDir && `${gitDir}/${BACKUP}/${name}`,
  };
}

/** The session at a path that a user gave. A linked worktree's `workspace/` stands for the main one. */
export function sessionAt(path: string): Session {
  const dir = resolve(path);
  const project = findProject(dirname(dir));
  const parent = realPath(dirname(dir));
  const workspaces = [project.root, project.home].map((top) => join(top, WORKSPACE));
  if (workspaces.some((workspace) => realPath(workspace) === parent)) {
    return sessionNamed(project, basename(dir));
  }
  return { name: basename(dir), dir, log: join(dir, LOG_FOLDER) };
}

/** Everything in the workspace that may be a session, with those that only the backup still holds. */
export function listSessions(project: Project): Session[] {
  const backup = project.gitDir && join(project.gitDir, BACKUP);
  const names = new Set([
    ...listFolder(join(project.home, WORKSPACE)),
    ...(backup ? listFolder(backup) : []),
  ]);
  return [...names].sort().map((name) => sessionNamed(project, name));
}

/**
 * The session of a client's conversation, which keeps its folder when it is resumed on a later day. Commands typed at
 * a terminal share one session a day.
 */
export function currentSession(project: Project, conversation = conversationOfShell()): Session {
  const checkout = (): string =>
    `${project.home} ${statSync(project.gitDir ?? project.home).ino} ${today()}`;
  const uuid = asUuid(conversation ?? checkout());
  const known = listSessions(project).find(({ name }) => name.endsWith(`_${uuid}`));
  return known ?? sessionNamed(project, `${today()}_${uuid}`);
}

/** Transcripts can hold secrets, so the kit's folders ignore themselves. A folder that the user made stays visible. */
export function createSession({ name, dir, log }: Session, share: boolean): void {
  const madeByKit = mkdirSync(dir, { recursive: true }) !== undefined || UUID.test(name);
  // Before the log exists, so that the next writer does it again if this one fails.
  if (madeByKit && !share && !existsSync(log)) writeOnce(join(dir, ".gitignore"), "*\n");

  mkdirSync(log, { recursive: true });
  const cameBack = !existsSync(join(log, ".gitignore")) && existsSync(join(log, "index.md"));
  writeOnce(
    join(log, ".gitignore"),
    share ? `${INCOMING}*\n.gitignore\n${PRIVATE_INDEX}\n` : "*\n",
  );
  // An index without an ignore file has outlived `git clean` or come from a teammate, so git tracks it.
  if (cameBack && !share) writeOnce(join(log, PRIVATE_INDEX), "");

  // Without this, git's line ending conversion would change the bytes that the hashes cover.
  writeOnce(join(log, ".gitattributes"), "* -text\n");
}

/** Whether `createSession` ran to its end. */
export function isCreated({ log }: Session): boolean {
  return [".gitignore", ".gitattributes"].every((name) =>
    ifPresent(() => statSync(join(log, name)).size),
  );
}

/** A folder for an entry that is being written. Only its owner can read it, unless the umask lets the group write. */
export function createIncoming(parent: string): string {
  const folder = mkdtempSync(join(parent, INCOMING));
  const sharesWithGroup = (process.umask() & GROUP.write) === 0;
  if (sharesWithGroup) chmodSync(folder, statSync(folder).mode | GROUP.all);
  return folder;
}

/** A log's ignore file is never committed, so only the clone that wrote the log has it. */
export function cameThroughGit({ log }: Session): boolean {
  return !existsSync(join(log, ".gitignore"));
}

export function entryFolder(seq: number): string {
  return String(seq).padStart(4, "0");
}

/** The numbers among the names in a folder, in rising order. */
export function entryNumbers(folder: string): number[] {
  return listFolder(folder)
    .map(Number)
    .filter((seq) => Number.isInteger(seq) && seq > 0)
    .sort((a, b) => a - b);
}

/** The conversation of the agent whose shell runs this command. A person's terminal has none. */
export function conversationOfShell(): string | undefined {
  const { FOUR_POWERS_SESSION, CLAUDE_CODE_SESSION_ID, CODEX_SESSION_ID } = process.env;
  return FOUR_POWERS_SESSION || CLAUDE_CODE_SESSION_ID || CODEX_SESSION_ID || copilotConversation();
}

function asUuid(id: string): string {
  if (id.length === 36 && UUID.test(id)) return id.toLowerCase();
  return sha256(id).replace(/^(.{8})(.{4})(.{4})(.{4})(.{12}).*/, "$1-$2-$3-$4-$5");
}
