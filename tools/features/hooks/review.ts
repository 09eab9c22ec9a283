import type { Context } from "../../core/gates/context.ts";
import { coverage, judgedFields } from "../../core/gates/coverage.ts";
import { type Blocker, openBlockers, type Task } from "../../core/gates/task.ts";
import { approves, freshObjections, marksResolved } from "../../core/gates/verdicts.ts";
import type { Entry } from "../../core/protocol/entry.ts";
import type { Judge } from "../../core/protocol/names.ts";
import { approvesOver, countedPart, type Review, readReview } from "../../core/protocol/review.ts";
import type { Attempt } from "./prompt.ts";
import type { ReadReply } from "./reply.ts";

/** Reads a reviewer's or senior reviewer's reply, and binds it to the files. */
export async function readJudgement(
  context: Context,
  judge: Judge,
  text: string,
  prompt: Entry | undefined,
  attempt: Attempt,
): Promise<ReadReply> {
  const review = readReview(text, judge);
  const { escalate, established, opening, gist: summary } = review;
  const { verdict, objections } = countedPart(text, judge, review);

  const task = prompt?.task ? context.ledger().tasks.get(prompt.task) : undefined;
  const covered = prompt && (await attempt(() => coverage(context, prompt, review)));
  const {
    problems: unbound,
    scope,
    flaw,
  } = judgedFields(covered, task, { agent: judge, verdict: review.verdict });

  const unanswered =
    task && prompt && review.verdict ? blockerGaps(task, judge, review, prompt) : [];
  const claim = established.length > 0 ? { established } : { opening };
  return {
    problems: [...review.problems, ...unanswered, ...unbound],
    fields: {
      type: "review",
      verdict,
      objections,
      escalate,
      summary,
      ...claim,
      scope,
      flaw: flaw ?? prompt?.flaw,
    },
  };
}

/** What a reply leaves unclear about its task's blockers. Asking now is cheaper than a second review. */
function blockerGaps(task: Task, judge: Judge, review: Review, prompt: Entry): string[] {
  const isApproval = approves(task, { agent: judge, verdict: review.verdict });
  if (judge === "senior-reviewer")
    return isApproval ? freshObjections(task, review).map(approvesOver) : [];

  const handed = openBlockers(task).filter(({ raised }) => raised < prompt.time);
  const isSkipped = ({ id, raised }: Blocker): boolean =>
    isApproval
      ? !marksResolved(review, id)
      : task.results.some((time) => time > raised) &&
        !review.objections.some((line) => line.id === id);

  return handed
    .filter(isSkipped)
    .map(
      ({ id }) =>
        `It must answer ${id}, on a line "${id}: resolved" or "${id}: open", with the evidence.`,
    );
}
