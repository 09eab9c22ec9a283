import type { Command } from "commander";
import { checkRange } from "../../features/check/check-range.ts";
import { renderSummary } from "../../features/check/summary.ts";
import { findRepository } from "../../platform/project.ts";
import { print, printJson } from "../output.ts";
import { examples } from "../program.ts";

export function define(command: Command): void {
  examples(command, "four-powers check --base origin/main")
    .requiredOption("--base <rev>", "the branch or commit that HEAD is to be merged into")
    .option("--json", "print the result as JSON")
    .action(async ({ base, json }: { base: string; json?: boolean }) => {
      const report = await checkRange(findRepository().root, base);

      process.exitCode = report.ok ? 0 : 1;
      if (json) printJson(report);
      else print(renderSummary(report));
    });
}
