import { plural } from "../../../platform/text.ts";
import { orFailure, SeatFailure } from "../seats/failure.ts";
import { prepare, type Seat, type SeatAnswer } from "../seats/seat.ts";
import { bullets, prose, quoted } from "../seats/writing.ts";
import { isSerious, type MemberAnswer, type WrittenReview } from "./answers.ts";
import type { Panel } from "./panel.ts";
import {
  CLERK,
  EARLIER,
  REVIEW,
  redoRequest,
  replyRequest,
  revoteRequest,
  voteRequest,
} from "./prompts.ts";
import { checkReview, withKept } from "./review.ts";
import type { DebatedFinding, MemberReview, PanelStep } from "./state.ts";
import { findingText, headline, messageText, reviewText } from "./wording.ts";

/** Does whatever is still owed, in five rounds at most: review, merge, vote, reply and vote again. */
export async function deliberate(panel: Panel): Promise<void> {
  const { state, discussion } = panel;
  const votes = (phase: string) => exchange(panel, phase, (name) => state.votesOwed(name), vote);
  const clerk = discussion.seat("clerk", { ...CLERK, tier: "light" });
  const unwritten = panel.present.filter((name) => !state.reviews.has(name));
  await panel.round("Blind reviews", unwritten, (name) =>
    review(panel, name).finally(() => prepare([clerk])),
  );
  await merge(panel, clerk);
  void clerk.close();
  await votes("Cross-examination");

  for (let round = 0; round < state.rounds; round++) {
    await exchange(panel, "Replies", (name) => state.repliesOwed(name), reply);
    await votes("Second vote");
  }
}

async function merge(panel: Panel, clerk: Seat<{ groups: string[][] }>): Promise<void> {
  const { items, sorted } = panel.state;
  const covers = ids(items).filter((id) => !sorted.has(id));
  if (covers.length === 0 || new Set(authors(items)).size < 2) return;

  panel.discussion.tell("Merging duplicates.");
  const findings = items.map(({ finding }) => findingText(finding));
  const answer = await orFailure(clerk.ask(quoted("findings", findings.join("\n\n"))));
  const failed = answer instanceof SeatFailure;
  // With more money, a resumed panel can still do this.
  if (failed && answer.kind === "budget") throw answer;

  const groups = failed ? [] : answer.value.groups;
  const said = failed
    ? `Duplicates stay apart, since the clerk failed: ${answer.message}.`
    : `Duplicates: ${groups.map((group) => group.join(" = ")).join("; ") || "none"}.`;
  if (failed) panel.discussion.tell(said);
  panel.enter(
    "clerk",
    { kind: "merge", groups, covers },
    said,
    prose(said),
    failed ? undefined : answer,
  );
}

/** A round for the members who owe something. A lone member has nobody to argue with. */
function exchange(
  panel: Panel,
  phase: string,
  owed: (member: string) => DebatedFinding[],
  work: typeof vote,
): Promise<void> {
  const owing =
    panel.present.length > 1 ? panel.present.filter((member) => owed(member).length > 0) : [];
  return panel.round(phase, owing, (member) => work(panel, member, owed(member)));
}

async function review(panel: Panel, member: string): Promise<string> {
  const { brief, state, projectFiles, discussion } = panel;
  const place = state.members.findIndex(({ name }) => name === member) + 1;
  const earlier = brief.earlier
    .map((finding) => `${headline(finding)} ${finding.detail}`)
    .join("\n");
  const request = earlier ? `${quoted("earlier", earlier)}\n${EARLIER}\n\n${REVIEW}` : REVIEW;
  const write = async (draft?: MemberReview) => {
    // The draft goes along, since a conversation that breaks now would start without it.
    const again = draft
      ? `\n\n${quoted("draft", reviewText(draft))}\n${redoRequest(draft.faults)}`
      : "";
    const answer = await panel.ask(member, request + again, [], ({ review }) =>
      review
        ? lacks("a judgement", brief.earlier.map(idOf), review.earlier.map(idOf))
        : "it holds no review",
    );
    const written = withKept(answer.value.review as WrittenReview, draft);
    const review = await checkReview(written, member, place, brief.target, projectFiles);

    return {
      answer,
      step: { kind: "review", member, review, missing: missing(answer.value) } as const,
    };
  };

  const enter = (step: PanelStep & { review: MemberReview }, by?: SeatAnswer<unknown>): string =>
    panel.enter(
      member,
      step,
      plural(step.review.findings.length, "finding"),
      reviewText(step.review),
      by,
    );
  const first = await write();
  const draft = first.step.review;
  if (draft.faults.length === 0) return enter(first.step, first.answer);

  const summary = `Sent back: ${draft.faults.join(" ")}`;
  discussion.record(
    { agent: member, type: "turn", summary },
    `${prose(summary)}\n\n${reviewText(draft)}`,
    first.answer,
  );

  discussion.tell(`  ${member}: ${summary}`);
  const second = await orFailure(write(draft));
  if (!(second instanceof SeatFailure)) return enter(second.step, second.answer);

  enter(first.step);
  throw second;
}

