import {
  cpSync,
  existsSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  readlinkSync,
  rmSync,
  symlinkSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { ifPresent, sha256, writeAtomic } from "../../platform/files.ts";
import { gitList } from "../../platform/git.ts";
import { type Project, privatePath } from "../../platform/project.ts";
import { today } from "../../platform/text.ts";
import type { Snapshot } from "../protocol/entry.ts";
import { ABSENT } from "./fingerprint.ts";
import { differing } from "./snapshot.ts";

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

/** Keeps the uncommitted files of a snapshot, by their digests, where git neither pushes nor cleans them. */
export async function saveWork(project: Project, { files }: Snapshot): Promise<void> {
  const { root } = project;
  const unsaved = Object.entries(files)
    .filter(([, digest]) => !existsSync(savedPath(project, digest) ?? root))
    .map(([path]) => ({ path, size: ifPresent(() => lstatSync(join(root, path)).size) ?? 0 }))
    .sort((a, b) => a.size - b.size);
  let total = 0;
  let tracked: Set<string> | undefined;
  for (const { path, size } of unsaved) {
    total += size;
    if (size > MAX_UNTRACKED_BYTES || total > MAX_UNTRACKED_TOTAL) {
      tracked ??= new Set(await gitList(root, ["ls-files", "-z"]));
      if (!tracked.has(path)) continue;
    }
    const file = join(root, path);
    const content = ifPresent(() => (files[path]?.startsWith("link:") ? readlinkSync(file) : readFileSync(file)));
    const copy = content !== undefined && savedPath(project, sha256(content));
    if (content !== undefined && copy) writeAtomic(copy, content, 0o600);
  }
}

/** Puts back each uncommitted file of a snapshot that has changed since. What it replaces is kept. */
export async function restoreWork(project: Project, { files }: Snapshot): Promise<Restoration> {
  const result: Restoration = { restored: [], unsaved: [] };
  for (const path of await differing(project.root, files)) {
    const digest = files[path] ?? ABSENT;
    const content = ifPresent(() => readFileSync(savedPath(project, digest) ?? ""));
    if (!content && digest !== ABSENT) {
      result.unsaved.push(path);
      continue;
    }
    const file = join(project.root, path);
    if (ifPresent(() => lstatSync(file))) {
      result.backup ??= backupFolder(project);
      cpSync(file, join(result.backup, path), { recursive: true, verbatimSymlinks: true });
      rmSync(file, { recursive: true });
    }
    if (content) put(file, digest, content);
    result.restored.push(path);
  }
  return result;
}

function savedPath(project: Project, digest: string): string | undefined {
  const hash = /^(?:link:)?([0-9a-f]{64})/.exec(digest)?.[1];
  return hash && privatePath(project, "saved", hash);
}

function backupFolder(project: Project): string {
  const parent = privatePath(project, "replaced") ?? "";
  mkdirSync(parent, { recursive: true });
  return mkdtempSync(join(parent, `${today()}-`));
}

function put(file: string, digest: string, content: Buffer): void {
  mkdirSync(dirname(file), { recursive: true });
  if (digest.startsWith("link:")) symlinkSync(content, file);
  else writeAtomic(file, content, digest.endsWith("+x") ? 0o755 : undefined);
}
