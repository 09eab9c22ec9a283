import type { Verdict } from "../../core/protocol/names.ts";
import { sum } from "./lists.ts";
import type { TaskOutcome } from "./outcome.ts";
import { MIN_TASKS, type Rate, rate } from "./rates.ts";

export interface Signal {
  id: string;
  name: string;
  pointsAt: string;
  /** What the rate's base counts. */
  among: string;
  rate: Rate;
  threshold: number;
  /** Present or absent only if the whole interval is on that side of the threshold. */
  finding: "present" | "absent" | "unclear" | "too few tasks";
}

interface SignalRule extends Omit<Signal, "rate" | "finding"> {
  /** Whether a task shows the signal, or undefined if it could not. Each task has one vote, however long it ran. */
  shows(outcome: TaskOutcome): boolean | undefined;
}

const RULES: SignalRule[] = [
  {
    id: "rework",
    name: "Many tasks need three rounds of rework",
    pointsAt: "the executor and reviewer do not converge",
    among: "reviewed tasks",
    threshold: 0.1,
    shows: ({ rounds }) => rounds.R >= 3,
  },
  {
    id: "escalations",
    name: "Frequent escalations",
    pointsAt: "disputes that the two cannot settle",
    among: "reviewed tasks",
    threshold: 0.2,
    shows: ({ disputed }) => disputed,
  },
  mostly("uphold", "UPHOLD REVIEWER", "the executor"),
  mostly("overturn", "OVERTURN REVIEWER", "the reviewer"),
  mostly("reframe", "REFRAME", "the orchestrator's framing"),
  {
    id: "evidence",
    name: "Many requests for evidence decide nothing",
    pointsAt: "experiments that do not discriminate",
    among: "tasks with a round of evidence",
    threshold: 0.3,
    shows: ({ undecided }) => undecided,
  },
  {
    id: "lax",
    name: "Many approvals later overturned",
    pointsAt: "a lax reviewer",
    among: "accepted tasks",
    threshold: 0.1,
    shows: ({ accepted, state }) => (accepted ? state === "overturned" : undefined),
  },
];

export function readSignals(reviewed: TaskOutcome[]): Signal[] {
  return RULES.map(({ shows, ...rule }) => {
    const votes = reviewed.map(shows).filter((vote) => vote !== undefined);
    const found = rate(sum(votes, Number), votes.length);
    return { ...rule, rate: found, finding: findingOf(found, rule.threshold) };
  });
}

function mostly(id: string, verdict: Verdict, pointsAt: string): SignalRule {
  const shows: SignalRule["shows"] = ({ ruling }) => ruling && ruling === verdict;
  return {
    id,
    name: `Mostly ${verdict}`,
    pointsAt,
    among: "decided disputes",
    threshold: 0.5,
    shows,
  };
}

function findingOf({ of, low, high }: Rate, threshold: number): Signal["finding"] {
  if (of < MIN_TASKS) return "too few tasks";
  return low > threshold ? "present" : high <= threshold ? "absent" : "unclear";
}
