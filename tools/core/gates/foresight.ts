import { readWorktree } from "../snapshots/snapshot.ts";
import type { Context } from "./context.ts";
import { taskEntries } from "./ledger.ts";
import { KIT_PATTERNS } from "./patterns.ts";
import { measureWork } from "./scope.ts";
import { type Task, unclearedIn } from "./task.ts";
import { firstPrompt } from "./worktrees.ts";

/** Git tries each pathspec on each file, so a few wide ones are quicker than many exact ones. */
const KIT_TOPS = KIT_PATTERNS.map((pattern) => `/${pattern.split("/")[1]}`);

const readers = new WeakMap<Context, typeof readWorktree>();

/** The protected files that will send a task to the senior reviewer once the reviewer has given a verdict. */
export async function foreseenProtectedFiles(context: Context, task: Task): Promise<string[]> {
  const history = taskEntries(context.project, task);
  if (!firstPrompt(history)) return [];

  const { scope } = await measureWork(context, history, { read: readerOf(context) });
  return unclearedIn(task, scope);
}

/** One command asks about several tasks, and reads the protected files of each worktree once. */
function readerOf(context: Context): typeof readWorktree {
  const readings = new Map<string, ReturnType<typeof readWorktree>>();
  const readOnce: typeof readWorktree = (project, watched = []) =>
    readings.getOrInsertComputed(project.root, () =>
      readWorktree(project, watched, [...watched, ...KIT_TOPS]),
    );

  return readers.getOrInsert(context, readOnce);
}
