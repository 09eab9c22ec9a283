import { gitAnswer, gitList } from "../../platform/git.ts";
import type { Project } from "../../platform/project.ts";
import type { Fingerprints, ScopePart } from "../protocol/entry.ts";
import { mergeBase, resolveCommit } from "../snapshots/commits.ts";
import { ABSENT, contentId } from "../snapshots/content-id.ts";
import { statsOf } from "../snapshots/fingerprint.ts";
import { omit, pick, without } from "../snapshots/path-lists.ts";
import { differing, fingerprints, worktreeAt } from "../snapshots/snapshot.ts";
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
  const mergeable = atHome.filter((path) => tracked.has(path) || files[path] === ABSENT || statsOf(home, path));
  return mergeable.length > 0 ? mergedAmong(side, pick(files, mergeable)) : [];
}

/** Work that was merged and then went on in the main worktree is reviewed there. */
export async function followMerges(project: Project, parts: ScopePart[]): Promise<ScopePart[]> {
  const moved: string[] = [];
  const remaining: ScopePart[] = [];
  for (const part of parts) {
    const paths = await changedAfterMerge(worktreeAt(project, part.worktree), part.files);
    moved.push(...paths);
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
  const [{ head, changed, untracked }, homeHead] = await Promise.all([readStatus(side), resolveCommit(home, "HEAD")]);
  if (!head || !homeHead) return [];

  const isAncestor = (await mergeBase(home, head, homeHead)) === head;
  const byAncestry = isAncestor ? without(Object.keys(files), [...changed, ...untracked]) : [];

  const commits = await gitAnswer(home, ["rev-list", homeHead, `^${head}`, "--"]);
  const input = commits ? `${commits}\n` : "";
  const paths = ["--", ...narrowing(Object.keys(files))];
  const diffs = await Promise.all([
    gitList(home, ["--literal-pathspecs", "diff-tree", ...RAW, "--stdin", "--no-commit-id", "-m", ...paths], { input }),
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
