import type { Command } from "commander";
import { conversationOfShell } from "../../core/archive/session.ts";
import { type Closing, closeTask } from "../../core/gates/close.ts";
import { sentence } from "../../core/gates/view.ts";
import { LOG_FILE, STATE_FILE } from "../../core/protocol/layout.ts";
import { dependants } from "../../features/state/dependants.ts";
import { findProject } from "../../platform/project.ts";
import { oneLine } from "../../platform/text.ts";
import { print, printJson } from "../output.ts";
import { examples, taskArgument } from "../program.ts";

export function defineAccept(command: Command): void {
  defineClosing(command, "accept", undefined, (id) => ({
    lines: [`Facts may cite [${id}]. Commit its receipt in ${LOG_FILE} with them.`],
  }));
}

export function defineWaive(command: Command): void {
  command.hook("preAction", () => {
    if (process.stdin.isTTY && process.stdout.isTTY && !conversationOfShell()) return;
    throw new Error("Only a person can waive a task. Ask the user to run this command in a terminal of their own.");
  });
  defineClosing(command, "waive", "The cold cache case does not occur in production");
}

export function defineDrop(command: Command): void {
  defineClosing(command, "drop", "The profile shows that the cache is not the bottleneck");
}

export function defineOverturn(command: Command): void {
  defineClosing(command, "overturn", "The gain vanishes on the production data", (id) => {
    const { facts, tasks } = dependants(findProject(), id);
    const lines = facts.map(({ line, text }) => `${STATE_FILE}:${line}: remove this fact: ${oneLine(text, 200)}`);
    if (tasks.length > 0) lines.push(`Check these later tasks, which cite it: ${tasks.join(", ")}`);
    return {
      lines: lines.length > 0 ? lines : ["No fact and no later task cites it."],
      fields: { facts, citedBy: tasks },
    };
  });
}

/** What a command adds to the result: lines for people, and fields for JSON. */
type Addition = (id: string) => { lines: string[]; fields?: object };

/** The wiring that accept, waive, drop and overturn share. `reason` is the example's, if the command needs one. */
function defineClosing(command: Command, how: Closing, reason: string | undefined, add?: Addition): void {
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
