import { resolve } from "node:path";
import { relativePath } from "../../platform/files.ts";
import type { Project } from "../../platform/project.ts";
import { readMessage } from "../archive/read.ts";
import {
  type Entry,
  type Fields,
  FROM_RECORD,
  type Scope,
  type ScopePart,
  type Snapshot,
} from "../protocol/entry.ts";
import { WORKSPACE } from "../protocol/layout.ts";
import type { Judge } from "../protocol/names.ts";
import { coveredScripts } from "../protocol/run.ts";
import { reflogLength } from "../snapshots/commits.ts";
import { without } from "../snapshots/path-lists.ts";
import { saveWork } from "../snapshots/saved.ts";
import { fingerprints, readWorktree, takeSnapshot, worktreeAt } from "../snapshots/snapshot.ts";
import { statsOf } from "../snapshots/stats.ts";
import { withoutBrief } from "./brief.ts";
import { baseOf, changesIn, committedSoFar, type WorktreeChanges } from "./changes.ts";
import type { Context } from "./context.ts";
import { isPrompt, isResult } from "./fold.ts";
import { mayBeOutput } from "./job-output.ts";
import { followMerges } from "./merged.ts";
import { gitignoreLines } from "./patterns.ts";
import { unclearedProtectedFiles } from "./protected.ts";
import { candidateWorktrees, firstPrompt, locate } from "./worktrees.ts";

/** A task's files at one moment. */
export interface TaskWork {
  /** Of the worktree that most likely holds the work. */
  snapshot: Snapshot;
  scope: Scope;
  /** Why each file is in the scope, or was left out. That worktree comes first. */
  worktrees: WorktreeChanges[];
}

/** The review that the files are worked out for. */
export interface ReviewRequest {
  judge?: Judge;
  prompt?: string;
  /** Lets several tasks share one reading of each worktree. */
  read?: typeof readWorktree;
}

/** What a prompt that assigns work notes. Protected files are watched even if git ignores them, as it often does inputs. */
export async function startingPoint(
  context: Context,
  history: Entry[],
): Promise<Pick<Fields, "snapshot" | "reflog">> {
  const { project, settings } = context;
  const [snapshot, reflog] = await Promise.all([
    firstPrompt(history) ? undefined : takeSnapshot(project, gitignoreLines(settings.protected)),
    reflogLength(project.root),
  ]);
  return { snapshot, reflog };
}

/** Where a task began, as seen from the worktree that `project` is in. */
export async function taskStart(project: Project, history: Entry[]): Promise<Snapshot> {
  return baseOf(project.root, firstPrompt(history), await takeSnapshot(project));
}

/** The files that a task's own commits have changed, in any worktree. The history ends with the `report` in hand. */
export async function committedByTask(
  context: Context,
  history: Entry[],
  prompt: Entry,
  report: string,
): Promise<string[]> {
  const first = firstPrompt(history);
  if (!first) return [];

  const candidates = await candidateWorktrees(context, history, () => [
    ...saidIn(context.project, history),
    report,
  ]);
  const roots = new Set([context.project.root, ...candidates.map(({ root }) => root)]);
  const lists = await Promise.all(
    [...roots].map((root) => committedSoFar({ ...context.project, root }, first, prompt)),
  );
  return [...new Set(lists.flat())];
}

/** What an approval of the task would cover now. */
export async function measureWork(
  context: Context,
  history: Entry[],
  request: ReviewRequest = {},
): Promise<TaskWork> {
  const { project, settings } = context;
  const { judge, prompt = "", read = readWorktree } = request;
  const said = (): string[] => [...saidIn(project, history), prompt];
  const trail = {
    history,
    said,
    read,
    request: prompt,
    watched: gitignoreLines(settings.protected),
  };

  const candidates = await candidateWorktrees(context, history, said);
  const measured = await Promise.all(candidates.map((candidate) => changesIn(candidate, trail)));
  const main = likeliest(measured);
  const worktrees = [main, ...measured.filter((other) => other !== main)];
  const { root } = main.project;

  const uncleared = new Map<string, string[]>();
  for (const each of worktrees)
    uncleared.set(each.project.root, await unclearedProtectedFiles(context, each));
  const recorded = history.flatMap(
    ({ session, scope }) => (session === FROM_RECORD && scope?.protected) || [],
  );
  uncleared.set(root, [...(uncleared.get(root) ?? []), ...recorded]);

  const required = scriptsByWorktree(project, history);
  for (const [at, paths] of uncleared) required.set(at, [...(required.get(at) ?? []), ...paths]);
  required.get(root)?.push(...inheritedFiles(root, history, judge));

  const found = await Promise.all(
    [...required].map(([at, paths]) => scopePart({ ...project, root: at }, worktrees, paths)),
  );
  const parts = await followMerges(project, found, history.findLast(isResult)?.time ?? "");
  const own = parts.find(({ worktree }) => worktree === main.snapshot.worktree) ?? {
    worktree: ".",
    files: {},
  };
  const others = parts.filter((part) => part !== own && Object.keys(part.files).length > 0);
  const scope = {
    ...own,
    protected: [...new Set([...uncleared.values()].flat())],
    ...(others.length > 0 && { others }),
  };

  return { snapshot: main.snapshot, scope, worktrees };
}

