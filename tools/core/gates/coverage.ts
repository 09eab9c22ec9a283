import { relativePath } from "../../platform/files.ts";
import type { Project } from "../../platform/project.ts";
import { listSome, oneLine } from "../../platform/text.ts";
import type { Fields, Fingerprints, Scope, ScopePart, Snapshot } from "../protocol/entry.ts";
import { KIT } from "../protocol/layout.ts";
import { ABSENT } from "../snapshots/content-id.ts";
import { omit, pick, without } from "../snapshots/path-lists.ts";
import {
  changedSince,
  differing,
  fingerprints,
  idsAt,
  readWorktree,
  worktreeAt,
} from "../snapshots/snapshot.ts";
import { statsOf } from "../snapshots/stats.ts";
import type { Context } from "./context.ts";
import { jobOutput } from "./job-output.ts";
import { filesNamed } from "./named-files.ts";
import { gitignoreLines, matching } from "./patterns.ts";
import { coveredFiles, type Task } from "./task.ts";
import { approves } from "./verdicts.ts";

const COVERS_NOTHING =
  'It covers no file. Name the files that the verdict rests on in a "Files:" line, or write "Files: none" if it rests on none.';

/** The prompt that began a review. */
export type ReviewStart = Pick<Fields, "snapshot" | "scope" | "task"> & { time: string };

/** What a reviewer's `Files:` line says. */
export interface FileList {
  files: string[];
  filesNone?: boolean;
}

export interface Coverage extends Pick<Fields, "scope" | "flaw"> {
  /** The entries of the `Files:` line that stand for no file. */
  unbound: string[];
}

/** What a review covers: the files at its start and those that it names. It is flawed if any of them changed meanwhile. */
export async function coverage(
  context: Context,
  start: ReviewStart,
  listed: FileList,
): Promise<Coverage> {
  const { project } = context;
  const { snapshot, scope: begun, task } = start;
  if (!snapshot || !begun) return { unbound: [] };

  const named = await filesNamed(project, begun, listed.files);
  const { protected: uncleared, others = [], ...first } = begun;
  const parts: ScopePart[] = [first, ...others];
  const rootOf = (part: ScopePart): string => worktreeAt(project, part.worktree).root;
  for (const { root } of named.files) {
    if (!parts.some((part) => rootOf(part) === root))
      parts.push({ worktree: relativePath(project.home, root), files: {} });
  }

  const [own = first, ...rest] = await Promise.all(
    parts.map((part) => {
      const paths = named.files.flatMap(({ root, path }) => (root === rootOf(part) ? path : []));
      return finishPart(context, part, [...new Set(paths)], {
        ...start,
        snapshot: part === first ? snapshot : undefined,
      });
    }),
  );
  const scope: Scope = { ...own, protected: uncleared, ...(rest.length > 0 && { others: rest }) };
  if (listed.filesNone || listed.files.length > 0) scope.named = listed.files;

  const flaw = flawOf([own, ...rest], task);
  return { scope, flaw, unbound: named.unbound };
}

/** What a review's entry says of its files. The `problems` are for the reviewer, and void an approval if they stay. */
export function judgedFields(
  covered: Coverage | undefined,
  task: Task | undefined,
  review: Pick<Fields, "agent" | "verdict">,
): Pick<Fields, "scope" | "flaw"> & { problems: string[] } {
  const { scope, flaw, unbound = [] } = covered ?? {};
  if (!scope || !task || !approves(task, review)) return { scope, flaw, problems: [] };

  // The reviewer whose approval is upheld has already said that it rests on no file.
  const isUpheld = review.agent === "senior-reviewer" && task.approval !== undefined;
  const problems = problemsOf(scope, unbound, isUpheld || scope.named?.length === 0);
  return { scope, flaw: flaw ?? problems[0], problems };
}

