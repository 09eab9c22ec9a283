import type { Command } from "commander";
import { INSTALLERS } from "../clients/registry.ts";
import { parseClients } from "../features/install/clients.ts";
import type { install } from "../features/install/install.ts";
import { findSite } from "../features/install/site.ts";
import { renderSummary, summarise } from "../features/install/summary.ts";
import { print, printJson } from "./output.ts";
import { collect } from "./program.ts";

interface InstallFlags {
  client?: string[];
  user?: boolean;
  dryRun?: boolean;
  json?: boolean;
}

/** `init` and `uninstall` take the same options, and report in the same way. */
export function defineInstallation(
  command: Command,
  work: typeof install,
  clientHelp: string,
): void {
  command
    .argument("[dir]", "a folder of the project (default: this one)")
    .option("--client <names>", clientHelp, collect)
    .option("--user", "the agents and skills for all of your projects, not one project")
    .option("--dry-run", "show what would change, and write nothing")
    .option("--json", "print the result as JSON")
    .action(async (dir: string | undefined, { client, user, dryRun, json }: InstallFlags) => {
      const site = findSite(INSTALLERS, dir, user);
      const result = await work(site, { clients: client && parseClients(client.join()), dryRun });
      const summary = await summarise(site, result, dryRun);
      if (json) printJson(summary);
      else print(renderSummary(site, summary));
    });
}
