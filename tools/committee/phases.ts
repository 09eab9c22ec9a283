import { plural } from "../platform/text.ts";
import { Failure, orFailure } from "../seats/failure.ts";
import { prepare } from "../seats/seat.ts";
import { bullets, prose, quoted } from "../seats/writing.ts";
import { isSerious, type MemberAnswer, type WrittenReview } from "./answers.ts";
import type { Item } from "./minutes.ts";
import type { Panel } from "./panel.ts";
import { CLERK, EARLIER, REVIEW, redoRequest, replyRequest, revoteRequest, voteRequest } from "./prompts.ts";
import { checkReview } from "./review.ts";
import { findingText, headline, messageText, reviewText } from "./wording.ts";

/** Does whatever is still owed, in five rounds at most: review, merge, vote, reply and vote again. */
export async function deliberate(panel: Panel): Promise<void> {
  const { minutes, sitting } = panel;
  const owing = (owed: (member: string) => Item[]): string[] =>
    panel.present.length > 1 ? panel.present.filter((member) => owed(member).length > 0) : [];
  const votes = (phase: string) =>
    panel.round(
      phase,
      owing((name) => minutes.votesOwed(name)),
      (name) => vote(panel, name),
    );
  const clerk = sitting.seat("clerk", { ...CLERK, tier: "light" });
  await panel.round(
    "Blind reviews",
    panel.present.filter((name) => !minutes.reviews.has(name)),
    (name) => review(panel, name).finally(() => prepare([clerk])),
  );
  const findings = minutes.items.map(({ finding }) => finding);
  const covers = findings.map(({ id }) => id).filter((id) => !minutes.sorted.has(id));
  if (covers.length > 0 && new Set(findings.map(({ author }) => author)).size > 1) {
    sitting.tell("Merging duplicates.");
    const answer = await orFailure(
      clerk.ask(quoted("findings", findings.map((finding) => findingText(finding)).join("\n\n"))),
    );
    const failed = answer instanceof Failure;
    const groups = failed ? [] : answer.value.groups;
    const said = failed
      ? `Duplicates stay apart, since the clerk failed: ${answer.message}.`
      : `Duplicates: ${groups.map((group) => group.join(" = ")).join("; ") || "none"}.`;
    if (failed) sitting.tell(said);
    panel.enter("clerk", { kind: "merge", groups, covers }, said, prose(said), failed ? undefined : answer);
  }
  void clerk.close();
  await votes("Cross-examination");
  for (let round = 0; round < minutes.rounds; round++) {
    await panel.round(
      "Replies",
      owing((name) => minutes.repliesOwed(name)),
      (name) => reply(panel, name),
    );
    await votes("Second vote");
  }
}

async function review(panel: Panel, member: string): Promise<string> {
  const { brief, minutes, shelf, sitting } = panel;
  const place = minutes.members.findIndex(({ name }) => name === member) + 1;
  const earlier = brief.earlier.map((finding) => `${headline(finding)} ${finding.detail}`).join("\n");
  const request = earlier ? `${quoted("earlier", earlier)}\n${EARLIER}\n\n${REVIEW}` : REVIEW;
  const write = async (words: string) => {
    const answer = await panel.ask(member, words, [], ({ review }) =>
      review
        ? lacks(
            "a judgement",
            brief.earlier.map(({ id }) => id),
            review.earlier.map(({ id }) => id),
          )
        : "it holds no review",
    );
    return {
      answer,
      review: await checkReview(answer.value.review as WrittenReview, member, place, brief.target, shelf),
    };
  };
  const enter = ({ answer, review }: Awaited<ReturnType<typeof write>>, paid = true): string => {
    const step = { kind: "review", member, review, missing: missing(answer.value) } as const;
    return panel.enter(
      member,
      step,
      plural(review.findings.length, "finding"),
      reviewText(review),
      paid ? answer : undefined,
    );
  };
  const first = await write(request);
  const { faults } = first.review;
  if (faults.length === 0) return enter(first);
  const summary = `Sent back: ${faults.join(" ")}`;
  sitting.record(
    { agent: member, type: "turn", summary },
    `${prose(summary)}\n\n${reviewText(first.review)}`,
    first.answer,
  );
  sitting.tell(`  ${member}: ${summary}`);
  // The draft goes along, since a conversation that breaks now would start without it.
  const second = await orFailure(
    write(`${request}\n\n${quoted("draft", reviewText(first.review))}\n${redoRequest(faults)}`),
  );
  if (!(second instanceof Failure)) return enter(second);
  enter(first, false);
  throw second;
}