function flawOf(parts: ScopePart[], task: string | undefined): string | undefined {
  const spoilt = parts.flatMap((part) => Object.keys(part.spoilt ?? {})).sort();
  if (spoilt.length === 0) return undefined;

  const mayBeOutput = parts.some(({ mayGrow = {} }) =>
    spoilt.some((path) => Object.hasOwn(mayGrow, path)),
  );
  const sentences = [
    `${oneLine(listSome(spoilt))} changed during the review.`,
    task && `If that was not meant, "${KIT} restore ${task}" undoes it.`,
    mayBeOutput && "Add a program's output to .gitignore.",
  ];
  return sentences.filter(Boolean).join(" ");
}

function problemsOf(scope: Scope, unbound: string[], filesNone: boolean): string[] {
  if (unbound.length > 0) {
    const entries = listSome(unbound.map((entry) => `"${oneLine(entry, 200)}"`));
    return [
      `In "Files:", ${entries} binds nothing. Give paths in the project, from its top folder. Name an ignored file by itself, and leave out the project's state and log, bulk data and your own scratch files.`,
    ];
  }
  return Object.keys(coveredFiles(scope)).length === 0 && !filesNone ? [COVERS_NOTHING] : [];
}

/** Adds the named files, takes out jobs' output, and notes what else has changed. */
async function finishPart(
  context: Context,
  part: ScopePart,
  named: string[],
  start: ReviewStart,
): Promise<ScopePart> {
  const project = worktreeAt(context.project, part.worktree);
  const mayGrow = omit(part.mayGrow ?? {}, named);
  const extra = await fingerprints(project.root, without(named, Object.keys(part.files)));

  const [changed, moved] = await Promise.all([
    differing(project.root, part.files),
    start.snapshot && changedProtectedFiles(context, project, start.snapshot),
  ]);
  const output = await jobOutput(project, { ...part, mayGrow }, changed);
  const spoilt: Fingerprints = {
    ...pick(part.files, without(changed, output)),
    ...(await changedNamedFiles(project, extra, start)),
    ...moved,
  };

  return {
    worktree: part.worktree,
    files: { ...omit(part.files, output), ...extra },
    mayGrow: unlessEmpty(omit(mayGrow, output)),
    spoilt: unlessEmpty(spoilt),
  };
}

/** A named file is first read when the review ends, so its earlier content comes from the snapshot and from git. */
async function changedNamedFiles(
  { root }: Project,
  now: Fingerprints,
  { snapshot, time }: ReviewStart,
): Promise<Fingerprints> {
  const began = Date.parse(time);
  const touched = Object.keys(now).filter((path) => (statsOf(root, path)?.ctimeMs ?? 0) > began);
  const before = await idsAt(root, snapshot ?? { worktree: ".", head: "HEAD", files: {} }, touched);

  const changed = touched.flatMap((path): [string, string][] => {
    const id = before[path] ?? ABSENT;
    if (id !== ABSENT) return id === now[path] ? [] : [[path, id]];

    // Git knows nothing of it. One that the reviewer made is bound as it is, and an older one has no copy to go back to.
    const { birthtimeMs = 0, mtimeMs = 0 } = statsOf(root, path) ?? {};
    return birthtimeMs <= began && mtimeMs > began ? [[path, "unknown"]] : [];
  });
  return Object.fromEntries(changed);
}

/** A tolerance that moves during a review spoils it, though it is not the task's file. */
async function changedProtectedFiles(
  { settings }: Context,
  project: Project,
  snapshot: Snapshot,
): Promise<Fingerprints> {
  if (settings.protected.length === 0) return {};

  const lines = gitignoreLines(settings.protected);
  const { snapshot: now } = await readWorktree(project, snapshot.watched && lines, lines);
  const changed = await matching(
    settings.protected,
    await changedSince(project.root, snapshot, now),
  );
  return idsAt(project.root, snapshot, changed);
}

function unlessEmpty<T extends object>(record: T): T | undefined {
  return Object.keys(record).length > 0 ? record : undefined;
}
