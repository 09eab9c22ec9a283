import { isReply } from "../gates/fold.ts";
import { addTokens, NO_TOKENS, type Tokens } from "../protocol/entry.ts";
import { isJudge, ROLES, type Role, VERDICTS, type Verdict } from "../protocol/words.ts";
import type { Moment } from "./history.ts";
import { modelOf, type Outcome } from "./outcome.ts";

/** What one model did in one role. */
export interface Usage {
  role: Role;
  model: string;
  replies: number;
  failures: number;
  /** Each of the reviewer's verdicts, and those of the senior reviewer that took effect. */
  verdicts: Partial<Record<Verdict, number>>;
  /** Reviews that are not among them. */
  uncounted: number;
  tokens: Tokens;
  /** From each prompt to its reply, summed. */
  workMs: number;
}

export function usageOf(outcomes: Outcome[]): Usage[] {
  const rows = new Map<string, Usage>();
  for (const { moments } of outcomes) {
    // A second reply to one prompt took only the time since the first.
    const replied = new Map<string | undefined, number>();
    for (const moment of moments) {
      const { entry } = moment;
      const role = ROLES.find((name) => name === entry.agent);
      if (!role || !(isReply(entry) || entry.tokens)) continue;
      const model = modelOf(entry);
      const row = rows.get(`${role} ${model}`) ?? emptyUsage(role, model);
      rows.set(`${role} ${model}`, row);
      row.tokens = addTokens(row.tokens, entry.tokens);
      if (!isReply(entry)) continue;
      const time = Date.parse(entry.time);
      if (entry.began) row.workMs += time - Math.max(Date.parse(entry.began), replied.get(entry.thread) ?? 0);
      replied.set(entry.thread, time);
      countReply(row, moment);
    }
  }
  return [...rows.values()].sort((a, b) => ROLES.indexOf(a.role) - ROLES.indexOf(b.role));
}

function emptyUsage(role: Role, model: string): Usage {
  const verdicts = Object.fromEntries(isJudge(role) ? VERDICTS[role].map((word) => [word, 0]) : []);
  return { role, model, replies: 0, failures: 0, verdicts, uncounted: 0, tokens: NO_TOKENS, workMs: 0 };
}

function countReply(row: Usage, { entry: { type, verdict }, ruledOn }: Moment): void {
  row[type === "failure" ? "failures" : "replies"]++;
  if (type !== "review") return;
  if (verdict && (row.role === "reviewer" || ruledOn)) row.verdicts[verdict] = (row.verdicts[verdict] ?? 0) + 1;
  else row.uncounted++;
}
