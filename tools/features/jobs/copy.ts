import {
  appendFileSync,
  chmodSync,
  constants,
  copyFileSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  type Stats,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { rm } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { UsageError } from "../../platform/errors.ts";
import {
  ifPresent,
  isInside,
  readText,
  realPath,
  relativePath,
  writeAtomic,
} from "../../platform/files.ts";
import { git, gitAnswer, gitList, onDisk } from "../../platform/git.ts";
import { findProject, type Project } from "../../platform/project.ts";
import { copyHarness } from "./harness.ts";
import { isReadableFile } from "./provenance/file-kinds.ts";

export interface CopyOptions {
  /** The commit to copy. By default it is the worktree as it stands. */
  revision?: string;
  /** Ignored inputs and environments that the copy shares with the worktree, absolute or from its top. */
  links?: string[];
}

export interface FrozenCopy {
  dir: string;
  /** The untracked files that were left out for their size, and the tracked ones that could not be read. */
  skipped: string[];
}

/** A larger untracked file is a job's output. */
const MAX_UNTRACKED_BYTES = 32 * 2 ** 20;
/** Below this, reading and writing a file takes half the time of asking the system to copy it. */
const SMALL_BYTES = 2 ** 16;
const SUBMODULE = /^160000 commit (\w+)\t(.*)$/s;

/**
 * Fills `dir` with a repository of its own: the history, the files that git does not ignore, submodules, and the
 * scripts in the workspace. Only the named links lead back to the original.
 */
export async function frozenCopy(
  project: Project,
  dir: string,
  options: CopyOptions = {},
): Promise<FrozenCopy> {
  mkdirSync(dir, { recursive: true });
  const copy = realpathSync(dir);

  try {
    const skipped = await copyRepository(project, copy, options.revision);
    copyHarness(project, copy);
    for (const path of options.links ?? []) await link(project.root, copy, path);
    return { dir: copy, skipped };
  } catch (error) {
    await removeCopy(copy);
    throw error;
  }
}

/** Removes each link, and never what it leads to. */
export function removeCopy(dir: string): Promise<void> {
  return rm(dir, { recursive: true, force: true, maxRetries: 2 });
}

async function copyRepository(project: Project, dir: string, revision?: string): Promise<string[]> {
  const { gitDir = "" } = project;
  await borrowHistory(project, dir);
  exclude(dir, readText(join(gitDir, "info/exclude")) ?? "");

  if (revision) return checkOut(project, dir, revision);
  await gitAnswer(dir, ["read-tree", "HEAD"]);
  return copyFiles(project, dir);
}

/** Like `git clone --shared`, which refuses a colleague's checkout even once it is listed under safe.directory. */
async function borrowHistory({ root, gitDir = "" }: Project, dir: string): Promise<void> {
  const format = await git(root, ["rev-parse", "--show-object-format"]);
  await git(root, ["init", "--quiet", `--object-format=${format}`, dir]);

  writeAtomic(join(dir, ".git/objects/info/alternates"), `${join(gitDir, "objects")}\n`);
  const shallow = readText(join(gitDir, "shallow"));
  if (shallow) writeAtomic(join(dir, ".git/shallow"), shallow);

  const refs = await git(root, [
    "for-each-ref",
    "--format=create %(refname) %(objectname)",
    "refs/heads",
    "refs/tags",
  ]);
  if (refs) await git(dir, ["update-ref", "--stdin"], { input: `${refs}\n` });

  const branch = await gitAnswer(root, ["symbolic-ref", "HEAD"]);
  if (branch) await git(dir, ["symbolic-ref", "HEAD", branch]);
  else await git(dir, ["update-ref", "--no-deref", "HEAD", await git(root, ["rev-parse", "HEAD"])]);
}

async function checkOut(
  { root, gitDir = "" }: Project,
  dir: string,
  revision: string,
): Promise<string[]> {
  const commit = await gitAnswer(root, [
    "rev-parse",
    "--verify",
    "--end-of-options",
    `${revision}^{commit}`,
  ]);
  if (!commit)
    throw new UsageError(`${root} has no commit ${revision}. Check the name, or fetch it.`);

  // The copy has no remote to fetch large files from, and the user's hooks are not meant for it.
  const settings = ["-c", `lfs.storage=${join(gitDir, "lfs")}`, "-c", "core.hooksPath=/dev/null"];
  await git(dir, [...settings, "checkout", "--quiet", "--force", "--detach", commit]);

  for (const row of await gitList(dir, ["ls-tree", "-rz", commit])) {
    const [, pinned, path = ""] = SUBMODULE.exec(row) ?? [];
    const submodule = pinned && nestedRepository(join(root, path));
    if (submodule) await copyRepository(submodule, join(dir, path), pinned);
  }
  return [];
}

async function copyFiles({ root, gitDir }: Project, dir: string): Promise<string[]> {
  const tracked = new Set(await gitList(root, ["ls-files", "-z"]));
  const untracked = await gitList(root, ["ls-files", "-zo", "--exclude-standard"]);
  const links = untracked.filter((path) =>
    lstatSync(onDisk(root, path), { throwIfNoEntry: false })?.isSymbolicLink(),
  );
  const isBelowLink = (path: string): boolean =>
    tracked.has(path) && links.some((link) => path.startsWith(`${link}/`));
  const skipped: string[] = [];

  for (const path of [...tracked, ...untracked]) {
    const stats = ifPresent(() => lstatSync(onDisk(root, path)));
    // Git still lists the files of a folder that has become a link, and writing one would follow the link.
    if (!stats || isBelowLink(path)) continue;

    if (stats.isDirectory()) {
      const target = resolve(dir, path);
      const nested = nestedRepository(resolve(root, path));
      // Clients put agents' worktrees inside the project.
      if (nested?.gitDir === gitDir) continue;
      mkdirSync(target, { recursive: true });
      if (nested)
        skipped.push(...(await copyRepository(nested, target)).map((file) => join(path, file)));
    } else if (!stats.isSymbolicLink() && !isReadableFile(onDisk(root, path))) {
      if (tracked.has(path)) skipped.push(path);
    } else if (stats.size > MAX_UNTRACKED_BYTES && !tracked.has(path)) {
      skipped.push(path);
    } else {
      copyEntry(root, dir, path, stats);
    }
  }
  return skipped;
}

/** By the bytes of its name, which need not be UTF-8. */
function copyEntry(root: string, dir: string, path: string, stats: Stats): void {
  const [source, target] = [onDisk(root, path), onDisk(dir, path)];
  mkdirSync(onDisk(dir, dirname(path)), { recursive: true });

  if (stats.isSymbolicLink()) {
    symlinkSync(readlinkSync(source, "buffer"), target);
  } else if (stats.size < SMALL_BYTES) {
    writeFileSync(target, readFileSync(source), { mode: stats.mode });
    chmodSync(target, stats.mode);
  } else {
    copyFileSync(source, target, constants.COPYFILE_FICLONE);
  }
}

function nestedRepository(folder: string): Project | undefined {
  const project = existsSync(join(folder, ".git")) ? findProject(folder) : undefined;
  return project?.root === realPath(folder) ? project : undefined;
}

async function link(root: string, dir: string, given: string): Promise<void> {
  const source = resolve(root, given);
  const path = relativePath(root, source);
  if (!existsSync(source))
    throw new UsageError(`--link ${given}: there is no such file or folder.`);
  if (path === "." || !isInside(root, source) || /^\.git(?:\/|$)/i.test(path))
    throw new UsageError(`--link ${given}: name a file or folder of the work, inside the project.`);

  // Below another link, the target is the user's own file.
  const target = join(dir, path);
  if (!isInside(dir, realPath(dirname(target)))) return;

  await removeCopy(target);
  mkdirSync(dirname(target), { recursive: true });
  symlinkSync(source, target, "junction");
  exclude(dir, `/${path}`);
}

function exclude(dir: string, patterns: string): void {
  mkdirSync(join(dir, ".git/info"), { recursive: true });
  appendFileSync(join(dir, ".git/info/exclude"), `\n${patterns}\n`);
}
