import { relativePath } from "../../platform/files.ts";
import type { Project } from "../../platform/project.ts";
import type { Entry, Snapshot } from "../protocol/entry.ts";
import { BUNDLES } from "../protocol/layout.ts";
import { type Bulk, writtenSince } from "../snapshots/bulk.ts";
import {
  committedBetween,
  committedChanges,
  committedSince,
  mergeBase,
  resolveCommit,
} from "../snapshots/commits.ts";
import { isSource, isWork } from "../snapshots/kinds.ts";
import { without } from "../snapshots/path-lists.ts";
import { addFiles, changedAmong, type readWorktree } from "../snapshots/snapshot.ts";
import { statsOf } from "../snapshots/stats.ts";
import { assignsWork, isResult } from "./fold.ts";
import { jobOutput, mayBeOutput } from "./job-output.ts";
import { KIT_PATTERNS, matching } from "./patterns.ts";
import { changedByUpgrade } from "./upgrades.ts";
import { firstPrompt, wordsOf } from "./worktrees.ts";

/** A task that writes more bulk files than this has run a job. Only the sources among them are covered. */
const MAX_WRITTEN_BULK = 2000;
const MAX_WRITTEN_BULK_BYTES = 256 * 2 ** 20;
const MAX_RANGES = 5;
/** What the installer writes beside the kit's protected files. */
const INSTALLED_BESIDE = [
  `/${BUNDLES}/four-powers.*`,
  `/${BUNDLES}/vendor/`,
  "/.gitattributes",
  "/.*/.gitignore",
];

/** What is known of a task, for working out its files. */
export interface TaskTrail {
  history: Entry[];
  /** Its prompts and reports, the newest last. Reading them is put off until they are needed. */
  said: () => string[];
  /** The prompt of the review that is beginning. */
  request: string;
  /** The patterns of the protected files. */
  watched: string[];
  read: typeof readWorktree;
}

/** What a task has to do with the files of one worktree. */
export interface WorktreeChanges {
  project: Project;
  snapshot: Snapshot;
  /** The commit that the changes are measured from. */
  base: string | null;
  changed: string[];
  /** Uncommitted when the task began, and the same since. */
  builtOn: string[];
  /** Left out, since only a merge or a rebase changed them. */
  arrived: string[];
  /** Left out as jobs' output. */
  output: string[];
}

export async function changesIn(project: Project, trail: TaskTrail): Promise<WorktreeChanges> {
  const { root } = project;
  const first = firstPrompt(trail.history);
  const { snapshot: shared, bulk } = await trail.read(project, trail.watched);
  const snapshot = { ...shared };
  await addWrittenBulk(root, snapshot, bulk, trail);

  const base = await baseOf(root, first, snapshot);
  const committed = await commitsOfTask(project, base, snapshot, trail);
  const touched = await changedAmong(root, base, snapshot, committed.own);
  const upgraded = await changedByUpgrade(project, base, touched);
  const output = await grownSinceReport(project, base, touched, trail.history);
  const changed = without(touched, [...upgraded, ...output]);

  const wasUncommitted = (path: string): boolean => Object.hasOwn(base.files, path);
  const present = new Set([
    ...Object.keys(snapshot.files),
    ...committed.own,
    ...committed.arrived.filter(wasUncommitted),
  ]);
  const older = without([...present].filter(isWork), touched);
  const installed = await changedByUpgrade(project, { ...snapshot, files: {} }, older);
  const builtOn = without(older, [...installed, ...(await kitFilesAmong(older))]);

  return {
    project,
    snapshot,
    base: base.head,
    changed,
    builtOn,
    arrived: without(committed.arrived, changed),
    output,
  };
}

/** The state of a worktree that a task's changes are measured from. */
export async function baseOf(
  root: string,
  first: Entry | undefined,
  now: Snapshot,
): Promise<Snapshot> {
  const start = first?.snapshot ?? now;
  if (start.worktree !== now.worktree) {
    const head = (await mergeBase(root, start.head, now.head)) ?? null;
    return { worktree: now.worktree, head, files: {} };
  }

  if (first && assignsWork(first)) return start;

  // The orchestrator did the work itself, so all that is uncommitted counts, except the kit's own installation.
  const kit = new Set(await kitFilesAmong(Object.keys(start.files)));
  return {
    ...start,
    files: Object.fromEntries(Object.entries(start.files).filter(([path]) => kit.has(path))),
  };
}

