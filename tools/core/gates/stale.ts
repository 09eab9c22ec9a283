import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { Project } from "../../platform/project.ts";
import type { Scope, ScopePart } from "../protocol/entry.ts";
import { isKitWorkspace } from "../snapshots/kinds.ts";
import { pick, without } from "../snapshots/path-lists.ts";
import { differing, worktreeAt } from "../snapshots/snapshot.ts";
import { statsOf } from "../snapshots/stats.ts";
import { jobOutput } from "./job-output.ts";
import { changedAfterMerge, changedBySquash } from "./merged.ts";

/** The approved files that have changed. Work from a linked worktree is followed into the main one once it is merged. */
export async function staleFiles(
  project: Project,
  scope: Scope,
  reviewBegan = "",
): Promise<string[]> {
  const parts = [scope, ...(scope.others ?? [])];
  const stale: string[] = [];

  for (const part of parts) {
    const { root } = worktreeAt(project, part.worktree);
    let changed = await staleIn(project, part, reviewBegan);
    // A merge may have replaced this worktree's version with the one that was approved in another.
    for (const other of parts.filter((each) => each !== part)) {
      const approved = pick(other.files, changed);
      changed = without(changed, without(Object.keys(approved), await differing(root, approved)));
    }
    stale.push(...changed);
  }
  return [...new Set(stale)];
}

async function staleIn(project: Project, part: ScopePart, reviewBegan: string): Promise<string[]> {
  const place = worktreeAt(project, part.worktree);
  const differs = await differing(place.root, part.files);
  const changed = without(differs, await jobOutput(place, part, differs));

  const isRemoved =
    part.worktree !== "." && !existsSync(resolve(project.home, part.worktree, ".git"));
  // The scripts in its workspace went with it, and no merge could have brought them here.
  if (isRemoved)
    return changed.filter((path) => !isKitWorkspace(path) || statsOf(place.root, path));
  if (changed.length > 0) return changed;

  return [
    ...(await changedAfterMerge(place, part.files)),
    ...(await changedBySquash(place, part.files, reviewBegan)),
  ];
}
