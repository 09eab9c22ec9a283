import {
  existsSync,
  lstatSync,
  mkdtempSync,
  readdirSync,
  realpathSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { isInside, listFolder } from "../../platform/files.ts";
import { gitAnswer } from "../../platform/git.ts";
import { readJson } from "../../platform/json.ts";
import { type Project, SCRATCH_PREFIX } from "../../platform/project.ts";
import { type FrozenCopy, frozenCopy, removeCopy } from "./copy.ts";
import { readEnding, unarchivedRuns } from "./runs/folder.ts";

/** What a scratch copy knows about where it came from. */
export interface ScratchOrigin {
  project: Project;
  /** The original's commit when the copy was made. */
  head?: string;
}

const ORIGIN_FILE = ".git/four-powers-origin.json";
const UNUSED_MS = 24 * 3600 * 1000;

/** A disposable copy of the worktree. Runs that are started in it are kept by the original. */
export async function scratchCopy(project: Project): Promise<FrozenCopy> {
  await removeOldCopies();

  const head = await gitAnswer(project.root, ["rev-parse", "--verify", "HEAD"]);
  const origin = scratchOrigin(project) ?? { project, head };
  const copy = await frozenCopy(project, mkdtempSync(join(tmpdir(), SCRATCH_PREFIX)));
  writeFileSync(join(copy.dir, ORIGIN_FILE), JSON.stringify(origin));
  return copy;
}

/** Undefined unless this is a scratch copy whose original is still there. */
export function scratchOrigin({ home }: Pick<Project, "home">): ScratchOrigin | undefined {
  const origin = readJson<ScratchOrigin>(join(home, ORIGIN_FILE));
  return origin && existsSync(origin.project.home) ? origin : undefined;
}

/** The project that keeps the runs and the archive for work that is done here. */
export function archiveProject(project: Project): Project {
  return scratchOrigin(project)?.project ?? project;
}

/** Removes this user's copies that have not been used for a day. */
async function removeOldCopies(): Promise<void> {
  const folder = realpathSync(tmpdir());
  const copies = listFolder(folder).filter((name) => name.startsWith(SCRATCH_PREFIX));

  for (const dir of copies.map((name) => join(folder, name))) {
    try {
      if (isAbandoned(dir)) await removeCopy(dir);
    } catch {
      // Another call is removing it, or a tool made it read-only. Neither is a reason to refuse a new copy.
    }
  }
}

function isAbandoned(dir: string): boolean {
  const stats = lstatSync(dir);
  const since = Date.now() - UNUSED_MS;
  const isOurs =
    stats.isDirectory() &&
    stats.uid === (process.getuid?.() ?? stats.uid) &&
    existsSync(join(dir, ".git"));
  if (!isOurs || stats.mtimeMs > since) return false;

  const origin = scratchOrigin({ home: dir });
  const runs = origin ? unarchivedRuns(origin.project) : [];
  if (runs.some((run) => isInside(dir, run.cwd) && !readEnding(run))) return false;

  const made = origin ? lstatSync(join(dir, ORIGIN_FILE)).mtimeMs : 0;
  return !hasChangeAfter(dir, Math.max(since, made));
}

function hasChangeAfter(folder: string, time: number): boolean {
  return readdirSync(folder, { withFileTypes: true }).some((child) => {
    const path = join(folder, child.name);
    if (!child.isDirectory()) return lstatSync(path).mtimeMs > time;
    return child.name !== ".git" && hasChangeAfter(path, time);
  });
}
