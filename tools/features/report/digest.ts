import { addTokens, type Entry, type EntryType, type Tokens } from "../../core/protocol/entry.ts";
import { roleOf } from "../../core/protocol/names.ts";
import { replay, taskOf } from "./history.ts";
import { groupBy } from "./lists.ts";
import { type Outcome, outcomeOf } from "./outcome.ts";

const SEATED: EntryType[] = ["room", "committee", "turn", "synthesis"];

/** A task, a debate, a panel or a lone entry: what a filter keeps whole or not at all. It is plain data, to be cached. */
export interface Unit {
  key: string;
  task?: string;
  began: string;
  ended: string;
  /** The numbers of its entries in each session. */
  entries: [session: string, numbers: number[]][];
  outcome?: Outcome;
  /** The tokens that no role of a task used. */
  otherTokens?: Tokens;
}

/** Entries, oldest first, to units in the order in which they began. */
export function digest(entries: Entry[]): Unit[] {
  return [...groupBy(entries, unitKey)].map(([key, own]) => {
    const [first] = own;
    const [history] = replay(own);
    const others = own.flatMap(({ tokens, task, agent }) => (tokens && !(task && roleOf(agent)) ? tokens : []));
    return {
      key,
      task: taskOf(first),
      began: first.time,
      ended: (own.at(-1) ?? first).time,
      entries: [...groupBy(own, ({ session }) => session)].map(([name, some]) => [name, some.map(({ seq }) => seq)]),
      outcome: history && outcomeOf(history),
      otherTokens: others.length > 0 ? others.reduce((total, tokens) => addTokens(total, tokens)) : undefined,
    };
  });
}

export function unitKey(entry: Entry): string {
  return taskOf(entry) ?? (isSeated(entry) ? `thread ${entry.thread}` : `${entry.session}/${entry.seq}`);
}

/** Whether an entry is part of a debate or a panel. */
export function isSeated({ type }: Entry): boolean {
  return SEATED.includes(type);
}
