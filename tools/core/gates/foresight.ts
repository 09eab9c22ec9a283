import type { Context } from "./context.ts";
import { taskEntries } from "./ledger.ts";
import { measureWork } from "./scope.ts";
import { type Task, unclearedIn } from "./task.ts";
import { firstPrompt } from "./worktrees.ts";

/** The protected files that will send a task to the senior reviewer once the reviewer has given a verdict. */
export async function foreseenProtectedFiles(context: Context, task: Task): Promise<string[]> {
  const history = taskEntries(context.project, task);
  if (!firstPrompt(history)) return [];

  const { scope } = await measureWork(context, history);
  return unclearedIn(task, scope);
}
