import { UsageError } from "../../platform/errors.ts";
import type { Project } from "../../platform/project.ts";
import { plural } from "../../platform/text.ts";
import type { Entry, Fingerprints, ScopePart } from "../protocol/entry.ts";
import { isJudge } from "../protocol/names.ts";
import { isNote, isSource } from "../snapshots/kinds.ts";
import { pick, without } from "../snapshots/path-lists.ts";
import { type Restoration, recordedContent, restoreFiles } from "../snapshots/saved.ts";
import { differing, worktreeAt } from "../snapshots/snapshot.ts";
import { trackedAmong } from "../snapshots/tree.ts";
import { isPrompt, isResult } from "./fold.ts";
import { hasOnlyGrown, writtenDuringRuns } from "./job-output.ts";

export interface TaskRestoration extends Restoration {
  /** Left alone, since a job writes them. */
  inUse: string[];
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
    throw new UsageError(`${id} has ${plural(starts.length, "review")} with saved work. Check the ID and the number.`);
  }

  const parts = number === undefined ? spoiltParts(history, starts) : partsOf(chosen);
  const wanted = new Map<string, Fingerprints>();
  // A later review may have begun on the spoilt work, so the earliest content wins.
  for (const { worktree, files } of parts) wanted.set(worktree, { ...files, ...wanted.get(worktree) });

  const results: TaskRestoration[] = [];
  for (const [worktree, files] of wanted) results.push(await restorePart(worktreeAt(project, worktree), files));
  return results;
}

/** A new result makes the saved work out of date. */
function spoiltParts(history: Entry[], starts: Entry[]): ScopePart[] {
  const reported = history.findLast(isResult)?.time ?? "";

  return starts
    .filter(({ time }) => time > reported)
    .flatMap((start) => {
      const review = history.find(({ type, began }) => type === "review" && began === start.time);
      const spoilt = partsOf(review).flatMap(({ worktree, spoilt: files }) => (files ? { worktree, files } : []));
      if (spoilt.length > 0) return spoilt;

      // Nothing says what changed under a reviewer that never replied, or in an archive of the first release.
      const isUnknown = review ? review.flaw?.includes("changed during") : start === starts.at(-1);
      return isUnknown ? partsOf(start) : [];
    });
}

function partsOf(entry: Entry | undefined): ScopePart[] {
  return entry?.scope ? [entry.scope, ...(entry.scope.others ?? [])] : [];
}

async function restorePart(project: Project, files: Fingerprints): Promise<TaskRestoration> {
  const changed = (await differing(project.root, files)).filter((path) => !isNote(path));
  const inUse = await writtenByJobs(project, pick(files, changed));
  return { ...(await restoreFiles(project, pick(files, without(changed, inUse)))), inUse };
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
