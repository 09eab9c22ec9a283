import { addTokens, NO_TOKENS, type Tokens, totalTokens } from "../../core/protocol/entry.ts";
import {
  CLOSED_STATES,
  type ClosedState,
  ROLES,
  type Role,
  VERDICTS,
} from "../../core/protocol/names.ts";
import { median, sum } from "./lists.ts";
import type { TaskOutcome } from "./outcome.ts";
import { type Rate, rate } from "./rates.ts";
import { readSignals, type Signal } from "./signals.ts";
import { type RoleUsage, totalUsage } from "./usage.ts";

/** The statistics of a set of tasks. A task that nobody reviewed could not be sent back, so it is in no rate. */
export interface Figures {
  tasks: number;
  reviewed: number;
  states: Record<ClosedState | "unfinished", number>;
  /** Tasks in which the executor's or the reviewer's model changed on the way. */
  switched: number;
  reworked: Rate;
  /** Of the tasks that were accepted, not of those that were waived. */
  overturned: Rate;
  reachedR3: Rate;
  escalated: Rate;
  /** Of the tasks that were accepted or waived. */
  waived: Rate;
  reworkRounds: number;
  /** How many reviewed tasks had no round of rework, one, two, and three or more. */
  tasksByRounds: number[];
  evidenceRounds: number;
  escalations: number;
  seniorVerdicts: Record<(typeof VERDICTS)["senior-reviewer"][number], number>;
  /** The part of UPHOLD REVIEWER that upheld an approval. */
  upheldApprovals: number;
  tokens: Tokens;
  medianTokens: number | null;
  /** The mean for each role, over the tasks whose tokens are known. A record does not keep them. */
  tokensPerTask: Record<Role, number> | null;
  workMs: number;
  medianElapsedMs: number | null;
  usage: RoleUsage[];
  signals: Signal[];
}

export function figuresOf(outcomes: TaskOutcome[]): Figures {
  const reviewed = outcomes.filter((outcome) => outcome.reviewed);
  const accepted = outcomes.filter((outcome) => outcome.accepted);
  const share = (base: TaskOutcome[], test: (outcome: TaskOutcome) => boolean): Rate =>
    rate(sum(base, test), base.length);
  const closed = CLOSED_STATES.map((name) => [name, sum(outcomes, ({ state }) => state === name)]);
  const waivers = sum(outcomes, ({ waived }) => waived);

  const usage = totalUsage(outcomes.flatMap((outcome) => outcome.usage));
  const seniors = usage.filter(({ role }) => role === "senior-reviewer");
  const rulings = VERDICTS["senior-reviewer"].map((word) => [
    word,
    sum(seniors, (row) => row.verdicts[word] ?? 0),
  ]);

  const rates = {
    reworked: share(reviewed, ({ rounds }) => rounds.R > 0),
    overturned: share(accepted, ({ state }) => state === "overturned"),
    reachedR3: share(reviewed, ({ rounds }) => rounds.R >= 3),
    escalated: share(reviewed, ({ escalations }) => escalations > 0),
    waived: rate(waivers, waivers + accepted.length),
  };

  return {
    tasks: outcomes.length,
    reviewed: reviewed.length,
    states: {
      ...Object.fromEntries(closed),
      unfinished: sum(outcomes, ({ state }) => !CLOSED_STATES.some((name) => name === state)),
    },
    switched: sum(outcomes, ({ switched }) => switched),
    ...rates,
    reworkRounds: sum(outcomes, ({ rounds }) => rounds.R),
    tasksByRounds: [0, 1, 2, 3].map((count) =>
      sum(reviewed, ({ rounds }) => Math.min(rounds.R, 3) === count),
    ),
    evidenceRounds: sum(outcomes, ({ rounds }) => rounds.E),
    escalations: sum(outcomes, ({ escalations }) => escalations),
    seniorVerdicts: Object.fromEntries(rulings),
    upheldApprovals: sum(outcomes, ({ upheldApprovals }) => upheldApprovals),
    tokens: usage.reduce((total, { tokens }) => addTokens(total, tokens), NO_TOKENS),
    medianTokens: median(reviewed.map(({ tokens }) => tokens)),
    tokensPerTask: tokensPerTask(outcomes, usage),
    workMs: sum(usage, ({ workMs }) => workMs),
    medianElapsedMs: median(reviewed.map(({ elapsedMs }) => elapsedMs)),
    usage,
    signals: readSignals(reviewed),
  };
}

function tokensPerTask(outcomes: TaskOutcome[], usage: RoleUsage[]): Figures["tokensPerTask"] {
  const measured = sum(outcomes, ({ tokens }) => tokens !== undefined);
  if (measured === 0) return null;

  const total = (role: Role): number =>
    sum(usage, (row) => row.role === role && totalTokens(row.tokens));
  return Object.fromEntries(ROLES.map((role) => [role, total(role) / measured])) as Record<
    Role,
    number
  >;
}
