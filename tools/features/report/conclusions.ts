import { ROLES, type Role } from "../../core/protocol/names.ts";
import { plural } from "../../platform/text.ts";
import type { Figures } from "./figures.ts";
import { type Difference, MIN_TASKS, type Rate } from "./rates.ts";
import type { Signal } from "./signals.ts";
import type { Assignment, ModelComparison, Statistics } from "./statistics.ts";
import { ALL, amount, columnsOf, percent, roleName } from "./wording.ts";

export interface Diagnosis {
  /** `where` is an assignment's label, or `ALL`. */
  found: { where: string; signal: Signal }[];
  /** What to say about the warning signs that were not found. */
  rest: string;
}

/** How two assignments of models differ, in sentences that name the models. */
export function comparisonText(comparison: ModelComparison, assignments: Assignment[]): string[] {
  const labelled = (label: string): Assignment =>
    assignments.find((one) => one.label === label) as Assignment;
  const [before, after] = [labelled(comparison.before), labelled(comparison.after)];
  const { changed, reworked, overturned } = comparison;

  const swaps = changed.map(
    (role) => `${after.models[role]} as the ${roleName(role)} in place of ${before.models[role]}`,
  );
  const rework = `${share(after.reworked)} reviewed tasks needed rework, against ${share(before.reworked)}`;
  const overturns = `${share(after.overturned)} accepted tasks were later overturned, against ${share(before.overturned)}`;

  return [
    `With ${listed(swaps)}, ${rework}: ${differenceText(reworked)}.`,
    after.overturned.of > 0 &&
      before.overturned.of > 0 &&
      `${overturns}: ${differenceText(overturned)}.`,
    costText(after, before),
    changed.length > 1 &&
      "More than one role changed, so no difference can be put down to one of them.",
  ].filter((sentence) => typeof sentence === "string");
}

/** The tokens that a task took in each role, beside those of `earlier` if it is given. */
export function costText({ tokensPerTask: now }: Figures, earlier?: Figures): string | undefined {
  if (!now) return undefined;

  const then = earlier?.tokensPerTask;
  const tokens = (count: number): string => (count > 0 ? amount(count) : "no");
  const cost = (role: Role): string =>
    `${tokens(now[role])} tokens for the ${roleName(role)}${then ? ` (against ${then[role] ? amount(then[role]) : "none"})` : ""}`;

  const costs = ROLES.filter((role) => now[role] > 0 || then?.[role]).map(cost);
  return `On average, a task took ${listed(costs)}.`;
}

export function diagnosis(statistics: Statistics): Diagnosis {
  const { reviewed, signals } = statistics.overall;
  const present = columnsOf(statistics).flatMap(({ label, signals }) =>
    signals
      .filter(({ finding }) => finding === "present")
      .map((signal) => ({ where: label, signal })),
  );

  // A signal that comes from one assignment alone must not be laid at the door of all.
  const isEcho = ({ id, rate }: Signal): boolean =>
    present.some(
      ({ where, signal }) => where !== ALL && signal.id === id && signal.rate.count === rate.count,
    );
  const found = present.filter(({ where, signal }) => where !== ALL || !isEcho(signal));

  if (reviewed < MIN_TASKS)
    return {
      found,
      rest: `Too few tasks for a diagnosis: ${reviewed} reviewed, and it takes ${MIN_TASKS}.`,
    };

  const undecided = signals.filter(
    ({ id, finding }) => finding !== "absent" && !found.some(({ signal }) => signal.id === id),
  );
  const more =
    undecided.length > 0
      ? `, though it takes more tasks to settle ${undecided.length} of ${signals.length} checks`
      : "";
  return {
    found,
    rest: `${found.length > 0 ? "Nothing else" : "Nothing"} points at a weak role${more}.`,
  };
}

export function signalBasis({ rate: { count, of, low, high }, among, threshold }: Signal): string {
  const interval = `${percent(low)}-${percent(high)}%`;
  return `${count} of ${of} ${among}: ${percent(count / of)}%, with an interval (${interval}) wholly above ${percent(threshold)}%`;
}

export function listed(items: string[]): string {
  return new Intl.ListFormat("en-GB").format(items);
}

function share({ count, of }: Rate): string {
  return `${count} of ${of}`;
}

function differenceText(found: Difference | null): string {
  if (!found) return `too few to compare, since each side needs ${plural(MIN_TASKS, "task")}`;

  const points = (part: number): string =>
    `${Math.round(part * 100) > 0 ? "+" : ""}${Math.round(part * 100)}`;
  const finding = {
    lower: "clearly fewer",
    higher: "clearly more",
    unclear: "no clear difference",
  }[found.finding];
  return `${finding} (${points(found.change)} percentage points, 95% interval ${points(found.low)} to ${points(found.high)})`;
}
