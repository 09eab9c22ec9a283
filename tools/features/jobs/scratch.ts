import { constants, cpSync, lstatSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { MAX_HASHED_BYTES } from "../../core/snapshots/fingerprint.ts";
import { isLinkedWorktree } from "../../core/snapshots/snapshot.ts";
import { ifPresent } from "../../platform/files.ts";
import { git, gitAnswer, gitList } from "../../platform/git.ts";
import type { Project } from "../../platform/project.ts";

/** A repository of its own with the worktree's history and present files. Nothing done in it reaches the original. */
export async function scratchCopy(project: Project): Promise<{ dir: string; skipped: string[] }> {
  const { root } = project;
  const dir = realpathSync(mkdtempSync(join(tmpdir(), "four-powers-scratch-")));
  try {
    const [tracked, others] = await Promise.all([
      gitList(root, ["ls-files", "-z"]),
      gitList(root, ["ls-files", "-zo", "--exclude-standard"]),
      cloneHistory(root, dir),
    ]);
    const size = (path: string): number | undefined => ifPresent(() => lstatSync(join(root, path)).size);
    const skipped = others.filter((path) => (size(path) ?? 0) > MAX_HASHED_BYTES);
    for (const path of [...tracked, ...others]) {
      if (size(path) === undefined || skipped.includes(path) || isLinkedWorktree(project, path)) continue;
      cpSync(join(root, path), join(dir, path), {
        recursive: true,
        verbatimSymlinks: true,
        mode: constants.COPYFILE_FICLONE,
        // A submodule's pointer would lead back into the original.
        filter: (source) => basename(source) !== ".git",
      });
    }
    return { dir, skipped };
  } catch (error) {
    rmSync(dir, { recursive: true, force: true });
    throw error;
  }
}

async function cloneHistory(root: string, dir: string): Promise<void> {
  await git(root, ["clone", "--quiet", "--shared", "--no-checkout", "--origin", "origin", ".", dir]);
  await git(dir, ["config", "--remove-section", "remote.origin"]);
  await gitAnswer(dir, ["read-tree", "HEAD"]);
}
