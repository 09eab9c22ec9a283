import type { Command } from "commander";
import { loadLedger, taskEntries } from "../../core/gates/ledger.ts";
import { restoreTask } from "../../core/gates/restore.ts";
import { UsageError } from "../../platform/errors.ts";
import { findRepository } from "../../platform/project.ts";
import { listSome, oneLine } from "../../platform/text.ts";
import { print } from "../output.ts";
import { examples, taskArgument } from "../program.ts";

const NOTHING =
  'No file needed restoring. To undo later edits too, name a review, as in "--review 1".';

export function define(command: Command): void {
  examples(command, "four-powers restore CACHE_T1")
    .argument("<task>", "the task's ID", taskArgument)
    .option(
      "--review <number>",
      "return all the task's files to the start of this review, counted from 1 (default: undo only what changed during reviews)",
      reviewNumber,
    )
    .action(async (id: string, { review }: { review?: number }) => {
      const project = findRepository();
      const history = taskEntries(project, loadLedger(project).tasks.get(id));
      const results = await restoreTask(project, id, history, review);

      const restored = results.flatMap((result) => result.restored);
      const inUse = results.flatMap((result) => result.inUse);
      const unrelated = results.flatMap((result) => result.unrelated);
      const unsaved = results.flatMap((result) => result.unsaved);

      if (restored.length > 0) print(`Restored ${names(restored)}.`);
      else print(review ? "No file needed restoring." : NOTHING);
      for (const { backup } of results) if (backup) print(`What they replaced is in ${backup}.`);
      if (inUse.length > 0) print(`Left alone, since a job writes them: ${names(inUse)}.`);
      if (unrelated.length > 0) {
        print(
          `Left alone, since the task did not change them: ${names(unrelated)}. "--review" returns them too.`,
        );
      }
      if (unsaved.length > 0)
        print(`These have changed too, but no copy of them was kept: ${names(unsaved)}.`);
      process.exitCode = unsaved.length > 0 ? 1 : 0;
    });
}

function reviewNumber(text: string): number {
  if (!/^[1-9]\d*$/.test(text))
    throw new UsageError(`--review takes a whole number from 1, not "${oneLine(text, 40)}".`);
  return Number(text);
}

function names(paths: string[]): string {
  return oneLine(listSome(paths, 20));
}
