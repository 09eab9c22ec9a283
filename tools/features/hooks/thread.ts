import { listSessions } from "../../core/archive/session.ts";
import { readBackwards } from "../../core/archive/tail.ts";
import type { Context } from "../../core/gates/context.ts";
import { isPrompt, isReply } from "../../core/gates/fold.ts";
import { addTokens, type Entry, NO_TOKENS, type Tokens } from "../../core/protocol/entry.ts";

/** All that the archive holds of one subagent, oldest first. */
export type SubagentThread = Entry[];

/** A subagent can outlive its conversation, as when the user clears it. `everywhere` looks in other sessions too. */
export function findThread(
  { project, session }: Context,
  id: string,
  everywhere = false,
): SubagentThread {
  const others = everywhere
    ? listSessions(project).filter(({ name }) => name !== session.name)
    : [];
  const found: SubagentThread = [];
  for (const place of [session, ...others.reverse()]) {
    for (const entry of readBackwards(place)) {
      if (entry.thread !== id) continue;
      found.unshift(entry);
      if (entry.type === "delegation") return found;
    }
  }
  return found;
}

/** The prompt that the next reply answers. If more came while the agent worked, that is the first of them. */
export function promptInHand(thread: SubagentThread): Entry | undefined {
  const last = thread.findLast(isPrompt);
  const answered =
    thread.findLast((entry) => isReply(entry) && entry.time < (last?.time ?? ""))?.time ?? "";
  return thread.find(
    (entry) => isPrompt(entry) && entry.time > answered && entry.task === last?.task,
  );
}

/** Clients report a thread's running total. An entry holds only its own share, so that entries can be summed. */
export function newTokens(thread: SubagentThread, total: Tokens | undefined): Tokens | undefined {
  const recorded = thread.reduce((sum, { tokens }) => addTokens(sum, tokens), NO_TOKENS);
  return total && addTokens(total, recorded, -1);
}
