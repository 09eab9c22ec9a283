import type { Command } from "commander";
import { isPrompt, isResult } from "../../core/gates/fold.ts";
import { loadLedger, taskEntries } from "../../core/gates/ledger.ts";
import type { Entry } from "../../core/protocol/entry.ts";
import { isJudge } from "../../core/protocol/names.ts";
import { restoreWork } from "../../core/snapshots/saved.ts";
import { worktreeAt } from "../../core/snapshots/snapshot.ts";
import { UsageError } from "../../platform/errors.ts";
import { findRepository } from "../../platform/project.ts";
import { listSome, plural } from "../../platform/text.ts";
import { print } from "../output.ts";
import { examples, taskArgument } from "../program.ts";

export function define(command: Command): void {
  examples(command, "four-powers restore CACHE_T1")
    .argument("<task>", "the task's ID", taskArgument)
    .option(
      "--review <number>",
      "which of its reviews, counted from 1 (default: the last that saw files change, or else the last)",
    )
    .action(async (id: string, { review }: { review?: string }) => {
      const project = findRepository();
      const history = taskEntries(project, loadLedger(project).tasks.get(id));
      const starts = history.filter((entry) => isPrompt(entry) && isJudge(entry.to) && entry.snapshot);
      const { snapshot } = (review ? starts[Number(review) - 1] : (lastSpoilt(history, starts) ?? starts.at(-1))) ?? {};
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

/** A later review may have begun on the spoilt work. Only a new result makes the saved work out of date. */
function lastSpoilt(history: Entry[], starts: Entry[]): Entry | undefined {
  const last = history.findLast((entry) => isResult(entry) || (entry.type === "review" && entry.flaw));
  return starts.find(({ time }) => time === last?.began);
}
