import { constants, cpSync, existsSync, lstatSync, mkdirSync, realpathSync, rmSync, symlinkSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { isLinkedWorktree } from "../../core/snapshots/snapshot.ts";
import { UsageError } from "../../platform/errors.ts";
import { ifPresent, isInside, relativePath } from "../../platform/files.ts";
import { git, gitAnswer, gitList } from "../../platform/git.ts";
import type { Project } from "../../platform/project.ts";

export interface CopyOptions {
  /** The commit to copy. By default it is the worktree as it stands. */
  revision?: string;
  /** Ignored inputs and environments that the copy shares with the worktree, absolute or from its top. */
  links?: string[];
}

export interface FrozenCopy {
  dir: string;
  /** The files that were left out for their size. */
  skipped: string[];
}

/** A larger untracked file is a job's output. */
const MAX_UNTRACKED_BYTES = 32 * 2 ** 20;

/** Fills `dir` with a repository of its own. Only a link leads from it back to the original. */
export async function frozenCopy(project: Project, dir: string, options: CopyOptions = {}): Promise<FrozenCopy> {
  const { root } = project;
  mkdirSync(dir, { recursive: true });

  try {
    await git(root, ["clone", "--quiet", "--shared", "--no-checkout", "--origin", "origin", ".", dir]);
    await git(dir, ["config", "--remove-section", "remote.origin"]);
    const skipped: string[] = [];
    if (options.revision) {
      const commit = await git(root, ["rev-parse", "--verify", `${options.revision}^{commit}`]);
      await git(dir, ["checkout", "--quiet", "--detach", commit]);
    } else {
      await gitAnswer(dir, ["read-tree", "HEAD"]);
      const tracked = await gitList(root, ["ls-files", "-z"]);
      const others = await gitList(root, ["ls-files", "-zo", "--exclude-standard"]);
      const size = (path: string): number | undefined => ifPresent(() => lstatSync(join(root, path)).size);
      skipped.push(...others.filter((path) => (size(path) ?? 0) > MAX_UNTRACKED_BYTES));
      for (const path of [...tracked, ...others]) {
        if (size(path) === undefined || skipped.includes(path) || isLinkedWorktree(project, path)) continue;
        cpSync(join(root, path), join(dir, path), {
          recursive: true,
          verbatimSymlinks: true,
          mode: constants.COPYFILE_FICLONE,
          filter: (source) => basename(source) !== ".git",
        });
      }
    }
    for (const path of options.links ?? []) link(root, dir, path);
    return { dir: realpathSync(dir), skipped };
  } catch (error) {
    removeCopy(dir);
    throw error;
  }
}

/** Removes a link, and never what it leads to. */
export function removeCopy(dir: string): void {
  rmSync(dir, { recursive: true, force: true });
}

function link(root: string, dir: string, given: string): void {
  const source = resolve(root, given);
  if (!existsSync(source)) throw new UsageError(`--link ${given}: there is no such file or folder.`);
  if (source === root || !isInside(root, source)) throw new UsageError(`--link ${given} is not inside the project.`);
  const target = join(dir, relativePath(root, source));
  removeCopy(target);
  mkdirSync(dirname(target), { recursive: true });
  symlinkSync(source, target, "junction");
}
