import { type Context, logEntry } from "../../core/gates/context.ts";
import { coverage } from "../../core/gates/coverage.ts";
import { isPrompt, isReply } from "../../core/gates/fold.ts";
import { type Blocker, openBlockers } from "../../core/gates/task.ts";
import { freshObjections, marksResolved, outcome } from "../../core/gates/verdicts.ts";
import type { Entry, Fields } from "../../core/protocol/entry.ts";
import type { FailureEvent, HookAnswer, ReplyEvent } from "../../core/protocol/hook.ts";
import { isJudge, roleOf } from "../../core/protocol/names.ts";
import { approvesOver, type Review, readReport, readReview } from "../../core/protocol/reply.ts";
import { gatesOn } from "../../core/protocol/settings.ts";
import { relativePath, sha256 } from "../../platform/files.ts";
import type { Attempt } from "./prompt.ts";
import { findThread, newTokens, promptInHand, type Thread } from "./thread.ts";

const MAX_SENT_BACK = 2;

/** Archives a reply, or sends it back if it breaks its role's format. */
export async function onReply(context: Context, event: ReplyEvent, attempt: Attempt): Promise<HookAnswer> {
  const thread = findThread(context, event.thread, roleOf(event.agent) !== undefined);
  const last = thread.at(-1);
  // Some clients announce one reply several times.
  if (last && isReply(last) && last.sha256 === sha256(event.text)) return {};
  const prompt = promptInHand(thread);
  const agent = prompt?.to ?? roleOf(event.agent) ?? event.agent;
  const fields = { ...common(thread, event), agent, effort: event.effort };
  const review = isJudge(agent) ? readReview(event.text, agent) : undefined;
  const report = agent === "executor" ? readReport(event.text) : undefined;
  const problems = review ? [...review.problems, ...gaps(context, agent, review, prompt)] : (report?.problems ?? []);

  if (problems.length > 0 && event.waiting) logEntry(context, { ...fields, type: "note" }, event.text);
  else if (problems.length > 0 && maySendBack(context, thread, event)) {
    logEntry(context, { ...fields, type: "draft", summary: `Sent back. ${problems.join(" ")}` }, event.text);
    return { refuse: `Your reply was not delivered. ${problems.join(" ")} Send the whole reply again.` };
  } else if (event.preview) return {};
  else if (review) {
    const { objections, escalate, files, gist: summary } = review;
    const verdict = review.problems.length === 0 ? review.verdict : undefined;
    const covered = prompt && (await attempt(() => coverage(context, prompt, files)));
    const judged = {
      verdict,
      objections,
      escalate,
      summary,
      scope: covered?.scope,
      flaw: covered?.flaw ?? prompt?.flaw,
    };
    logEntry(context, { ...fields, type: "review", ...judged }, event.text);
  } else {
    const worktree = relativePath(context.project.home, context.project.root);
    logEntry(context, { ...fields, type: "result", escalate: report?.escalate, worktree }, event.text);
  }
  return {};
}

export function onFailure(context: Context, event: FailureEvent): HookAnswer {
  const thread = findThread(context, event.thread);
  const agent = thread.findLast(isPrompt)?.to;
  if (agent && thread.at(-1)?.type !== "failure")
    logEntry(context, { ...common(thread, event), agent, type: "failure" }, event.reason);
  return {};
}

function common(
  thread: Thread,
  { thread: id, model, tokens }: ReplyEvent | FailureEvent,
): Omit<Fields, "agent" | "type"> {
  const prompt = promptInHand(thread);
  const used = newTokens(thread, tokens);
  return { origin: "hook", thread: id, task: prompt?.task, began: prompt?.time, model, tokens: used };
}

/** The client's own guard against loops misses some, so the count comes from the archive. */
function maySendBack({ settings }: Context, thread: Thread, { final }: ReplyEvent): boolean {
  const since = thread.findLastIndex(isPrompt);
  const drafts = thread.slice(since + 1).filter(({ type }) => type === "draft");
  return gatesOn(settings) && !final && drafts.length < MAX_SENT_BACK;
}

/** What a reply leaves unclear about its task's blockers. Asking now is cheaper than a second review. */
function gaps(context: Context, judge: string, review: Review, prompt: Entry | undefined): string[] {
  const task = review.verdict && prompt?.task && context.ledger().tasks.get(prompt.task);
  if (!task) return [];
  if (judge === "senior-reviewer") {
    const approves = task.standing && outcome(review, task.standing) === "approve";
    return approves ? freshObjections(task, review).map(approvesOver) : [];
  }
  const handed = openBlockers(task).filter(({ raised }) => raised < prompt.time);
  const skipped = ({ id, raised }: Blocker): boolean =>
    review.verdict === "APPROVE"
      ? !marksResolved(review, id)
      : task.results.some((time) => time > raised) && !review.objections.some((line) => line.id === id);
  return handed
    .filter(skipped)
    .map(({ id }) => `It must answer ${id}, on a line "${id}: resolved" or "${id}: open", with the evidence.`);
}
