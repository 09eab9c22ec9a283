import { addTokens, type Entry, type EntryType, type Tokens } from "../../core/protocol/entry.ts";
import { roleOf } from "../../core/protocol/names.ts";
import { replay, taskOf } from "./history.ts";
import { groupBy } from "./lists.ts";
import { outcomeOf, type TaskOutcome } from "./outcome.ts";

const DISCUSSION_TYPES: EntryType[] = ["room", "committee", "turn", "synthesis"];

/** A task, a debate, a panel or a lone entry: what a filter keeps whole or not at all. */
export interface ReportUnit {
  task?: string;
  began: string;
  ended: string;
  /** Empty for a task of which only a receipt or an unreadable record tells. */
  entries: Entry[];
  outcome?: TaskOutcome;
  /** The tokens that no role of a task used. */
  otherTokens?: Tokens;
}

/** Entries, oldest first, to units in the order in which they began. */
export function unitsOf(entries: Entry[]): ReportUnit[] {
  return [...groupBy(entries, unitKey).values()].map((own) => {
    const [first] = own;
    const [history] = replay(own);
    const others = own.flatMap(({ tokens, task, agent }) =>
      tokens && !(task && roleOf(agent)) ? tokens : [],
    );

    return {
      task: taskOf(first),
      began: first.time,
      ended: (own.at(-1) ?? first).time,
      entries: own,
      outcome: history && outcomeOf(history),
      otherTokens:
        others.length > 0 ? others.reduce((total, tokens) => addTokens(total, tokens)) : undefined,
    };
  });
}

/** Whether an entry is part of a debate or a panel. */
export function isDiscussion({ type }: Entry): boolean {
  return DISCUSSION_TYPES.includes(type);
}

function unitKey(entry: Entry): string {
  return (
    taskOf(entry) ??
    (isDiscussion(entry) ? `thread ${entry.thread}` : `${entry.session}/${entry.seq}`)
  );
}