/**
 * The files that a task's own commits have changed in a worktree. A result notes them, since once that work is merged
 * nothing tells it from a teammate's.
 */
export async function committedSoFar(
  project: Project,
  first: Entry,
  prompt: Entry,
): Promise<string[]> {
  const { root, home } = project;
  const head = (await resolveCommit(root, "HEAD")) ?? null;
  const now = { worktree: relativePath(home, root), head, files: {} };
  const base = await baseOf(root, first, now);

  const madeAfterStep = now.worktree === first.snapshot?.worktree ? prompt.reflog : 0;
  const { own } = await committedChanges(root, base.head, head, {
    madeAfterStep,
    home: homeOfLinked(project),
  });
  return own.filter(isWork);
}

async function commitsOfTask(
  project: Project,
  base: Snapshot,
  now: Snapshot,
  { history, request }: TaskTrail,
): Promise<{ own: string[]; arrived: string[] }> {
  const { root } = project;
  const first = firstPrompt(history);
  const branchedAfterStep = now.worktree === first?.snapshot?.worktree ? first.reflog : undefined;
  const origins = { branchedAfterStep, home: homeOfLinked(project) };
  const { own, arrived } = await committedChanges(root, base.head, now.head, origins);

  const reported = new Set(history.flatMap(({ committed = [] }) => committed));
  const merged = arrived.filter((path) => reported.has(path));
  const early = await committedBeforePrompt(root, base, history);
  return {
    own: [...own, ...merged, ...early, ...(await filesOfRanges(root, request, now.head))],
    arrived,
  };
}

/** An orchestrator that works by itself begins a task with a run, and may commit before it prompts anybody. */
async function committedBeforePrompt(
  root: string,
  base: Snapshot,
  history: Entry[],
): Promise<string[]> {
  const run = history.find(({ snapshot }) => snapshot);
  if (run?.type !== "run" || run.snapshot?.worktree !== base.worktree) return [];

  // An old commit that it ran on brings no history into the task.
  const { own } = await committedChanges(root, run.snapshot.head, base.head);
  const recent =
    own.length > 0 && base.head ? await committedSince(root, run.time, base.head) : new Set();
  return own.filter((path) => recent.has(path));
}

/** A review of "main..topic" is about those commits, if that is what the worktree has checked out. */
async function filesOfRanges(
  root: string,
  request: string,
  head: string | null,
): Promise<string[]> {
  const ranges = [...wordsOf([request])]
    .map((word) => word.split(/\.{2,3}/))
    .filter((ends) => ends.length === 2 && ends.every(Boolean));

  const files: string[] = [];
  for (const [from = "", to = ""] of ranges.slice(0, MAX_RANGES)) {
    const [start, end] = await Promise.all([resolveCommit(root, from), resolveCommit(root, to)]);
    const fork = start && end === head && (await mergeBase(root, start, head));
    if (fork) files.push(...(await committedBetween(root, fork, head)));
  }

  return files;
}

/** Moves the bulk files that were written during the task into the snapshot. */
async function addWrittenBulk(
  root: string,
  snapshot: Snapshot,
  bulk: Bulk,
  { history, said }: TaskTrail,
): Promise<void> {
  const began = firstPrompt(history)?.time;
  if (!began || bulk.size === 0) return;

  const written = writtenSince(root, bulk, began, wordsOf(said()));
  const bytes = written.reduce((sum, path) => sum + (statsOf(root, path)?.size ?? 0), 0);
  const isOutput = written.length > MAX_WRITTEN_BULK || bytes > MAX_WRITTEN_BULK_BYTES;
  await addFiles(root, snapshot, [], isOutput ? written.filter(isSource) : written);
}

/** Output that predates the task, and went on growing once its agents had reported. */
async function grownSinceReport(
  project: Project,
  base: Snapshot,
  touched: string[],
  history: Entry[],
): Promise<string[]> {
  const reported = Date.parse(history.findLast(isResult)?.time ?? "");
  const suspects = touched.filter(
    (path) =>
      mayBeOutput(path, base.files[path] ?? "") &&
      (statsOf(project.root, path)?.mtimeMs ?? 0) > reported,
  );
  return jobOutput(project, { files: base.files, mayGrow: base.untracked }, suspects);
}

function kitFilesAmong(paths: string[]): Promise<string[]> {
  return matching([...KIT_PATTERNS, ...INSTALLED_BESIDE], paths);
}

function homeOfLinked({ root, home }: Project): string | undefined {
  return root === home ? undefined : home;
}
