import type { PersonaRef } from "../seats/personas.ts";
import {
  type AuthorReply,
  bySeverity,
  type Vote,
  type WrittenFinding,
  type WrittenReview,
} from "./answers.ts";

export interface Member {
  ref: PersonaRef;
  name: string;
  role: string;
  perspective: string;
  hope?: string;
}

export interface PanelFinding extends WrittenFinding {
  /** `F2.3` is the third finding of the second member. */
  id: string;
  author: string;
  /** A source that is not text leaves it unchecked. */
  citation: "found" | "unchecked" | "not found";
}

export interface MemberReview extends Omit<WrittenReview, "findings"> {
  findings: PanelFinding[];
  /** What was still wrong with it after it went back. */
  faults: string[];
}

/** What is archived. The state of a panel is the fold of its steps. */
export type PanelStep =
  | { kind: "seat"; members: Member[] }
  | { kind: "merge"; groups: string[][]; covers: string[] }
  | { kind: "review"; member: string; missing: string; review: MemberReview }
  | { kind: "votes"; member: string; missing: string; asked: string[]; votes: Vote[] }
  | { kind: "replies"; member: string; missing: string; asked: string[]; replies: AuthorReply[] };

export type PanelMessage = { from: string } & (Vote | AuthorReply);

/** One finding with its duplicates, and all that was said about it. */
export interface DebatedFinding {
  /** As it stands now. Its author answers for it. */
  finding: PanelFinding;
  /** As it was first raised, if it has been revised. */
  original?: PanelFinding;
  duplicates: PanelFinding[];
  /** The latest of each member. To raise a finding is to agree, and to withdraw it is to disagree. A merge is no vote. */
  stances: Map<string, Pick<Vote, "vote">>;
  messages: PanelMessage[];
  /** Those who have had their chance to vote on it as it stands. */
  heard: Set<string>;
  /** Those whose message awaits the author's reply. */
  waiting: Set<string>;
}

export function newDebatedFinding(finding: PanelFinding): DebatedFinding {
  const stances: DebatedFinding["stances"] = new Map([[finding.author, { vote: "agree" }]]);
  return { finding, duplicates: [], stances, messages: [], heard: new Set(), waiting: new Set() };
}

/** The state of a panel. Pure, so that a resumed panel owes exactly what an unbroken one would. */
export class PanelState {
  readonly steps: PanelStep[] = [];
  readonly members: Member[] = [];
  readonly reviews = new Map<string, MemberReview>();
  /** The fields that members miss on the panel, with who named them. */
  readonly missing = new Map<string, string>();
  /** The findings that the clerk has looked at. */
  readonly sorted = new Set<string>();
  private readonly byId = new Map<string, DebatedFinding>();
  /** How often an author replies to the same objector. */
  readonly rounds: number;

  constructor(rounds: number, steps: PanelStep[] = []) {
    this.rounds = rounds;

    for (const step of steps) this.add(step);
  }

  get items(): DebatedFinding[] {
    return [...this.byId.values()].sort((a, b) =>
      a.finding.id.localeCompare(b.finding.id, "en", { numeric: true }),
    );
  }

  add(step: PanelStep): void {
    this.steps.push(step);
    if (step.kind === "seat") {
      this.members.push(...step.members);
      this.missing.clear();
    } else if (step.kind === "merge") {
      for (const group of step.groups) this.merge(group);
      for (const id of step.covers) this.sorted.add(id);
    } else {
      if (step.missing) this.missing.set(step.member, step.missing);
      if (step.kind === "review") {
        this.reviews.set(step.member, step.review);
        for (const finding of step.review.findings) this.raise(finding);
      } else {
        for (const item of step.asked.flatMap((id) => this.byId.get(id) ?? [])) {
          const about = ({ finding }: Vote | AuthorReply): boolean => finding === item.finding.id;
          if (step.kind === "votes") this.vote(item, step.member, step.votes.find(about));
          else this.reply(item, step.replies.find(about));
        }
      }
    }
  }

  votesOwed(member: string): DebatedFinding[] {
    return this.items.filter(
      ({ finding, heard }) => finding.author !== member && !heard.has(member),
    );
  }

  repliesOwed(member: string): DebatedFinding[] {
    return this.items.filter(
      ({ finding, waiting }) => finding.author === member && waiting.size > 0,
    );
  }

  private raise(finding: PanelFinding): void {
    this.byId.set(finding.id, newDebatedFinding(finding));
  }

  /** The gravest wording leads. A finding that has been voted on keeps its place, and swallows nothing graver. */
  private merge(ids: string[]): void {
    const isNew = ({ finding }: DebatedFinding): boolean => !this.sorted.has(finding.id);
    const failed = ({ finding }: DebatedFinding): number =>
      Number(finding.citation === "not found");
    const [lead, ...rest] = this.items
      .filter(({ finding }) => ids.includes(finding.id))
      .sort(
        (a, b) =>
          bySeverity(a.finding, b.finding) ||
          Number(isNew(a)) - Number(isNew(b)) ||
          failed(a) - failed(b),
      );
    for (const item of rest) {
      const { author } = item.finding;
      // Only a member's own vote can undo a merge, and nobody votes on their own finding or twice on another.
      if (!lead || !isNew(item) || item.duplicates.length > 0 || lead.stances.has(author)) continue;
      if (lead.duplicates.some((same) => same.author === author)) continue;

      lead.duplicates.push(item.finding);
      this.byId.delete(item.finding.id);
    }
  }

  private vote(item: DebatedFinding, member: string, vote?: Vote): void {
    item.heard.add(member);
    if (!vote) return;

    const earlier = item.messages.filter(({ from }) => from === member).length;
    item.messages.push({ ...vote, from: member });
    item.stances.set(member, vote);
    if (earlier === 0 || (vote.vote === "disagree" && earlier < this.rounds))
      item.waiting.add(member);

    const own = item.duplicates.find(({ author }) => author === member);
    if (!own || !vote.apart) return;

    item.duplicates = item.duplicates.filter((duplicate) => duplicate !== own);
    this.raise(own);
  }

  private reply(item: DebatedFinding, reply?: AuthorReply): void {
    const { author } = item.finding;
    const senders = item.waiting;
    item.waiting = new Set();
    if (!reply) return;

    item.messages.push({ ...reply, from: author });
    item.stances.set(author, { vote: reply.decision === "withdraw" ? "disagree" : "agree" });

    const revised = reply.decision === "revise" && reply.revised;
    if (revised) {
      item.original ??= item.finding;
      item.finding = { ...item.finding, ...revised };
      item.heard.clear();
    }

    for (const [member, { vote }] of item.stances) {
      if (member === author) continue;
      // Assent to the old wording says nothing about the new.
      if (revised && vote === "agree") item.stances.delete(member);
      const unsettled =
        reply.decision === "withdraw"
          ? vote === "agree"
          : vote === "disagree" && senders.has(member);
      if (unsettled) item.heard.delete(member);
    }
  }
}
