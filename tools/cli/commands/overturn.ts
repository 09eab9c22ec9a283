import type { Command } from "commander";
import { STATE_FILE } from "../../core/protocol/layout.ts";
import { dependants } from "../../features/state/dependants.ts";
import { findProject } from "../../platform/project.ts";
import { oneLine } from "../../platform/text.ts";
import { defineClosing } from "../closing.ts";

export function define(command: Command): void {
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
