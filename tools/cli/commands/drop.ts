import type { Command } from "commander";
import { defineClosing } from "../closing.ts";

export function define(command: Command): void {
  defineClosing(command, "drop", "The profile shows that the cache is not the bottleneck");
}
