import type { Command } from "commander";
import { LOG_FILE } from "../../core/protocol/layout.ts";
import { defineClosing } from "../closing.ts";

export function define(command: Command): void {
  defineClosing(command, "accept", undefined, (id) => ({
    lines: [`Facts may cite [${id}]. Commit its receipt in ${LOG_FILE} with them.`],
  }));
}
