import { cpSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import { loadLedger, taskEntries } from "../../core/gates/ledger.ts";
import { taskStart } from "../../core/gates/scope.ts";
import { firstPrompt } from "../../core/gates/worktrees.ts";
import type { Snapshot } from "../../core/protocol/entry.ts";
import { ABSENT } from "../../core/snapshots/content-id.ts";
import { putFile, recordedContent } from "../../core/snapshots/saved.ts";
import { differing, isWork } from "../../core/snapshots/snapshot.ts";
import { UsageError } from "../../platform/errors.ts";
import { gitAnswer } from "../../platform/git.ts";
import type { Project } from "../../platform/project.ts";
import { archiveProject } from "../jobs/scratch.ts";
import { staysInside } from "./tree.ts";

/** A commit, and the files that were uncommitted on top of it. */
export interface Baseline extends Snapshot {
  head: string;
}

/** The revision that the user named, or else the code as it was when the task began, or else `HEAD`. */
export async function findBaseline(
  project: Project,
  revision?: string,
  task?: string,
): Promise<Baseline> {
  const start = revision === undefined && task ? await startOf(project, task) : undefined;
  const wanted = revision ?? start?.head ?? "HEAD";

  const head = await gitAnswer(project.root, [
    "rev-parse",
    "--verify",
    "--end-of-options",
    `${wanted}^{commit}`,
  ]);
  if (!head && wanted === "HEAD")
    throw new UsageError(
      "There is no commit to be the baseline. Commit the old code first, or use --against.",
    );
  if (!head)
    throw new UsageError(
      `The baseline ${wanted} is not a commit here. Fetch it, or name another with --base.`,
    );

  const files = Object.entries(start?.files ?? {}).filter(([path]) => isWork(path));
  return { worktree: ".", head, files: Object.fromEntries(files) };
}

/**
 * Gives the baseline's copy the files that were uncommitted when the task began, so that earlier work earns this task
 * nothing. Returns those of which nothing was kept.
 */
export async function addUncommitted(
  project: Project,
  { files }: Baseline,
  copy: string,
): Promise<string[]> {
  const edited = new Set(await differing(project.root, files));
  const lost: string[] = [];

  for (const path of await differing(copy, files)) {
    if (!staysInside(copy, path)) continue;

    const [target, id] = [join(copy, path), files[path] ?? ABSENT];
    const content = await recordedContent(archiveProject(project), path, id);
    const isAtHand = id === ABSENT || content !== undefined || !edited.has(path);
    if (!isAtHand) {
      lost.push(path);
      continue;
    }

    rmSync(target, { recursive: true, force: true });
    if (content) putFile(target, id, content);
    else if (id !== ABSENT) copyFromWorktree(project, path, target);
  }
  return lost;
}

async function startOf(
  project: Project,
  task: string,
): Promise<Pick<Snapshot, "head" | "files"> | undefined> {
  const archive = archiveProject(project);
  const history = taskEntries(archive, loadLedger(archive).tasks.get(task));
  if (firstPrompt(history)) return taskStart(project, history);

  // No hook saw the task begin here. It may have begun with a run, a note or a teammate's record.
  const [first] = history;
  const lastCommit = ["rev-list", "-1", "--first-parent", `--before=${first?.time}`, "HEAD"];
  const head = first && (first.snapshot?.head ?? (await gitAnswer(project.root, lastCommit)));
  return head ? { head, files: {} } : undefined;
}

/** No copy is saved of a large file or of a submodule. A submodule's pointer would lead back into the original. */
function copyFromWorktree({ root }: Project, path: string, target: string): void {
  const filter = (source: string): boolean => basename(source) !== ".git";
  cpSync(join(root, path), target, { recursive: true, verbatimSymlinks: true, filter });
}
