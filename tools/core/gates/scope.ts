import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { resolve } from "node:path";
import { realPath, relativePath } from "../../platform/files.ts";
import { gitAnswer } from "../../platform/git.ts";
import { linkedWorktrees, type Project } from "../../platform/project.ts";
import { readMessage } from "../archive/read.ts";
import type { Entry, Scope, Snapshot } from "../protocol/entry.ts";
import { KIT_FILES } from "../protocol/layout.ts";
import { changedSince, fingerprints, takeSnapshot, worktreeAt } from "../snapshots/snapshot.ts";
import type { Context } from "./context.ts";
import { isPrompt, isResult, startsWork } from "./fold.ts";
import { matching, protectedGlobs, unclearedProtectedFiles } from "./protected.ts";

export interface Survey {
  snapshot: Snapshot;
  scope: Scope;
  /** The commit that the task's changes are measured from. */
  base: string | null;
}

/** Where a task starts from. Protected files are watched even if git ignores them, as it often does large inputs. */
export function startingPoint({ project, settings }: Context): Promise<Snapshot> {
  return takeSnapshot(project, protectedGlobs(settings));
}

/** The files that a task has changed so far: where its executor ran, or else in a worktree that it was sent to. */
export async function surveyWork(context: Context, history: Entry[]): Promise<Survey> {
  const first = history.find((entry) => isPrompt(entry) && entry.snapshot);
  const worked = history.findLast((entry) => isResult(entry) && entry.worktree)?.worktree;
  let found = await changesIn(worktreeAt(context.project, worked ?? first?.snapshot?.worktree), first);
  for (const named of worktreesNamed(context.project, history)) {
    if (found.paths.length > 0) break;
    const there = await changesIn(named, first);
    if (there.paths.length > 0) found = there;
  }
  const { root, snapshot, base, paths } = found;
  const moved = await unclearedProtectedFiles(context, root, paths, snapshot);
  const files = { ...(await fingerprints(root, paths)), ...moved };
  return { snapshot, base, scope: { worktree: snapshot.worktree, files, protected: Object.keys(moved) } };
}

async function changesIn(
  project: Project,
  first: Entry | undefined,
): Promise<Omit<Survey, "scope"> & { root: string; paths: string[] }> {
  const { root } = project;
  const snapshot = await takeSnapshot(project);
  const base = await baseOf(root, first, snapshot);
  return { root, snapshot, base: base.head, paths: await changedSince(root, base, snapshot) };
}

async function baseOf(root: string, first: Entry | undefined, now: Snapshot): Promise<Snapshot> {
  const start = first?.snapshot ?? now;
  if (start.worktree !== now.worktree) {
    const fork = start.head && now.head && (await gitAnswer(root, ["merge-base", start.head, now.head]));
    return { ...now, head: fork ?? null, files: {} };
  }
  if (first?.to === "executor") return start;
  // The orchestrator did the work itself, so all that is uncommitted counts, except the kit's own installation.
  const kit = await matching(KIT_FILES, Object.keys(start.files));
  return { ...start, files: Object.fromEntries(Object.entries(start.files).filter(([path]) => kit.includes(path))) };
}

/** A hook knows only the folder that an agent started in. The briefs and reports say where else it worked. */
function worktreesNamed(project: Project, history: Entry[]): Project[] {
  const linked = linkedWorktrees(project);
  const said = linked.length > 0 ? history.filter(startsWork).map((entry) => readMessage(project, entry)) : [];
  const words = new Set(
    said.flatMap((text) => text.split(/[\s"'`(),;:]+/).map((word) => word.replace(/^\.\/|[./]+$/g, ""))),
  );
  // Git records a worktree's real path, and people write /tmp/side for /private/tmp/side, or ~/side.
  const paths = [...words]
    .filter((word) => word.includes("/"))
    .map((word) => resolve(project.root, word.replace(/^~(?=\/)/, homedir)));
  const reached = new Set(paths.filter((path) => existsSync(path)).map(realPath));
  const isNamed = (path: string): boolean =>
    path.includes(" ") ? said.some((text) => text.includes(path)) : words.has(path);
  return linked
    .filter((root) => reached.has(root) || isNamed(root) || isNamed(relativePath(project.root, root)))
    .map((root) => ({ ...project, root }));
}
