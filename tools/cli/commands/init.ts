import type { Command } from "commander";
import { install } from "../../features/install/install.ts";
import { defineInstallation } from "../installation.ts";
import { examples } from "../program.ts";

export function define(command: Command): void {
  examples(
    command,
    "four-powers init ~/work/solver --dry-run",
    "four-powers init --client claude,codex",
  );
  defineInstallation(
    command,
    install,
    "clients to add: claude,codex,opencode,copilot (default: those in use here)",
  );
}
