import {
  chmodSync,
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  readlinkSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { ifPresent, writeAtomic } from "../../platform/files.ts";
import { gitBytes, onDisk } from "../../platform/git.ts";
import { type Project, privatePath } from "../../platform/project.ts";
import { today } from "../../platform/text.ts";
import type { Fingerprints, Snapshot } from "../protocol/entry.ts";
import { ABSENT, MODES, parseContentId } from "./content-id.ts";
import { MAX_HASHED_BYTES } from "./fingerprint.ts";
import { statsOf } from "./stats.ts";
import { trackedAmong } from "./tree.ts";

/** An untracked file above this is an output, not work. */
const MAX_UNTRACKED_BYTES = 2 ** 20;
const MAX_UNTRACKED_TOTAL = 32 * 2 ** 20;

export interface Restoration {
  restored: string[];
  /** Large outputs and nested repositories, of which there is no copy. */
  unsaved: string[];
  /** The folder that holds what the restored files replaced. */
  backup?: string;
}

/** Keeps uncommitted files, by their content IDs, where git neither pushes nor cleans them. */
export async function saveWork(
  project: Project,
  { files }: Pick<Snapshot, "files">,
): Promise<void> {
  const { root } = project;
  const unsaved = Object.entries(files).flatMap(([path, id]) => {
    const copy = savedPath(project, id);
    const size = statsOf(root, path)?.size;
    return copy && size !== undefined && size <= MAX_HASHED_BYTES && !existsSync(copy)
      ? { path, id, copy, size }
      : [];
  });

  let total = 0;
  const beyondLimits = new Set<string>();
  for (const { path, size } of unsaved.sort((a, b) => a.size - b.size)) {
    total += size;
    if (size > MAX_UNTRACKED_BYTES || total > MAX_UNTRACKED_TOTAL) beyondLimits.add(path);
  }
  const tracked = await trackedAmong(root, [...beyondLimits]);

  for (const { path, id, copy } of unsaved) {
    if (beyondLimits.has(path) && !tracked.has(path)) continue;
    const file = onDisk(root, path);
    const content = ifPresent(() =>
      isLink(id) ? readlinkSync(file, "buffer") : readFileSync(file),
    );
    if (content) writeAtomic(copy, content, sharesWithGroup() ? 0o660 : 0o600);
  }
}

/** Gives these files their recorded content again. What that replaces is kept. */
export async function restoreFiles(project: Project, files: Fingerprints): Promise<Restoration> {
  const result: Restoration = { restored: [], unsaved: [] };

  for (const [path, id] of Object.entries(files)) {
    const content = await recordedContent(project, path, id);
    if (!content && id !== ABSENT) {
      result.unsaved.push(path);
      continue;
    }

    if (statsOf(project.root, path)) {
      result.backup ??= backupFolder(project);
      moveAside(project.root, path, result.backup);
    }
    if (content) putFile(join(project.root, path), id, content);
    result.restored.push(path);
  }
  return result;
}

/** What a content ID stands for, from the saved copies or else from git. */
export async function recordedContent(
  project: Project,
  path: string,
  id: string,
): Promise<Buffer | undefined> {
  return savedContent(project, id) ?? committedContent(project.root, path, id);
}

export function savedContent(project: Project, id: string): Buffer | undefined {
  const copy = savedPath(project, id);
  return copy ? ifPresent(() => readFileSync(copy)) : undefined;
}

/** Makes a file or a link, with the mode that its content ID gives. Nothing may be in its place. */
export function putFile(file: string, id: string, content: Buffer): void {
  mkdirSync(onDisk(dirname(file), ""), { recursive: true });
  if (isLink(id)) {
    symlinkSync(content, onDisk(file, ""));
    return;
  }

  writeFileSync(onDisk(file, ""), content);
  if (id.startsWith(MODES.executable) || id.endsWith("+x")) chmodSync(onDisk(file, ""), 0o755);
}

/** The first release named its copies by SHA-256. */
function savedPath(project: Project, id: string): string | undefined {
  if (id.startsWith(`${MODES.submodule}:`)) return undefined;
  const name = parseContentId(id)?.objectId ?? /^(?:link:)?([0-9a-f]{64})/.exec(id)?.[1];
  return name && privatePath(project, "saved", name);
}

function isLink(id: string): boolean {
  return id.startsWith(`${MODES.link}:`) || id.startsWith("link:");
}

async function committedContent(
  root: string,
  path: string,
  id: string,
): Promise<Buffer | undefined> {
  const object = parseContentId(id);
  if (!object || object.mode === MODES.submodule) return undefined;

  const how = isLink(id) ? ["blob"] : ["--filters", `--path=${path}`];
  return gitBytes(root, ["cat-file", ...how, object.objectId]).catch(() => undefined);
}

function moveAside(root: string, path: string, backup: string): void {
  const file = onDisk(root, path);
  if (typeof file === "string")
    cpSync(file, join(backup, path), { recursive: true, verbatimSymlinks: true });
  // `cpSync` takes no name that is not UTF-8.
  else writeAtomic(join(backup, path), readFileSync(file));
  rmSync(file, { recursive: true });
}

function backupFolder(project: Project): string {
  const parent = privatePath(project, "replaced") ?? "";
  mkdirSync(parent, { recursive: true });

  const folder = mkdtempSync(join(parent, `${today()}-`));
  if (sharesWithGroup()) chmodSync(folder, 0o2770);
  return folder;
}

/** Users who share a checkout say so with their umask. */
function sharesWithGroup(): boolean {
  return (process.umask() & 0o020) === 0;
}
