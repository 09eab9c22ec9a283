import { totalTokens } from "../../core/protocol/entry.ts";
import { ROLES, VERDICTS } from "../../core/protocol/names.ts";
import { duration, plural } from "../../platform/text.ts";
import { localDay } from "./calendar.ts";
import type { Figures } from "./figures.ts";
import { sum } from "./lists.ts";
import type { Rate } from "./rates.ts";
import type { Assignment, Statistics } from "./statistics.ts";
import type { RoleUsage } from "./usage.ts";

export const ALL = "All";
export const NOTHING = "-";
export const RATE_KEY = "A rate is count/base = share (95% interval).";
export const LAX = "A lax reviewer also lowers rework, so read it beside the later overturns.";
export const SIMILAR_WORK =
  "A comparison holds only on similar work, and newer results have had less time to be overturned.";

const FIGURE_ROWS: [string, (figures: Figures) => string | number][] = [
  ["Tasks", (f) => f.tasks],
  ["Reviewed", (f) => f.reviewed],
  ["Unfinished", (f) => f.states.unfinished],
  ["Changed model midway", (f) => f.switched],
  ["Reworked", (f) => rateText(f.reworked)],
  ["Accepted, later overturned", (f) => rateText(f.overturned)],
  ["Three rounds of rework", (f) => rateText(f.reachedR3)],
  ["Escalated", (f) => rateText(f.escalated)],
  ["Waived", (f) => rateText(f.waived)],
  ["Rework rounds", (f) => f.reworkRounds],
  ["Evidence rounds", (f) => f.evidenceRounds],
  ...VERDICTS["senior-reviewer"].map((word): (typeof FIGURE_ROWS)[number] => [
    `Senior: ${word}`,
    (f) => ruled(f, word),
  ]),
  [
    "Senior: no effect",
    (f) => sum(f.usage, ({ role, uncounted }) => role === "senior-reviewer" && uncounted),
  ],
  ["Tokens", (f) => amount(totalTokens(f.tokens))],
  ["Tokens per task, median", (f) => amount(f.medianTokens)],
  ...ROLES.map((role): (typeof FIGURE_ROWS)[number] => [
    `Mean for the ${roleName(role)}`,
    (f) => amount(f.tokensPerTask?.[role]),
  ]),
  ["Agents' time", (f) => span(f.workMs)],
  ["Start to close, median", (f) => span(f.medianElapsedMs)],
];

const USAGE_COLUMNS: [string, (usage: RoleUsage) => string | number][] = [
  ["Role", (u) => roleName(u.role)],
  ["Model", (u) => u.model],
  ["Replies", (u) => u.replies],
  ["Failed", (u) => u.failures],
  ["Input", (u) => amount(u.tokens.input)],
  ["Output", (u) => amount(u.tokens.output)],
  ["Cache read", (u) => amount(u.tokens.cacheRead)],
  ["Cache write", (u) => amount(u.tokens.cacheWrite)],
  ["Time", (u) => span(u.workMs)],
];

/** A head and its rows, for the terminal and the page alike. */
export type TextTable = (string | number)[][];
type Column = Figures & { label: string };

export function figureTable(columns: Column[]): TextTable {
  const rows = FIGURE_ROWS.map(([name, cell]) => [name, ...columns.map(cell)]);
  return [["Figure", ...columns.map(({ label }) => label)], ...rows];
}

export function usageTable({ usage }: Figures): TextTable {
  return [
    USAGE_COLUMNS.map(([name]) => name),
    ...usage.map((row) => USAGE_COLUMNS.map(([, cell]) => cell(row))),
  ];
}

/** An assignment without a reviewed task has no rates to show, and one alone says the same as the overall column. */
export function columnsOf({ overall, assignments }: Statistics): Column[] {
  const rated = assignments.filter(({ reviewed }) => reviewed > 0);
  return [{ ...overall, label: ALL }, ...(rated.length > 1 ? rated : [])];
}

export function period({ from, to }: Statistics): string {
  return [...new Set([from, to].flatMap((time) => (time ? localDay(time) : [])))].join(" to ");
}

export function modelsText({ models, tasks }: Assignment): string {
  const named = ROLES.flatMap((role) => (models[role] ? `${roleName(role)} ${models[role]}` : []));
  return `${[...named, ...(models.reviewer ? [] : ["no reviewer"])].join(", ")}: ${plural(tasks, "task")}`;
}

export function otherWork({ otherTokens }: Statistics): string[] {
  const count = totalTokens(otherTokens);
  return count > 0 ? [`Debates, panels and work outside tasks used ${amount(count)} tokens.`] : [];
}

export function roleName(role: string): string {
  return role === "senior-reviewer" ? "senior reviewer" : role;
}

export function rateText({ count, of, share, low, high }: Rate): string {
  return share === null
    ? NOTHING
    : `${count}/${of} = ${percent(share)}% (${percent(low)}-${percent(high)})`;
}

/** A count of tokens. Clients that report none leave a zero, which is not a measurement. */
export function amount(count: number | null | undefined): string {
  if (!count) return NOTHING;
  const rounded = Number(count.toPrecision(3));
  const power = Math.min(3, Math.max(0, Math.floor(Math.log10(rounded) / 3)));
  return `${rounded / 1000 ** power}${["", "k", "M", "G"][power]}`;
}

export function span(ms: number | null | undefined): string {
  return ms ? duration(ms) : NOTHING;
}

/** Never rounds to none or to all what is neither. */
export function percent(share: number): string {
  const whole = Math.round(share * 100);
  return whole === 0 && share > 0 ? "<1" : whole === 100 && share < 1 ? ">99" : String(whole);
}

function ruled(
  { seniorVerdicts, upheldApprovals }: Figures,
  word: keyof Figures["seniorVerdicts"],
): string {
  const aside =
    word === "UPHOLD REVIEWER" && upheldApprovals > 0
      ? ` (${plural(upheldApprovals, "approval")})`
      : "";
  return `${seniorVerdicts[word]}${aside}`;
}
