import type { Command } from "commander";
import { isPrompt } from "../../gates/fold.ts";
import { loadLedger, taskEntries } from "../../gates/ledger.ts";
import { UsageError } from "../../platform/errors.ts";
import { findRepository } from "../../platform/project.ts";
import { listSome, plural } from "../../platform/text.ts";
import { isJudge } from "../../protocol/words.ts";
import { restoreWork } from "../../snapshots/saved.ts";
import { worktreeAt } from "../../snapshots/snapshot.ts";
import { print } from "../output.ts";
import { examples, taskArgument } from "../program.ts";

export function define(command: Command): void {
  examples(command, "four-powers restore CACHE_T1")
    .argument("<task>", "the task's ID", taskArgument)
    .option("--review <number>", "which of its reviews, counted from 1 (default: the last)")
    .action(async (id: string, { review }: { review?: string }) => {
      const project = findRepository();
      const history = taskEntries(project, loadLedger(project).tasks.get(id));
      const starts = history.flatMap((entry) => (isPrompt(entry) && isJudge(entry.to) && entry.snapshot) || []);
      const snapshot = starts[Number(review ?? starts.length) - 1];
      if (!snapshot)
        throw new UsageError(
          `${id} has ${plural(starts.length, "review")} with saved work. Check the ID and the number.`,
        );
      const { restored, unsaved, backup } = await restoreWork(worktreeAt(project, snapshot.worktree), snapshot);
      print(restored.length > 0 ? `Restored ${listSome(restored, 20)}.` : "No file needed restoring.");
      if (backup) print(`What they replaced is in ${backup}.`);
      if (unsaved.length > 0) print(`These have changed too, but were too large to keep: ${listSome(unsaved, 20)}.`);
      process.exitCode = unsaved.length > 0 ? 1 : 0;
    });
}
