import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { isInside, relativePath } from "../platform/files.ts";
import { gitAnswer } from "../platform/git.ts";
import type { Project } from "../platform/project.ts";
import { listSome } from "../platform/text.ts";
import type { Entry, Fields, Fingerprints, Scope, Snapshot } from "../protocol/entry.ts";
import { KIT_FILES } from "../protocol/layout.ts";
import { changedSince, differing, fingerprints, isWork, takeSnapshot, worktreeAt } from "../snapshots/snapshot.ts";
import { isPrompt, isResult } from "./fold.ts";
import type { Desk } from "./record.ts";

export interface Survey {
  snapshot: Snapshot;
  scope: Scope;
  /** The commit that the task's changes are measured from. */
  base: string | null;
}

/** Where a task starts from. Protected files are watched even if git ignores them, as it often does large inputs. */
export function startingPoint({ project, settings }: Desk): Promise<Snapshot> {
  return takeSnapshot(project, settings.protected.flatMap(expandGlob));
}

/** The files that a task has changed so far, in the worktree of its latest result. */
export async function surveyWork(desk: Desk, history: Entry[]): Promise<Survey> {
  const first = history.find((entry) => isPrompt(entry) && entry.snapshot);
  const worked = history.findLast((entry) => isResult(entry) && entry.worktree)?.worktree;
  const project = worktreeAt(desk.project, worked ?? first?.snapshot?.worktree);
  const snapshot = await takeSnapshot(project);
  const base = await baseOf(project, first, snapshot);
  const files = await fingerprints(project.root, await changedSince(project.root, base, snapshot));
  const inherited = await abandonedGoalposts(desk, project);
  const isProtected = await matcher([...KIT_FILES, ...desk.settings.protected.flatMap(expandGlob)]);
  const moved = new Set([...Object.keys(files).filter(isProtected), ...Object.keys(inherited)]);
  const scope = { worktree: snapshot.worktree, files: { ...files, ...inherited }, protected: [...moved] };
  return { snapshot, scope, base: base.head };
}

/** What a finished review covers: the files at its start and those that it `listed`, if none has changed since. */
export async function coverage(
  from: Project,
  { snapshot, scope }: Pick<Fields, "snapshot" | "scope">,
  listed: string[],
): Promise<Pick<Fields, "scope" | "flaw">> {
  if (!snapshot || !scope) return {};
  const project = worktreeAt(from, scope.worktree);
  const { root } = project;
  const extra = await filesNamed(project, listed).then((paths) => paths.filter((path) => !(path in scope.files)));
  const touched = extra.length > 0 ? await changedSince(root, snapshot, await takeSnapshot(project)) : [];
  const changed = [...(await differing(root, scope.files)), ...extra.filter((path) => touched.includes(path))];
  return {
    scope: { ...scope, files: { ...scope.files, ...(await fingerprints(root, extra)) } },
    flaw: changed.length > 0 ? `${listSome(changed)} changed during the review.` : undefined,
  };
}

async function baseOf({ root }: Project, first: Entry | undefined, now: Snapshot): Promise<Snapshot> {
  const start = first?.snapshot ?? now;
  if (start.worktree !== now.worktree) {
    const fork = start.head && now.head && (await gitAnswer(root, ["merge-base", start.head, now.head]));
    return { ...now, head: fork ?? null, files: {} };
  }
  if (first?.to === "executor") return start;
  // The orchestrator did the work itself, so all that is uncommitted counts, except the kit's own installation.
  const isKit = await matcher(KIT_FILES);
  return { ...start, files: Object.fromEntries(Object.entries(start.files).filter(([path]) => isKit(path))) };
}

/** Protected files that a dropped task changed and no senior reviewer has seen. A new ID does not clear them. */
async function abandonedGoalposts(desk: Desk, { root }: Project): Promise<Fingerprints> {
  const tasks = [...desk.ledger().tasks.values()].filter(({ moved }) => moved);
  const left = tasks
    .flatMap(({ closed, moved = {} }) => (closed?.state === "dropped" ? Object.entries(moved) : []))
    .filter(([path, digest]) => !tasks.some(({ cleared }) => cleared[path] === digest));
  const now = await fingerprints(
    root,
    left.map(([path]) => path),
  );
  return Object.fromEntries(left.filter(([path, digest]) => now[path] === digest));
}

/** The files that a `Files:` line means. A folder stands for the files that git sees in it. */
async function filesNamed({ root }: Project, listed: string[]): Promise<string[]> {
  const paths = listed
    .map((path) => resolve(root, path))
    .filter((path) => isInside(root, path) && existsSync(path))
    .map((path) => relativePath(root, path));
  if (paths.length === 0) return [];
  const inFolders = await gitAnswer(root, [
    "--literal-pathspecs",
    "ls-files",
    "-zco",
    "--exclude-standard",
    "--",
    ...paths,
  ]);
  return [...new Set([...paths, ...(inFolders?.split("\0") ?? [])])].filter((path) => path && isWork(path));
}

/** As in .gitignore: a name without a slash matches at any depth, and a folder covers all that it holds. */
function expandGlob(written: string): string[] {
  const glob = written.replaceAll("\\", "/").replace(/\/+$/, "");
  const placed = glob.includes("/") ? glob.replace(/^\.?\//, "") : `**/${glob}`;
  return [placed, `${placed}/**`];
}

async function matcher(globs: string[]): Promise<(path: string) => boolean> {
  const { default: picomatch } = await import("picomatch");
  const matches = picomatch(globs, { dot: true, nocase: true });
  return (path) => matches(path);
}
