import type { Receipts } from "../../core/gates/receipts.ts";
import { addTokens, NO_TOKENS, type Tokens } from "../../core/protocol/entry.ts";
import { ROLES, type Role } from "../../core/protocol/names.ts";
import { type Figures, figuresOf } from "./figures.ts";
import { UNKNOWN_MODEL } from "./history.ts";
import { groupBy } from "./lists.ts";
import type { TaskOutcome } from "./outcome.ts";
import { type Difference, difference } from "./rates.ts";
import type { ReportUnit } from "./units.ts";

/** The JSON of `stats`. */
export interface Statistics {
  /** The times of the first and the last entry. */
  from: string | null;
  to: string | null;
  overall: Figures;
  assignments: Assignment[];
  comparisons: ModelComparison[];
  /** Of debates, panels, other agents, and work that named no task. */
  otherTokens: Tokens;
}

export interface Assignment extends Figures {
  label: string;
  models: Record<Role, string | null>;
}

export interface ModelComparison {
  before: string;
  after: string;
  changed: Role[];
  /** Null with too few tasks. */
  reworked: Difference | null;
  overturned: Difference | null;
}

/** Pure: units, in the order in which they began, to every figure that the terminal, the JSON and the page show. */
export function statisticsOf(units: ReportUnit[], receipts: Receipts): Statistics {
  const outcomes = units.flatMap(({ task = "", outcome }): TaskOutcome | [] => {
    // A teammate's overturn reaches this clone only as a receipt.
    const withdrawn = (outcome?.accepted || outcome?.waived) && receipts.get(task) === "overturned";
    return withdrawn ? { ...outcome, state: "overturned" } : (outcome ?? []);
  });
  // The senior reviewer shows only in tasks that went badly. As part of the key, it would sort tasks by their result.
  const groups = groupBy(outcomes, ({ executor, reviewer }) => `${executor}\n${reviewer}`);
  const ordered = [...groups.values()].sort(
    ([a], [b]) => Number(!a.reviewer) - Number(!b.reviewer),
  );
  const assignments = ordered.map(assignmentOf);

  return {
    from: units[0]?.began ?? null,
    to: units.reduce(
      (last, { ended }) => (last && last > ended ? last : ended),
      null as string | null,
    ),
    overall: figuresOf(outcomes),
    assignments,
    comparisons: compare(assignments),
    otherTokens: units.reduce((total, { otherTokens }) => addTokens(total, otherTokens), NO_TOKENS),
  };
}

function assignmentOf(outcomes: [TaskOutcome, ...TaskOutcome[]], index: number): Assignment {
  const [{ executor, reviewer }] = outcomes;
  const figures = figuresOf(outcomes);
  const seniors = figures.usage.flatMap(({ role, model, replies }) =>
    role === "senior-reviewer" && replies > 0 ? model : [],
  );
  const named = seniors.length > 1 ? seniors.filter((model) => model !== UNKNOWN_MODEL) : seniors;
  const label = String.fromCharCode(65 + (index % 26)).repeat(1 + Math.floor(index / 26));

  return {
    label,
    models: { executor, reviewer, "senior-reviewer": named.sort().join(" and ") || null },
    ...figures,
  };
}

/** Each assignment meets the earlier one that tells most: with enough tasks, then the most alike, then the latest. */
function compare(assignments: Assignment[]): ModelComparison[] {
  const known = assignments.filter(({ models: { executor, reviewer } }) =>
    [executor, reviewer].every((model) => model && model !== UNKNOWN_MODEL),
  );
  return known.flatMap((after, i) =>
    known
      .slice(0, i)
      .reverse()
      .map((before) => comparisonOf(before, after))
      .sort(
        (a, b) => Number(!a.reworked) - Number(!b.reworked) || a.changed.length - b.changed.length,
      )
      .slice(0, 1),
  );
}

function comparisonOf(before: Assignment, after: Assignment): ModelComparison {
  const differs = (role: Role): boolean => {
    const [was, is] = [before.models[role], after.models[role]];
    return was !== is && [was, is].every((model) => model && model !== UNKNOWN_MODEL);
  };
  return {
    before: before.label,
    after: after.label,
    changed: ROLES.filter(differs),
    reworked: difference(before.reworked, after.reworked),
    overturned: difference(before.overturned, after.overturned),
  };
}
