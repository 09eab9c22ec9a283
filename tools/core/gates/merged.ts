import { gitAnswer, gitList } from "../../platform/git.ts";
import type { Project } from "../../platform/project.ts";
import type { Fingerprints, ScopePart } from "../protocol/entry.ts";
import {
  committedBetween,
  committedChanges,
  mergeBase,
  resolveCommit,
} from "../snapshots/commits.ts";
import { ABSENT, contentId } from "../snapshots/content-id.ts";
import { omit, pick, without } from "../snapshots/path-lists.ts";
import { differing, fingerprints, worktreeAt } from "../snapshots/snapshot.ts";
import { statsOf } from "../snapshots/stats.ts";
import { readStatus } from "../snapshots/status.ts";
import { narrowing, trackedAmong } from "../snapshots/tree.ts";

const RAW = ["-r", "-z", "--raw", "--no-abbrev", "--no-renames"];

/** The files of a linked worktree that were merged into the main one with this content, and have changed there. */
export async function changedAfterMerge(side: Project, files: Fingerprints): Promise<string[]> {
  const { root, home } = side;
  const atHome = root === home ? [] : await differing(home, files);
  if (atHome.length === 0) return [];

  // No merge brings an ignored script or an untracked output.
  const tracked = await trackedAmong(root, atHome);
  const mergeable = atHome.filter(
    (path) => tracked.has(path) || files[path] === ABSENT || statsOf(home, path),
  );
  return mergeable.length > 0 ? mergedAmong(side, pick(files, mergeable)) : [];
}

/**
 * A squash that was edited before it was staged, or that met other changes in the file, leaves none of the content
 * behind. It shows only in that some merge has happened `since`, and that the main worktree has since changed the file.
 */
export async function changedBySquash(
  side: Project,
  files: Fingerprints,
  since: string,
): Promise<string[]> {
  const { root, home, gitDir = "" } = side;
  const isNewer = (top: string, path: string): boolean =>
    (statsOf(top, path)?.ctimeMs ?? 0) > Date.parse(since);
  if (root === home || !isNewer(gitDir, "ORIG_HEAD")) return [];

  const touched = Object.keys(files).filter((path) => isNewer(home, path));
  const suspects = await differing(home, pick(files, touched));
  if (suspects.length === 0) return [];

  const [here, atHome] = await Promise.all([readStatus(side), readStatus({ ...side, root: home })]);
  const fork = (await mergeBase(home, here.head, atHome.head)) ?? null;
  const mergeable = new Set(await committedBetween(root, fork, here.head));
  const { own } = await committedChanges(home, fork, atHome.head);
  const edited = new Set([...own, ...atHome.changed, ...atHome.untracked]);
  return suspects.filter((path) => mergeable.has(path) && edited.has(path));
}

/** Work that was merged and then went on in the main worktree is reviewed there. In doubt, it is reviewed in both. */
export async function followMerges(
  project: Project,
  parts: ScopePart[],
  since: string,
): Promise<ScopePart[]> {
  const moved: string[] = [];
  const remaining: ScopePart[] = [];
  for (const part of parts) {
    const side = worktreeAt(project, part.worktree);
    const paths = await changedAfterMerge(side, part.files);
    moved.push(...paths, ...(await changedBySquash(side, part.files, since)));
    remaining.push({ ...part, files: omit(part.files, paths) });
  }
  if (moved.length === 0) return parts;

  const main = remaining.find(({ worktree }) => worktree === ".");
  const files = { ...main?.files, ...(await fingerprints(project.home, moved)) };
  return [...remaining.filter((part) => part !== main), { ...main, worktree: ".", files }];
}

/** A squash or a cherry-pick leaves no ancestry, but it brings the same content into the history or the index. */
async function mergedAmong(side: Project, files: Fingerprints): Promise<string[]> {
  const { home } = side;
  const [{ head, changed, untracked }, homeHead] = await Promise.all([
    readStatus(side),
    resolveCommit(home, "HEAD"),
  ]);
  if (!head || !homeHead) return [];

  const isAncestor = (await mergeBase(home, head, homeHead)) === head;
  const byAncestry = isAncestor ? without(Object.keys(files), [...changed, ...untracked]) : [];

  const commits = await gitAnswer(home, ["rev-list", homeHead, `^${head}`, "--"]);
  const input = commits ? `${commits}\n` : "";
  const paths = ["--", ...narrowing(Object.keys(files))];
  const diffs = await Promise.all([
    gitList(
      home,
      ["--literal-pathspecs", "diff-tree", ...RAW, "--stdin", "--no-commit-id", "-m", ...paths],
      { input },
    ),
    gitList(home, ["--literal-pathspecs", "diff-index", ...RAW, "--cached", homeHead, ...paths]),
  ]);
  return [...new Set([...byAncestry, ...broughtIn(diffs.flat(), files)])];
}

/** The records come in pairs: `:mode mode object object status`, and the path. */
function broughtIn(records: string[], files: Fingerprints): string[] {
  return records.flatMap((path, i) => {
    if (i % 2 === 0) return [];

    const [, mode = "", , objectId = "", status] = (records[i - 1] ?? "").split(" ");
    return files[path] === (status === "D" ? ABSENT : contentId(mode, objectId)) ? path : [];
  });
}
