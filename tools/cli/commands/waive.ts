import type { Command } from "commander";
import { conversationOfShell } from "../../core/archive/session.ts";
import { defineClosing } from "../closing.ts";

export function define(command: Command): void {
  command.hook("preAction", () => {
    if (process.stdin.isTTY && process.stdout.isTTY && !conversationOfShell()) return;
    throw new Error("Only a person can waive a task. Ask the user to run this command in a terminal of their own.");
  });
  defineClosing(command, "waive", "The cold cache case does not occur in production");
}