async function vote(panel: Panel, member: string, items: DebatedFinding[]): Promise<string> {
  const voted = ({ messages }: DebatedFinding): boolean =>
    messages.some(({ from }) => from === member);
  const mine = ({ duplicates }: DebatedFinding): boolean =>
    duplicates.some(({ author }) => author === member);
  const required = items.filter((item) => isSerious(item.finding) || voted(item) || mine(item));
  const optional = items.filter((item) => !required.includes(item));
  const fresh = ids(items.filter((item) => !voted(item)));
  const request =
    fresh.length === 0 ? revoteRequest(ids(items)) : voteRequest(ids(required), ids(optional));
  const answer = await panel.ask(member, request, items, ({ votes }) => {
    const cast = votes.map(subject);
    const answered = panel.state.items.filter(
      (item) => voted(item) || (items.includes(item) && cast.includes(item.finding.id)),
    );
    // Whoever votes a second time has made the case against the finding already.
    const unargued = votes.find(
      ({ finding, vote, counter }) => vote === "agree" && !counter && fresh.includes(finding),
    );
    return (
      lacks("a vote", ids(required), cast) ??
      lacks("a vote on any finding", authors(items), authors(answered)) ??
      (unargued && `it agrees with ${unargued.finding} and gives no counter-argument`)
    );
  });

  const votes = answer.value.votes.filter(({ finding }) => ids(items).includes(finding));
  const step = {
    kind: "votes",
    member,
    asked: ids(items),
    votes,
    missing: missing(answer.value),
  } as const;
  const summary = `${plural(votes.length, "vote")}, ${votes.filter(({ vote }) => vote === "disagree").length} against`;

  return panel.enter(member, step, summary, letters(member, votes), answer);
}

async function reply(panel: Panel, member: string, items: DebatedFinding[]): Promise<string> {
  const answer = await panel.ask(member, replyRequest(ids(items)), items, ({ replies }) => {
    const vague = replies.find(({ decision, revised }) => decision === "revise" && !revised);
    const unworded = vague && `it revises ${vague.finding} and gives no new wording`;
    return lacks("a reply", ids(items), replies.map(subject)) ?? unworded;
  });
  const replies = answer.value.replies.filter(({ finding }) => ids(items).includes(finding));
  const step = {
    kind: "replies",
    member,
    asked: ids(items),
    replies,
    missing: missing(answer.value),
  } as const;
  return panel.enter(
    member,
    step,
    plural(replies.length, "reply", "replies"),
    letters(member, replies),
    answer,
  );
}

function letters(from: string, messages: MemberAnswer["votes" | "replies"]): string {
  return (
    bullets(
      messages.map((message) => `${message.finding}: ${messageText({ ...message, from })}`),
    )[0] ?? "No votes."
  );
}

function lacks(what: string, wanted: string[], given: string[]): string | undefined {
  const left = [...new Set(wanted)].filter((each) => !given.includes(each));
  return left.length > 0 ? `it lacks ${what} for ${left.join(", ")}` : undefined;
}

function missing({ missingExpertise }: MemberAnswer): string {
  return /^(none|n\/a|no)?\P{L}*$/iu.test(missingExpertise) ? "" : missingExpertise;
}

const idOf = ({ id }: { id: string }): string => id;
const subject = ({ finding }: { finding: string }): string => finding;
const ids = (items: DebatedFinding[]): string[] => items.map(({ finding }) => finding.id);
const authors = (items: DebatedFinding[]): string[] => items.map(({ finding }) => finding.author);
