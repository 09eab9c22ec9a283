import { basename } from "node:path";
import { UsageError } from "../../platform/errors.ts";
import type { Project } from "../../platform/project.ts";
import { plural } from "../../platform/text.ts";
import type { Entry, Fingerprints, ScopePart } from "../protocol/entry.ts";
import { isJudge } from "../protocol/names.ts";
import { coveredScripts } from "../protocol/run.ts";
import { ABSENT } from "../snapshots/content-id.ts";
import { isNote, isSource } from "../snapshots/kinds.ts";
import { pick, without } from "../snapshots/path-lists.ts";
import { type Restoration, recordedContent, restoreFiles } from "../snapshots/saved.ts";
import { differing, fingerprints, worktreeAt } from "../snapshots/snapshot.ts";
import { committedIds, trackedAmong } from "../snapshots/tree.ts";
import { assignsWork, isPrompt, isResult } from "./fold.ts";
import { hasOnlyGrown, writtenDuringRuns } from "./job-output.ts";
import { saidIn } from "./scope.ts";
import { coveredFiles } from "./task.ts";
import { firstPrompt } from "./worktrees.ts";

export interface TaskRestoration extends Restoration {
  /** Left alone, since a job writes them. */
  inUse: string[];
  /** Left alone, since they were edited and nothing ties them to the task. */
  unrelated: string[];
}

/**
 * Undoes what happened to a task's files during its reviews since the last result. Given the `number` of a review, it
 * instead returns all the files of that review to how they were when it began.
 */
export async function restoreTask(
  project: Project,
  id: string,
  history: Entry[],
  number?: number,
): Promise<TaskRestoration[]> {
  const starts = history.filter((entry) => isPrompt(entry) && isJudge(entry.to) && entry.scope);
  const chosen = starts.at(number === undefined ? -1 : number - 1);
  if (!chosen) {
    throw new UsageError(
      `${id} has ${plural(starts.length, "review")} with saved work. Check the ID and the number.`,
    );
  }

  const parts = number === undefined ? spoiltParts(history, starts) : partsOf(chosen);
  const wanted = new Map<string, Fingerprints>();
  // A later review may have begun on the spoilt work, so the earliest content wins.
  for (const { worktree, files } of parts)
    wanted.set(worktree, { ...files, ...wanted.get(worktree) });

  const results: TaskRestoration[] = [];
  const bystanders = number === undefined ? bystandersOf(project, history, chosen) : [];
  for (const [worktree, files] of wanted) {
    results.push(await restorePart(worktreeAt(project, worktree), files, bystanders));
  }
  return results;
}

/** A new result makes the saved work out of date. */
function spoiltParts(history: Entry[], starts: Entry[]): ScopePart[] {
  const reported = history.findLast(isResult)?.time ?? "";

  return starts
    .filter(({ time }) => time > reported)
    .flatMap((start) => {
      const review = history.find(({ type, began }) => type === "review" && began === start.time);
      const spoilt = partsOf(review).flatMap(({ worktree, spoilt: files }) =>
        files ? { worktree, files } : [],
      );
      if (spoilt.length > 0) return spoilt;

      // Nothing says what changed under a reviewer that never replied, or in an archive of the first release.
      const isUnknown = review ? review.flaw?.includes("changed during") : start === starts.at(-1);
      return isUnknown ? partsOf(start) : [];
    });
}

/**
 * The files that a review covers only because they were uncommitted when the task began, and that nobody has spoken of
 * since. If the task has no others, they are its work.
 */
function bystandersOf(project: Project, history: Entry[], start: Entry): string[] {
  const first = firstPrompt(history);
  if (!first?.snapshot || !assignsWork(first) || !start.scope) return [];

  const { files: initial } = first.snapshot;
  const covered = Object.entries(coveredFiles(start.scope));
  const untouched = covered.flatMap(([path, id]) => (initial[path] === id ? path : []));

  const named = history.flatMap((entry) => [
    ...(entry.scope?.named ?? []),
    ...coveredScripts(entry),
  ]);
  const words = [...saidIn(project, history), ...named].join("\n");
  const unspoken = without(untouched, start.scope.protected).filter(
    (path) => !words.includes(basename(path)),
  );
  return unspoken.length < covered.length ? unspoken : [];
}

function partsOf(entry: Entry | undefined): ScopePart[] {
  return entry?.scope ? [entry.scope, ...(entry.scope.others ?? [])] : [];
}

async function restorePart(
  project: Project,
  files: Fingerprints,
  bystanders: string[],
): Promise<TaskRestoration> {
  const changed = (await differing(project.root, files)).filter((path) => !isNote(path));
  const inUse = await writtenByJobs(project, pick(files, changed));
  const spoilt = without(changed, inUse);
  const unrelated = await holdingEdits(project, Object.keys(pick(pick(files, spoilt), bystanders)));
  return {
    ...(await restoreFiles(project, pick(files, without(spoilt, unrelated)))),
    inUse,
    unrelated,
  };
}

/** A file that is gone, or is back at its commit, has lost its uncommitted work, and holds none that could be lost. */
async function holdingEdits({ root }: Project, paths: string[]): Promise<string[]> {
  const [now, committed] = await Promise.all([
    fingerprints(root, paths),
    committedIds(root, "HEAD", paths),
  ]);
  return paths.filter((path) => now[path] !== ABSENT && now[path] !== committed[path]);
}

/** What a job has added to a file exists nowhere else, and a job that lives may rewrite an untracked file as well. */
async function writtenByJobs(project: Project, files: Fingerprints): Promise<string[]> {
  const { root } = project;
  const data = Object.keys(files).filter((path) => !isSource(path));

  const live = writtenDuringRuns(project, data, true);
  const written = without(live, [...(await trackedAmong(root, live))]);

  for (const path of without(writtenDuringRuns(project, data), written)) {
    const id = files[path] ?? "";
    const size = (await recordedContent(project, path, id))?.length ?? 0;
    if (await hasOnlyGrown(root, path, id, size)) written.push(path);
  }
  return written;
}
