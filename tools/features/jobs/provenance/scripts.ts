import { readFileSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { WORKSPACE } from "../../../core/protocol/layout.ts";
import type { RunScript } from "../../../core/protocol/run.ts";
import { variableMasker } from "../../../core/records/redact.ts";
import { isInside, relativePath, sha256, writeAtomic } from "../../../platform/files.ts";
import type { Project } from "../../../platform/project.ts";
import { FILES } from "../runs/folder.ts";
import { fileDigest } from "./digest.ts";

/** The text of a small script is part of the run's entry. */
const MAX_TEXT_BYTES = 16 * 1024;
const MAX_TOTAL_TEXT_BYTES = 64 * 1024;
const MAX_COPY_BYTES = 2 ** 20;

/** Copies the scripts into the run's folder, and describes them for its entry. */
export function keepScripts(project: Project, files: Iterable<string>, dir: string): RunScript[] {
  const scripts: RunScript[] = [];
  const mask = variableMasker();
  let room = MAX_TOTAL_TEXT_BYTES;

  for (const file of files) {
    const { size, mode } = statSync(file);
    const bytes = size <= MAX_COPY_BYTES ? readFileSync(file) : undefined;
    const digest = bytes ? sha256(bytes) : fileDigest(project, file);
    const script: RunScript = { path: recordedPath(project, file), sha256: digest };
    if (mode & 0o100) script.executable = true;
    scripts.push(script);
    if (!bytes) continue;

    writeAtomic(keptScript(dir, script), bytes);
    const text = bytes.toString();
    if (size > Math.min(MAX_TEXT_BYTES, room) || !Buffer.from(text).equals(bytes)) continue;
    // The text may go into a committed record, which is written in a shell that may not know this one's secrets.
    if (mask(text) !== text) continue;

    script.text = text;
    room -= size;
  }
  return scripts;
}

/** Where a run's folder has its copy of a script. */
export function keptScript(dir: string, { path, sha256: digest }: RunScript): string {
  return join(dir, FILES.scripts, `${digest.slice(0, 8)}-${basename(path)}`);
}

/** From the top of the worktree, for its own files and those of the workspace that all worktrees share. */
export function recordedPath({ root, home }: Project, file: string): string {
  return isInside(root, file) || isInside(join(home, WORKSPACE), file)
    ? relativePath(root, file)
    : file;
}
