import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { loadLedger, taskEntries } from "../../core/gates/ledger.ts";
import type { Snapshot } from "../../core/protocol/entry.ts";
import { ABSENT } from "../../core/snapshots/fingerprint.ts";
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
export async function findBaseline(project: Project, revision?: string, task?: string): Promise<Baseline> {
  const start = revision === undefined && task ? await startOf(project, task) : undefined;
  const wanted = revision ?? start?.head ?? "HEAD";

  const head = await gitAnswer(project.root, ["rev-parse", "--verify", "--end-of-options", `${wanted}^{commit}`]);
  if (!head && wanted === "HEAD")
    throw new UsageError("There is no commit to be the baseline. Commit the old code first, or use --against.");
  if (!head)
    throw new UsageError(`The baseline ${wanted} is not a commit here. Fetch it, or name another with --base.`);

  const files = Object.entries(start?.files ?? {}).filter(([path]) => isWork(path));
  return { worktree: ".", head, files: Object.fromEntries(files) };
}

/**
 * Gives the baseline's copy the files that were uncommitted when the task began, so that earlier work earns this task
 * nothing. Returns those of which nothing was kept.
 */
export async function addUncommitted(project: Project, { files }: Baseline, copy: string): Promise<string[]> {
  const edited = new Set(await differing(project.root, files));
  const lost: string[] = [];

  for (const path of await differing(copy, files)) {
    if (!staysInside(copy, path)) continue;
    if (edited.has(path) && files[path] !== ABSENT) {
      lost.push(path);
      continue;
    }

    const target = join(copy, path);
    rmSync(target, { recursive: true, force: true });
    if (files[path] !== ABSENT) cpSync(join(project.root, path), target, { recursive: true, verbatimSymlinks: true });
  }
  return lost;
}

async function startOf(project: Project, task: string): Promise<Snapshot | undefined> {
  const archive = archiveProject(project);
  const history = taskEntries(archive, loadLedger(archive).tasks.get(task));
  const first = history.find(({ snapshot }) => snapshot);
  return first?.snapshot && { ...first.snapshot, files: first.to === "executor" ? first.snapshot.files : {} };
}
