import type { Project } from "../../platform/project.ts";
import { type AcceptedFile, acceptedFiles, type Task, type Tasks } from "../gates/task.ts";
import type { TaskView } from "../gates/view.ts";
import type { Scope } from "../protocol/entry.ts";
import { isFirstReleaseDigest } from "../snapshots/content-id.ts";
import { NOT_IN_THIS_CLONE, presentIds } from "./present-ids.ts";

/** Adds `changedSince` to each accepted task of which a covered file has changed. */
export async function withAge(
  project: Project,
  tasks: Tasks,
  views: TaskView[],
): Promise<TaskView[]> {
  const accepted = views.flatMap(({ id, state }) =>
    state === "accepted" ? (tasks.get(id) ?? []) : [],
  );
  const changed = await changedSinceAcceptance(project, accepted);
  return views.map((view) =>
    changed.has(view.id) ? { ...view, changedSince: changed.get(view.id) } : view,
  );
}

/** The covered files that no longer have the accepted content, for each of these tasks that has any. */
export async function changedSinceAcceptance(
  project: Project,
  tasks: Task[],
): Promise<Map<string, string[]>> {
  const files = tasks.map(acceptedFiles);
  const hasChanged = await comparer(project, files.flat());

  const changed = new Map<string, string[]>();
  tasks.forEach(({ id }, i) => {
    const paths = (files[i] ?? []).filter(hasChanged).map((file) => file.path);
    if (paths.length > 0) changed.set(id, paths);
  });

  for (const { id, approval } of tasks) {
    const isFromElsewhere = approval && approval.worktree !== "." && changed.has(id);
    if (isFromElsewhere && (await waitsForMerge(project, approval))) changed.delete(id);
  }
  return changed;
}

/** Work that was accepted in another worktree, and is still there as it was, has not aged. */
async function waitsForMerge(project: Project, approval: Scope): Promise<boolean> {
  const { staleFiles } = await import("../gates/stale.ts");
  const { worktreeAt } = await import("../snapshots/snapshot.ts");

  const isElsewhere = worktreeAt(project, approval.worktree).root !== project.root;
  return isElsewhere && (await staleFiles(project, approval)).length === 0;
}

async function comparer(
  project: Project,
  files: AcceptedFile[],
): Promise<(file: AcceptedFile) => boolean> {
  const oldPaths: string[] = [];
  const gitPaths: string[] = [];
  for (const { path, id } of files) (isFirstReleaseDigest(id) ? oldPaths : gitPaths).push(path);

  const gitIds = await presentIds(project, "git", gitPaths);
  const oldIds = await presentIds(project, "first-release", oldPaths);

  return ({ path, id }) => {
    const present = (isFirstReleaseDigest(id) ? oldIds : gitIds).get(path)?.id;
    return present !== id && present !== NOT_IN_THIS_CLONE;
  };
}
