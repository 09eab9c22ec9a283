import type { Command } from "commander";
import { type Closing, closeTask } from "../core/gates/close.ts";
import { sentence } from "../core/gates/view.ts";
import { findProject } from "../platform/project.ts";
import { print, printJson } from "./output.ts";
import { examples, taskArgument } from "./program.ts";

/** What a command adds to the result: lines for people, and fields for JSON. */
export type Addition = (id: string) => { lines: string[]; fields?: object };

/** The wiring that accept, waive, drop and overturn share. `reason` is the example's, if the command needs one. */
export function defineClosing(command: Command, how: Closing, reason: string | undefined, add?: Addition): void {
  examples(command, `four-powers ${how} CACHE_T1${reason ? ` --reason "${reason}"` : ""}`);
  command.argument("<task>", "the task's ID", taskArgument);
  if (reason) command.requiredOption("--reason <text>", "why, for the record");
  command
    .option("--json", "print the result as JSON")
    .action(async (id: string, options: { reason?: string; json?: boolean }) => {
      const view = await closeTask(findProject(), how, id, options.reason);
      const { lines = [], fields } = add?.(id) ?? {};
      if (options.json) printJson({ ...view, ...fields });
      else print([sentence(view), ...lines].join("\n"));
    });
}
