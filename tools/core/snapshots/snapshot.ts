import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { relativePath, sha256 } from "../../platform/files.ts";
import { gitList } from "../../platform/git.ts";
import { findProject, type Project } from "../../platform/project.ts";
import type { Fingerprints, Snapshot } from "../protocol/entry.ts";
import { type Bulk, splitBulk } from "./bulk.ts";
import { committedBetween } from "./commits.ts";
import { ABSENT, contentId, FOLDER, isFirstReleaseDigest, MODES } from "./content-id.ts";
import { fileIds, idOfStart, isReadable } from "./fingerprint.ts";
import { firstReleaseDigest } from "./first-release.ts";
import { isKitWorkspace, isWork } from "./kinds.ts";
import { pathspecsOnDisk } from "./pathspecs.ts";
import { statsOf } from "./stats.ts";
import { readStatus } from "./status.ts";
import { committedIds } from "./tree.ts";

export { isWork } from "./kinds.ts";
export { isLinkedWorktree } from "./status.ts";

/** The commit of a worktree and the content ID of each uncommitted file, bulk output aside. It writes nothing. */
export async function takeSnapshot(project: Project, watched: string[] = []): Promise<Snapshot> {
  return (await readWorktree(project, watched)).snapshot;
}

/**
 * A snapshot, and the bulk files that it leaves out. Ignored files count only if they match a `watched` pattern. With
 * `only` it is quicker, and is complete only for the files that those patterns match.
 */
export async function readWorktree(
  project: Project,
  watched: string[] = [],
  only: string[] = [],
): Promise<{ snapshot: Snapshot; bulk: Bulk }> {
  const { root, home, gitDir } = project;
  if (!gitDir) return { snapshot: { worktree: ".", head: null, files: {} }, bulk: new Map() };

  const [{ head, changed, untracked }, matches] = await Promise.all([
    readStatus(project, only),
    untrackedMatches(root, watched),
  ]);
  const { single, bulk } = splitBulk(untracked);
  const real = single.filter((path) => !isPlaceholder(root, path));
  const visible = new Set(matches.length > 0 ? untracked : []);
  const ignored = matches.filter((path) => !visible.has(path));

  const snapshot: Snapshot = { worktree: relativePath(home, root), head, files: {} };
  await addFiles(root, snapshot, changed, real);
  if (bulk.size > 0)
    snapshot.bulk = Object.fromEntries([...bulk].map(([kind, paths]) => [kind, paths.length]));
  if (ignored.length > 0) snapshot.watched = await fingerprints(root, ignored);
  return { snapshot, bulk };
}

/** The worktree that an entry names. Once that is merged and removed, its work is looked for in the present one. */
export function worktreeAt(project: Project, worktree: string | undefined): Project {
  const root = worktree && resolve(project.home, worktree);
  return root && existsSync(join(root, ".git")) ? { ...project, root } : project;
}

/** The present content ID of each path. */
export async function fingerprints(root: string, paths: string[]): Promise<Fingerprints> {
  const ids = await fileIds(root, paths);
  for (const [path, id] of Object.entries(ids)) {
    if (id === FOLDER) ids[path] = await folderId(join(root, path));
  }
  return ids;
}

/** The files that no longer have the content that was recorded. What is `known` of the present is not read again. */
export async function differing(
  root: string,
  recorded: Fingerprints,
  known: Fingerprints = {},
): Promise<string[]> {
  const entries = Object.entries(recorded);
  const unread = entries.filter(
    ([path, id]) => !isFirstReleaseDigest(id) && !Object.hasOwn(known, path),
  );
  const read = await fingerprints(
    root,
    unread.map(([path]) => path),
  );
  const now = { ...known, ...read };

  const changed: string[] = [];
  for (const [path, id] of entries) {
    const present = isFirstReleaseDigest(id) ? await firstReleaseDigest(root, path) : now[path];
    if (present !== id) changed.push(path);
  }
  return changed;
}

/** The files that changed from `base` to `now`, committed or not. `now` is the present state of `root`. */
export async function changedSince(root: string, base: Snapshot, now: Snapshot): Promise<string[]> {
  return changedAmong(root, base, now, await committedBetween(root, base.head, now.head));
}

/** The same, where only the `committed` files count among those that commits have changed. */
export async function changedAmong(
  root: string,
  base: Snapshot,
  now: Snapshot,
  committed: string[],
): Promise<string[]> {
  const recorded = { ...base.watched, ...base.files };
  const fresh = [...Object.keys(now.files), ...committed].filter(
    (path) => !Object.hasOwn(recorded, path),
  );
  const edited = await differing(root, recorded, { ...now.watched, ...now.files });
  return [...new Set([...fresh, ...edited])].filter(isWork).sort();
}

/** What these files held at the time of a snapshot. */
export async function idsAt(
  root: string,
  snapshot: Snapshot,
  paths: string[],
): Promise<Fingerprints> {
  const recorded = { ...snapshot.watched, ...snapshot.files };
  const clean = paths.filter((path) => !Object.hasOwn(recorded, path));
  const committed = await committedIds(root, snapshot.head, clean);
  return Object.fromEntries(
    paths.map((path) => [path, recorded[path] ?? committed[path] ?? ABSENT]),
  );
}

/** Reads files into a snapshot. An untracked file's ID and size are of one moment, even if a job is appending to it. */
export async function addFiles(
  root: string,
  snapshot: Snapshot,
  tracked: string[],
  untracked: string[],
): Promise<void> {
  const sizeOf = (path: string): number => statsOf(root, path)?.size ?? 0;
  const sizes = new Map(untracked.map((path) => [path, sizeOf(path)]));
  const files = await fingerprints(root, [...tracked, ...untracked]);

  for (const [path, size] of sizes) {
    const hasGrown = files[path]?.startsWith(MODES.file) && sizeOf(path) > size;
    if (hasGrown) files[path] = await idOfStart(root, path, size);
  }

  snapshot.files = { ...snapshot.files, ...files };
  if (sizes.size > 0) snapshot.untracked = { ...snapshot.untracked, ...Object.fromEntries(sizes) };
}

async function untrackedMatches(root: string, patterns: string[]): Promise<string[]> {
  const places = pathspecsOnDisk(root, patterns);
  if (!places) return [];

  const excludes = patterns.map((pattern) => `--exclude=${pattern}`);
  const listed = await gitList(root, [
    "ls-files",
    "-z",
    "--others",
    "--ignored",
    ...excludes,
    "--",
    ...places,
  ]);
  return listed.filter((path) => !path.endsWith("/") && !isKitWorkspace(path));
}

/** A sandbox hides files such as `.bashrc` behind devices, or behind empty files that nobody may write. */
function isPlaceholder(root: string, path: string): boolean {
  const stats = statsOf(root, path);
  if (!stats) return true;
  if (stats.isDirectory() || stats.isSymbolicLink()) return false;
  return (
    !stats.isFile() || !isReadable(root, path) || (stats.size === 0 && (stats.mode & 0o222) === 0)
  );
}

/** A submodule or a nested clone is one file to git: its commit. Uncommitted changes in it count too. */
async function folderId(folder: string): Promise<string> {
  if (!existsSync(join(folder, ".git"))) return FOLDER;

  const { head, files } = await takeSnapshot(findProject(folder));
  const id = contentId(MODES.submodule, head ?? "");
  const changes = Object.entries(files).sort();
  return changes.length === 0 ? id : `${id}+${sha256(JSON.stringify(changes))}`;
}