/** Keeps copies of the covered files, for `restore`. */
export async function saveCoveredWork(project: Project, scope: Scope): Promise<void> {
  for (const part of [scope, ...(scope.others ?? [])])
    await saveWork(worktreeAt(project, part.worktree), part);
}

/** Nobody makes a worktree for nothing, so changes in a linked one outweigh those in the main one. */
function likeliest(measured: WorktreeChanges[]): WorktreeChanges {
  const active = measured.filter(({ changed }) => changed.length > 0);
  const linked = active.find(({ project }) => project.root !== project.home);
  return (linked ?? active[0] ?? measured[0]) as WorktreeChanges;
}

/** The `required` files are covered whatever happens to them. The others may yet turn out to be a job's output. */
async function scopePart(
  { root, home }: Project,
  worktrees: WorktreeChanges[],
  required: string[],
): Promise<ScopePart> {
  const {
    snapshot,
    changed = [],
    builtOn = [],
  } = worktrees.find(({ project }) => project.root === root) ?? {};
  const paths = [...new Set([...changed, ...builtOn, ...required])];
  const known = snapshot?.files ?? {};
  const read = await fingerprints(root, without(paths, Object.keys(known)));
  const ids = { ...known, ...read };
  const files = Object.fromEntries(paths.map((path) => [path, ids[path] ?? ""]));

  const optional = new Set(without(paths, required));
  const untracked = Object.entries(snapshot?.untracked ?? {});
  const growing = untracked.filter(
    ([path]) => optional.has(path) && mayBeOutput(path, files[path] ?? ""),
  );
  const mayGrow = growing.length > 0 ? Object.fromEntries(growing) : undefined;

  return { worktree: relativePath(home, root), files, mayGrow };
}

/** The scripts that the task's runs executed and that still exist, by the top of the worktree that holds them. */
function scriptsByWorktree(project: Project, history: Entry[]): Map<string, string[]> {
  const scripts = new Map<string, string[]>();
  for (const entry of history) {
    for (const script of coveredScripts(entry)) {
      const found = locate(project, resolve(project.home, entry.snapshot?.worktree ?? ".", script));
      if (!found || !statsOf(found.root, found.path)) continue;
      scripts.getOrInsert(found.root, []).push(found.path);
    }
  }

  return scripts;
}

/** The files of a teammate's earlier rounds, which are committed by now, and those of the review under dispute. */
function inheritedFiles(root: string, history: Entry[], judge: Judge | undefined): string[] {
  const disputed =
    judge === "senior-reviewer" &&
    history.findLast(({ type, verdict }) => type === "review" && verdict);
  const earlier = history.filter((entry) => entry.session === FROM_RECORD || entry === disputed);
  const paths = earlier.flatMap(({ scope }) =>
    without(Object.keys(scope?.files ?? {}), Object.keys(scope?.mayGrow ?? {})),
  );
  return paths.filter((path) => !path.startsWith(`${WORKSPACE}/`) || statsOf(root, path));
}

/** The prompts and reports of a task, less what the kit added to them. */
export function saidIn(project: Project, history: Entry[]): string[] {
  const spoken = history.filter(
    (entry) => entry.session !== FROM_RECORD && (isPrompt(entry) || isResult(entry)),
  );
  return spoken.map((entry) => withoutBrief(readMessage(project, entry)));
}
