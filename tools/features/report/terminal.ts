import { oneLine, plural } from "../../platform/text.ts";
import { comparisonText, diagnosis, signalBasis } from "./conclusions.ts";
import { describeFilter, type ReportFilter } from "./selection.ts";
import type { Statistics } from "./statistics.ts";
import * as say from "./wording.ts";

/** With the names of the rows, this many fit in 100 characters. */
const COLUMNS_A_TABLE = 3;

export function terminalReport(statistics: Statistics, filter: ReportFilter): string {
  const { overall, assignments, comparisons } = statistics;
  const options = describeFilter(filter);
  const outside = say.otherWork(statistics);
  if (overall.tasks === 0) {
    const none = options
      ? `No task fits ${options}.`
      : 'No tasks yet. One begins with a delegation that has a "Task:" line.';
    return [none, ...outside].join("\n");
  }

  const states = Object.entries(overall.states).flatMap(([state, count]) =>
    count > 0 ? `${count} ${state}` : [],
  );
  const compared = comparisons.flatMap((one) => [
    `${one.after} against ${one.before}:`,
    ...comparisonText(one, assignments).map((sentence) => `  ${oneLine(sentence)}`),
  ]);

  return [
    [
      `${plural(overall.tasks, "task")}, ${say.period(statistics)}${options && ` (${options})`}: ${states.join(", ")}.`,
    ],
    signals(statistics),
    assignments.map((assignment) => `${assignment.label}  ${oneLine(say.modelsText(assignment))}`),
    ...figureTables(statistics),
    [say.RATE_KEY, say.LAX],
    compared.length > 0 ? [...compared, say.SIMILAR_WORK] : [],
    [...(overall.usage.length > 0 ? table(say.usageTable(overall)) : []), ...outside],
  ]
    .flatMap((lines) => (lines.length > 0 ? lines.join("\n") : []))
    .join("\n\n");
}

function signals(statistics: Statistics): string[] {
  const { found, rest } = diagnosis(statistics);
  const lines = found.flatMap(({ where, signal }) => [
    `${signal.name} (${where}). Points at: ${signal.pointsAt}.`,
    `  ${signalBasis(signal)}.`,
  ]);
  return [...lines, rest];
}

function figureTables(statistics: Statistics): string[][] {
  const all = say.columnsOf(statistics);
  return Array.from({ length: Math.ceil(all.length / COLUMNS_A_TABLE) }, (_, i) =>
    table(say.figureTable(all.slice(i * COLUMNS_A_TABLE, (i + 1) * COLUMNS_A_TABLE))),
  );
}

function table(rows: say.TextTable): string[] {
  const cells = rows.map((row) => row.map((cell) => oneLine(String(cell))));
  const widths =
    cells[0]?.map((_, i) => Math.max(...cells.map((row) => row[i]?.length ?? 0))) ?? [];
  return cells.map((row) =>
    row
      .map((cell, i) => cell.padEnd(widths[i] ?? 0))
      .join("  ")
      .trimEnd(),
  );
}