async function vote(panel: Panel, member: string): Promise<string> {
  const items = panel.minutes.votesOwed(member);
  const voted = ({ messages }: Item): boolean => messages.some(({ from }) => from === member);
  const mine = ({ duplicates }: Item): boolean => duplicates.some(({ author }) => author === member);
  const required = items.filter((item) => isSerious(item.finding) || voted(item) || mine(item));
  const optional = items.filter((item) => !required.includes(item));
  const answered = new Set(panel.minutes.items.filter(voted).map(({ finding }) => finding.author));
  const request = items.every(voted) ? revoteRequest(ids(items)) : voteRequest(ids(required), ids(optional));
  const answer = await panel.ask(member, request, items, ({ votes }) => {
    const cast = votes.map(({ finding }) => finding);
    const reached = items.filter(({ finding }) => cast.includes(finding.id)).map(({ finding }) => finding.author);
    const unargued = votes.find(({ vote, counter }) => vote === "agree" && !counter);
    return (
      lacks("a vote", ids(required), cast) ??
      lacks(
        "a vote on any finding",
        items.map(({ finding }) => finding.author),
        [...answered, ...reached],
      ) ??
      (unargued && `it agrees with ${unargued.finding} and gives no counter-argument`)
    );
  });
  const votes = answer.value.votes.filter(({ finding }) => ids(items).includes(finding));
  const step = { kind: "votes", member, asked: ids(items), votes, missing: missing(answer.value) } as const;
  const against = votes.filter(({ vote }) => vote === "disagree").length;
  return panel.enter(
    member,
    step,
    `${plural(votes.length, "vote")}, ${against} against`,
    letters(member, votes),
    answer,
  );
}

async function reply(panel: Panel, member: string): Promise<string> {
  const items = panel.minutes.repliesOwed(member);
  const answer = await panel.ask(member, replyRequest(ids(items)), items, ({ replies }) => {
    const vague = replies.find(({ decision, revised }) => decision === "revise" && !revised);
    return (
      lacks(
        "a reply",
        ids(items),
        replies.map(({ finding }) => finding),
      ) ??
      (vague && `it revises ${vague.finding} and gives no new wording`)
    );
  });
  const replies = answer.value.replies.filter(({ finding }) => ids(items).includes(finding));
  const step = { kind: "replies", member, asked: ids(items), replies, missing: missing(answer.value) } as const;
  return panel.enter(member, step, plural(replies.length, "reply", "replies"), letters(member, replies), answer);
}

function letters(from: string, messages: MemberAnswer["votes" | "replies"]): string {
  return (
    bullets(messages.map((message) => `${message.finding}: ${messageText({ ...message, from })}`))[0] ?? "No votes."
  );
}

function lacks(what: string, wanted: string[], given: string[]): string | undefined {
  const left = [...new Set(wanted)].filter((each) => !given.includes(each));
  return left.length > 0 ? `it lacks ${what} for ${left.join(", ")}` : undefined;
}

function missing({ missingExpertise }: MemberAnswer): string {
  return /^(none|n\/a|no)?\P{L}*$/iu.test(missingExpertise) ? "" : missingExpertise;
}

function ids(items: Item[]): string[] {
  return items.map(({ finding }) => finding.id);
}
