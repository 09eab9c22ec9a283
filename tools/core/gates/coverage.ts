import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { isInside, realPath, relativePath } from "../../platform/files.ts";
import { gitAnswer } from "../../platform/git.ts";
import { findProject, type Project } from "../../platform/project.ts";
import { listSome } from "../../platform/text.ts";
import type { Fields, Scope } from "../protocol/entry.ts";
import { KIT } from "../protocol/layout.ts";
import { changedSince, differing, fingerprints, isWork, takeSnapshot, worktreeAt } from "../snapshots/snapshot.ts";
import type { Context } from "./context.ts";
import { matching, protectedGlobs } from "./protected.ts";

/** What a review covers: the files at its start and those that it `listed`, unless these or protected ones changed. */
export async function coverage(
  context: Context,
  { snapshot, scope, task }: Pick<Fields, "snapshot" | "scope" | "task">,
  listed: string[],
): Promise<Pick<Fields, "scope" | "flaw">> {
  if (!snapshot || !scope) return {};
  const project = worktreeAt(context.project, scope.worktree);
  const { root } = project;
  const extra = await filesNamed(project, listed).then((paths) => paths.filter((path) => !(path in scope.files)));
  const globs = protectedGlobs(context.settings);
  const touched =
    extra.length + globs.length > 0 ? await changedSince(root, snapshot, await takeSnapshot(project)) : [];
  const alsoMoved = [...extra.filter((path) => touched.includes(path)), ...(await matching(globs, touched))];
  const changed = [...new Set([...(await differing(root, scope.files)), ...alsoMoved])];
  const remedy = task ? ` If that was not meant, "${KIT} restore ${task}" brings back uncommitted work.` : "";
  return {
    scope: { ...scope, files: { ...scope.files, ...(await fingerprints(root, extra)) } },
    flaw: changed.length > 0 ? `${listSome(changed)} changed during the review.${remedy}` : undefined,
  };
}

/** The approved files that have changed. Work from a linked worktree is followed into the main one once it is merged. */
export async function staleFiles(project: Project, { worktree, files }: Scope): Promise<string[]> {
  const { root } = worktreeAt(project, worktree);
  const changed = await differing(root, files);
  const atHome = changed.length === 0 && root !== project.home ? await differing(project.home, files) : [];
  return atHome.length > 0 && (await isMerged(root, project.home, Object.keys(files))) ? atHome : changed;
}

async function isMerged(side: string, home: string, paths: string[]): Promise<boolean> {
  const { head, files: dirty } = await takeSnapshot(findProject(side));
  if (!head || paths.some((path) => path in dirty)) return false;
  return (await gitAnswer(home, ["merge-base", "--is-ancestor", head, "HEAD"])) !== undefined;
}

/** The files that a `Files:` line means. A folder stands for the files that git sees in it. */
async function filesNamed({ root }: Project, listed: string[]): Promise<string[]> {
  const paths = [...new Set(listed)]
    .map((path) => resolve(root, path))
    .flatMap((path) => (existsSync(path) ? [path, realPath(path)] : []))
    .filter((path) => isInside(root, path))
    .map((path) => relativePath(root, path));
  if (paths.length === 0) return [];
  const list = ["--literal-pathspecs", "ls-files", "-zco", "--exclude-standard", "--", ...paths];
  const inFolders = (await gitAnswer(root, list))?.split("\0") ?? [];
  return [...new Set([...paths, ...inFolders])].filter((path) => path && isWork(path));
}
