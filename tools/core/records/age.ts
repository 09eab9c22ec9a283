import type { Project } from "../../platform/project.ts";
import { coveredFiles, type Task, type Tasks } from "../gates/task.ts";
import type { TaskView } from "../gates/view.ts";
import type { Fingerprints } from "../protocol/entry.ts";
import { parseContentId } from "../snapshots/content-id.ts";
import { differing, fingerprints, isWork, worktreeAt } from "../snapshots/snapshot.ts";

/** Adds `changedSince` to each accepted task of which a covered file has changed. */
export async function withAge(project: Project, tasks: Tasks, views: TaskView[]): Promise<TaskView[]> {
  const accepted = views.flatMap(({ id, state }) => (state === "accepted" ? (tasks.get(id) ?? []) : []));
  const changed = await changedSinceAcceptance(project, accepted);
  return views.map((view) => (changed.has(view.id) ? { ...view, changedSince: changed.get(view.id) } : view));
}

/** The covered files that no longer have the accepted content, for each of these tasks that has any. */
export async function changedSinceAcceptance(project: Project, tasks: Task[]): Promise<Map<string, string[]>> {
  const changed = new Map<string, string[]>();
  const hasChanged = await comparer(project.root, tasks.map(acceptedFiles));

  for (const task of tasks) {
    const paths = Object.entries(acceptedFiles(task)).flatMap(([path, id]) => (hasChanged(path, id) ? path : []));
    if (paths.length > 0 && !(await waitsForMerge(project, task))) changed.set(task.id, paths);
  }
  return changed;
}

/** Scripts in the workspace are left out: they are in one clone only, and the record keeps their text. */
export function acceptedFiles({ approval }: Task): Fingerprints {
  const files = Object.entries(approval ? coveredFiles(approval) : {});
  return Object.fromEntries(files.filter(([path]) => isWork(path) && !path.startsWith("../")));
}

/** Work that was accepted in another worktree, and is still there as it was, has not aged. */
async function waitsForMerge(project: Project, task: Task): Promise<boolean> {
  const worktree = task.approval?.worktree ?? ".";
  const { root } = worktree === "." ? project : worktreeAt(project, worktree);
  if (root === project.root) return false;

  const { staleFiles } = await import("../gates/coverage.ts");
  return task.approval !== undefined && (await staleFiles(project, task.approval)).length === 0;
}

/** Asks git once for all tasks. IDs of other kinds, such as the first release's, are compared in as few rounds as can be. */
async function comparer(root: string, lists: Fingerprints[]): Promise<(path: string, id: string) => boolean> {
  const gitPaths = new Set<string>();
  const others = new Map<string, Set<string>>();
  for (const [path, id] of lists.flatMap(Object.entries<string>)) {
    if (parseContentId(id)) gitPaths.add(path);
    else others.set(path, (others.get(path) ?? new Set()).add(id));
  }

  const rounds: Fingerprints[] = [];
  for (const [path, ids] of others)
    for (const [i, id] of [...ids].entries()) rounds[i] = Object.assign(rounds[i] ?? {}, { [path]: id });

  const differs = new Set<string>();
  for (const round of rounds) for (const path of await differing(root, round)) differs.add(`${round[path]} ${path}`);

  const now = gitPaths.size > 0 ? await fingerprints(root, [...gitPaths]) : {};
  return (path, id) => (others.get(path)?.has(id) ? differs.has(`${id} ${path}`) : now[path] !== id);
}
