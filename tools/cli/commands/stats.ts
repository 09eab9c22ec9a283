import { type Command, InvalidArgumentError } from "commander";
import { loadReceipts } from "../../core/gates/receipts.ts";
import { KIT } from "../../core/protocol/layout.ts";
import { readHistories } from "../../core/records/histories.ts";
import { DAY_RULE, parseDay } from "../../features/report/calendar.ts";
import { type ReportFilter, select } from "../../features/report/selection.ts";
import { statisticsOf } from "../../features/report/statistics.ts";
import { terminalReport } from "../../features/report/terminal.ts";
import { unitsOf } from "../../features/report/units.ts";
import { findProject } from "../../platform/project.ts";
import { plural } from "../../platform/text.ts";
import { print, printJson, warn } from "../output.ts";
import { examples } from "../program.ts";

export function define(command: Command): void {
  examples(
    command,
    "four-powers stats --since 2026-03-01 --task CACHE",
    "four-powers stats --html report.html",
  )
    .option("--since <day>", "only tasks that began on this day or later", day)
    .option("--until <day>", "only tasks that began on this day or earlier", day)
    .option(
      "--session <name>",
      "only tasks with an entry in this session (any part of its name)",
      filled,
    )
    .option("--task <prefix>", "only tasks whose ID starts like this", (text) =>
      filled(text).trim().toUpperCase(),
    )
    .option("--html <file>", "write the figures and each task's story as one page", filled)
    .option("--json", "print the result as JSON")
    .action(async ({ html, json, ...filter }: ReportFilter & { html?: string; json?: boolean }) => {
      const project = findProject();
      if (html) {
        const { writePage } = await import("../../features/report/page/write.ts");
        const page = await writePage(project, filter, html);
        const holds = `${plural(page.tasks, "task")}, ${plural(page.entries, "entry", "entries")}`;
        if (json) printJson(page);
        else
          print(
            `Wrote ${html}: ${holds}, ${plural(page.secrets, "secret")} masked. It holds the full texts.`,
          );
        return warnOfDamage(page.problems);
      }
      const { entries, damage } = readHistories(project);
      const statistics = statisticsOf(select(unitsOf(entries), filter), loadReceipts(project));
      if (json) printJson({ filter, ...statistics, damage });
      else print(terminalReport(statistics, filter));
      warnOfDamage(damage.length);
    });
}

function warnOfDamage(count: number): void {
  if (count === 0) return;

  const damaged = plural(count, "damaged entry", "damaged entries");
  warn(`The archive has ${damaged}, so this report may be wrong. Run "${KIT} verify".`);
}

function day(text: string): string {
  const parsed = parseDay(text);
  if (!parsed) throw new InvalidArgumentError(DAY_RULE);
  return parsed;
}

/** An unset shell variable leaves an empty value, or the next option in its place. Neither may pass for a value. */
function filled(text: string): string {
  if (!text.trim()) throw new InvalidArgumentError("It is empty.");
  if (text.startsWith("--"))
    throw new InvalidArgumentError("That is another option. Put a value before it.");
  return text;
}
