import type { Command } from "commander";
import { uninstall } from "../../features/install/install.ts";
import { defineInstallation } from "../installation.ts";
import { examples } from "../program.ts";

export function define(command: Command): void {
  examples(command, "four-powers uninstall --dry-run", "four-powers uninstall --client codex");
  defineInstallation(
    command,
    uninstall,
    "remove only these clients: claude,codex,opencode,copilot",
  );
}
