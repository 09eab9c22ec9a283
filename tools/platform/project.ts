import { existsSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { UsageError } from "./errors.ts";
import { ifPresent, listFolder, readText, realPath } from "./files.ts";

export const PRIVATE = "four-powers";
/** How the folder of a disposable copy of the work is named. */
export const SCRATCH_PREFIX = "four-powers-scratch-";

export interface Project {
  /** The top of the worktree that the command runs in. */
  root: string;
  /** The top of the main worktree, which holds `workspace/` for all of them. */
  home: string;
  /** Git's common folder. Absent outside a repository. */
  gitDir?: string;
}

/**
 * Finds the project round a folder, or with none the running command's project. It reads git's own pointer files,
 * which saves every hook a process.
 */
export function findProject(from = commandFolder()): Project {
  const folders = ancestors(resolve(from));
  for (const folder of folders) {
    const own = ownGitDir(folder);
    if (!own) continue;
    const root = realPath(folder);
    const common = readText(join(own, "commondir"))?.trim();
    const gitDir = realPath(common ? resolve(own, common) : own);
    return { root, home: common ? mainWorktree(gitDir) : root, gitDir };
  }

  const marked = folders.find((folder) =>
    ["four-powers.json", "docs/notes"].some((mark) => existsSync(join(folder, mark))),
  );
  const root = marked ?? resolve(from);
  return { root, home: root };
}

export function findRepository(from = commandFolder()): Required<Project> {
  const { gitDir, ...project } = findProject(from);
  if (!gitDir)
    throw new UsageError(
      `${resolve(from)} is not in a git repository. Run "git init" in the project first.`,
    );
  return { ...project, gitDir };
}

/**
 * The project that holds the bundles, wherever they are run: a submodule or a reference checkout is never taken for it.
 * Of its worktrees, this gives the one round `cwd`. Bundles that no project holds serve the project round `cwd`.
 */
export function owningProject(cwd: string, bundles: string): Project {
  const here = findProject(cwd);
  const holder = findProject(bundles);
  const holds = ({ root }: Project): boolean =>
    realPath(join(root, "tools/session")) === realPath(bundles);
  if (holder.gitDir === here.gitDir || !holder.gitDir || !holds(holder) || holds(here)) return here;

  const outer = ancestors(here.root).map((folder) => findProject(folder));
  return outer.find(({ gitDir }) => gitDir === holder.gitDir) ?? holder;
}

/** A path in the kit's own folder under git's common folder, which `git clean` and `git push` both leave alone. */
export function privatePath({ gitDir }: Project, ...parts: string[]): string | undefined {
  return gitDir && join(gitDir, PRIVATE, ...parts);
}

/** The tops of the repository's linked worktrees. */
export function linkedWorktrees({ gitDir = "" }: Project): string[] {
  return listFolder(join(gitDir, "worktrees"))
    .map((name) => join(gitDir, "worktrees", name))
    .map((own) => resolve(own, readText(join(own, "gitdir"))?.trim() ?? "none"))
    .flatMap((marker) => (existsSync(marker) ? realPath(dirname(marker)) : []));
}

/** What is done in a disposable copy must not reach the original, so the copy is a project of its own. */
function commandFolder(): string {
  const cwd = process.cwd();
  const copy = ancestors(cwd).find(
    (folder) => basename(folder).startsWith(SCRATCH_PREFIX) && ownGitDir(folder),
  );
  return copy ?? owningProject(cwd, __dirname).root;
}

function ancestors(folder: string): string[] {
  return dirname(folder) === folder ? [folder] : [folder, ...ancestors(dirname(folder))];
}

function ownGitDir(folder: string): string | undefined {
  const marker = join(folder, ".git");
  const stats = ifPresent(() => statSync(marker));
  if (!stats) return undefined;

  const gitDir = stats.isFile()
    ? resolve(folder, readText(marker)?.replace("gitdir:", "").trim() ?? "")
    : marker;
  return existsSync(join(gitDir, "HEAD")) ? gitDir : undefined;
}

/** A submodule's configuration names its worktree. A bare repository has none, so it holds the workspace itself. */
function mainWorktree(gitDir: string): string {
  if (basename(gitDir) === ".git") return dirname(gitDir);
  return resolve(
    gitDir,
    /^\s*worktree = (.+)$/m.exec(readText(join(gitDir, "config")) ?? "")?.[1] ?? ".",
  );
}
