import { isReply } from "../../core/gates/fold.ts";
import { addTokens, NO_TOKENS, type Tokens } from "../../core/protocol/entry.ts";
import { ROLES, type Role, type Verdict } from "../../core/protocol/names.ts";
import { type Moment, modelOf } from "./history.ts";

/** What one model did in one role. */
export interface RoleUsage {
  role: Role;
  model: string;
  replies: number;
  failures: number;
  /** Each of the reviewer's verdicts, and those of the senior reviewer that took effect. One never given is absent. */
  verdicts: Partial<Record<Verdict, number>>;
  /** Reviews that are not among them. */
  uncounted: number;
  tokens: Tokens;
  /** From each prompt to its reply, summed. */
  workMs: number;
}

/** The usage in one task. */
export function usageOf(moments: Moment[]): RoleUsage[] {
  const rows: RoleUsage[] = [];
  // A second reply to one prompt took only the time since the first.
  const replied = new Map<string | undefined, number>();

  for (const { entry, ruledOn } of moments) {
    const { agent, type, tokens, verdict, began, thread } = entry;
    const role = ROLES.find((name) => name === agent);
    if (!role || !(isReply(entry) || tokens)) continue;
    const row = rowFor(rows, role, modelOf(entry));
    row.tokens = addTokens(row.tokens, tokens);
    if (!isReply(entry)) continue;
    const time = Date.parse(entry.time);
    if (began) row.workMs += time - Math.max(Date.parse(began), replied.get(thread) ?? 0);
    replied.set(thread, time);
    row[type === "failure" ? "failures" : "replies"]++;
    if (type !== "review") continue;
    if (verdict && (role === "reviewer" || ruledOn))
      row.verdicts[verdict] = (row.verdicts[verdict] ?? 0) + 1;
    else row.uncounted++;
  }

  return rows;
}

/** One row for each role and model. */
export function totalUsage(parts: RoleUsage[]): RoleUsage[] {
  const rows: RoleUsage[] = [];
  for (const part of parts) {
    const row = rowFor(rows, part.role, part.model);
    row.replies += part.replies;
    row.failures += part.failures;
    row.uncounted += part.uncounted;
    row.workMs += part.workMs;
    row.tokens = addTokens(row.tokens, part.tokens);
    for (const word of Object.keys(part.verdicts) as Verdict[])
      row.verdicts[word] = (row.verdicts[word] ?? 0) + (part.verdicts[word] ?? 0);
  }

  return rows.sort((a, b) => ROLES.indexOf(a.role) - ROLES.indexOf(b.role));
}

function rowFor(rows: RoleUsage[], role: Role, model: string): RoleUsage {
  const known = rows.find((row) => row.role === role && row.model === model);
  if (known) return known;

  const row = {
    role,
    model,
    replies: 0,
    failures: 0,
    verdicts: {},
    uncounted: 0,
    tokens: NO_TOKENS,
    workMs: 0,
  };
  rows.push(row);
  return row;
}
