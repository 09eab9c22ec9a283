import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { relativePath, sha256 } from "../../platform/files.ts";
import { gitAnswer, gitList } from "../../platform/git.ts";
import { findProject, type Project } from "../../platform/project.ts";
import type { Fingerprints, Snapshot } from "../protocol/entry.ts";
import { NOTES, WORKSPACE } from "../protocol/layout.ts";
import { FOLDER, fileFingerprint } from "./fingerprint.ts";

/** How many fields stand before the path in each kind of record of `git status --porcelain=v2`. */
const FIELDS: Record<string, number> = { "1": 8, u: 10, "?": 1 };

/** The notes and the workspace change all the time and are never part of the work. */
export function isWork(path: string): boolean {
  return !path.startsWith(`${WORKSPACE}/`) && !path.startsWith(`${NOTES}/`);
}

/**
 * The commit of a worktree and a digest of each uncommitted file. It costs one `git status` and writes nothing. Files
 * that git ignores count only if one of the `watched` globs matches them.
 */
export async function takeSnapshot(project: Project, watched: string[] = []): Promise<Snapshot> {
  const { root, home, gitDir } = project;
  if (!gitDir) return { worktree: ".", head: null, files: {} };
  const status = [
    "--no-optional-locks",
    "status",
    "--porcelain=v2",
    "--branch",
    "--no-ahead-behind",
    "--no-renames",
    "-uall",
    "-z",
  ];
  const ignored = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--"];
  const [records, hidden] = await Promise.all([
    gitList(root, status),
    watched.length > 0 ? gitList(root, [...ignored, ...watched.map((glob) => `:(glob)${glob}`)]) : [],
  ]);
  const head = records.map((record) => /^# branch\.oid ([0-9a-f]+)$/.exec(record)?.[1]).find(Boolean) ?? null;
  const paths = [...records.flatMap(pathOf), ...hidden]
    .filter((path) => !path.startsWith(`${WORKSPACE}/`) && !isLinkedWorktree(project, path))
    .map((path) => path.replace(/\/$/, ""));
  return { worktree: relativePath(home, root), head, files: await fingerprints(root, paths) };
}

/** The worktree that an entry names. Once that is merged and removed, its work is looked for in the present one. */
export function worktreeAt(project: Project, worktree: string | undefined): Project {
  const root = worktree && resolve(project.home, worktree);
  return root && existsSync(join(root, ".git")) ? { ...project, root } : project;
}

export async function fingerprints(root: string, paths: string[]): Promise<Fingerprints> {
  const pairs: [string, string][] = [];
  for (const path of paths) {
    const digest = fileFingerprint(root, path);
    const nested = digest === FOLDER && existsSync(join(root, path, ".git"));
    pairs.push([path, nested ? await repositoryFingerprint(root, path) : digest]);
  }
  return Object.fromEntries(pairs);
}

/** The files that no longer have the content that was recorded. */
export async function differing(root: string, recorded: Fingerprints): Promise<string[]> {
  const now = await fingerprints(root, Object.keys(recorded));
  return Object.keys(recorded).filter((path) => now[path] !== recorded[path]);
}

/** The files that changed from `base` to `now`, committed or not. `now` is the present state of `root`. */
export async function changedSince(root: string, base: Snapshot, now: Snapshot): Promise<string[]> {
  const touched = [...Object.keys(now.files), ...(await committedBetween(root, base.head, now.head))];
  const fresh = touched.filter((path) => !Object.hasOwn(base.files, path));
  return [...new Set([...fresh, ...(await differing(root, base.files))])].filter(isWork).sort();
}

/** If there was no commit at first, or it is gone, every file counts: too many is the safe side. */
async function committedBetween(root: string, from: string | null, to: string | null): Promise<string[]> {
  if (!to || from === to) return [];
  const changed = from
    ? await gitAnswer(root, ["diff-tree", "-r", "-z", "--name-only", "--no-renames", from, to])
    : undefined;
  return changed?.split("\0").filter(Boolean) ?? gitList(root, ["ls-tree", "-r", "-z", "--name-only", to]);
}

function pathOf(record: string): string[] {
  const fields = FIELDS[record.charAt(0)];
  return fields ? [record.split(" ").slice(fields).join(" ")] : [];
}

/** Clients put agents' worktrees inside the project, where git lists each as one untracked folder. */
export function isLinkedWorktree({ root, gitDir }: Project, path: string): boolean {
  return path.endsWith("/") && findProject(join(root, path)).gitDir === gitDir;
}

/** A submodule or a nested clone is one file to git. Its own snapshot is its content. */
async function repositoryFingerprint(root: string, path: string): Promise<string> {
  const nested = findProject(join(root, path));
  if (nested.root === root) return FOLDER;
  const { head, files } = await takeSnapshot(nested);
  return `repository:${sha256(JSON.stringify([head, files]))}`;
}
