import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { gitAnswer, gitList } from "../../platform/git.ts";
import type { Project } from "../../platform/project.ts";
import type { Fingerprints, Scope, ScopePart } from "../protocol/entry.ts";
import { WORKSPACE } from "../protocol/layout.ts";
import { mergeBase, resolveCommit } from "../snapshots/commits.ts";
import { ABSENT, contentId } from "../snapshots/content-id.ts";
import { statsOf } from "../snapshots/fingerprint.ts";
import { pick, without } from "../snapshots/path-lists.ts";
import { differing, worktreeAt } from "../snapshots/snapshot.ts";
import { readStatus } from "../snapshots/status.ts";
import { narrowing, trackedAmong } from "../snapshots/tree.ts";
import { jobOutput } from "./job-output.ts";

const RAW = ["-r", "-z", "--raw", "--no-abbrev", "--no-renames"];

/** The approved files that have changed. Work from a linked worktree is followed into the main one once it is merged. */
export async function staleFiles(project: Project, scope: Scope): Promise<string[]> {
  const stale = await staleIn(project, scope);

  for (const part of scope.others ?? []) {
    const changed = await staleIn(project, part);
    // A merge of the approved work may have replaced this worktree's version.
    const approved = pick(scope.files, changed);
    const merged = without(Object.keys(approved), await differing(worktreeAt(project, part.worktree).root, approved));
    stale.push(...without(changed, merged));
  }
  return [...new Set(stale)];
}

async function staleIn(project: Project, part: ScopePart): Promise<string[]> {
  const place = worktreeAt(project, part.worktree);
  const differs = await differing(place.root, part.files);
  const changed = without(differs, await jobOutput(place, part, differs));

  if (!existsSync(join(resolve(project.home, part.worktree), ".git"))) {
    // Its scripts and outputs went with the worktree, and no merge could have brought them here.
    const isDisposable = (path: string): boolean =>
      path.startsWith(`${WORKSPACE}/`) || part.mayGrow?.[path] !== undefined;
    const gone = changed.filter((path) => isDisposable(path) && !statsOf(place.root, path));
    const tracked = await trackedAmong(place.root, gone);
    return without(changed, without(gone, [...tracked]));
  }
  return changed.length > 0 || place.root === project.home ? changed : staleAtHome(place, part.files);
}

async function staleAtHome(side: Project, files: Fingerprints): Promise<string[]> {
  const { root, home } = side;
  const atHome = await differing(home, files);
  if (atHome.length === 0) return [];

  const tracked = await trackedAmong(root, atHome);
  const mergeable = atHome.filter((path) => tracked.has(path) || files[path] === ABSENT || statsOf(home, path));
  return mergeable.length > 0 && (await isMerged(side, files)) ? mergeable : [];
}

/** A squash or a cherry-pick leaves no ancestry, but it brings the approved content into the main worktree's history. */
async function isMerged(side: Project, files: Fingerprints): Promise<boolean> {
  const { home } = side;
  const { head, changed, untracked } = await readStatus(side);
  const homeHead = await resolveCommit(home, "HEAD");
  if (!head || !homeHead) return false;

  const isAncestor = (await mergeBase(home, head, homeHead)) === head;
  const isCommitted = [...changed, ...untracked].every((path) => !Object.hasOwn(files, path));
  if (isAncestor && isCommitted) return true;

  const paths = ["--", ...narrowing(Object.keys(files))];
  const commits = (await gitAnswer(home, ["rev-list", homeHead, `^${head}`, "--"])) ?? "";
  const [inHistory, inIndex] = await Promise.all([
    gitList(home, ["--literal-pathspecs", "diff-tree", ...RAW, "--stdin", "--no-commit-id", "-m", ...paths], {
      input: commits && `${commits}\n`,
    }),
    gitList(home, ["--literal-pathspecs", "diff-index", ...RAW, "--cached", homeHead, ...paths]),
  ]);
  return bringsAny(inHistory, files) || bringsAny(inIndex, files);
}

/** The records come in pairs: `:mode mode object object status`, and the path. */
function bringsAny(records: string[], files: Fingerprints): boolean {
  return records.some((record, i) => {
    const [, mode, objectId] = (i % 2 === 0 && /^:\d+ (\d+) \w+ (\w+) /.exec(record)) || [];
    return mode && objectId && files[records[i + 1] ?? ""] === contentId(mode, objectId);
  });
}
