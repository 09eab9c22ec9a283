import * as v from "valibot";
import { field, passage, text, words } from "../seats/schema.ts";

export const SEVERITIES = ["critical", "major", "minor", "nit"] as const;

const claim = {
  severity: v.picklist(SEVERITIES),
  title: words("The claim, in one line."),
  detail: words("What goes wrong, when, and how you know."),
  fix: words("What to do about it."),
};

const finding = v.object({
  ...claim,
  file: words("The name of the material, or a path from the top of the project."),
  line: field(v.number(), "The line where the quotation begins. For a PDF, the page."),
  quote: passage(
    "A few words or lines from that place, copied exactly, without line numbers or diff marks.",
  ),
});

const review = v.object({
  summary: words("What you examined and what you conclude, in a short paragraph."),
  findings: v.array(finding),
  doneWell: v.array(words("Something that you checked and found sound.")),
  recommendations: field(
    v.array(words("One step.")),
    "Only what goes beyond the fixes in your findings.",
  ),
  earlier: field(
    v.array(
      v.object({
        id: words("Such as E1."),
        reason: words("Your evidence."),
        status: v.picklist(["resolved", "open", "unclear"]),
      }),
    ),
    "One for each earlier finding, if you were given any.",
  ),
});

const vote = v.object({
  finding: words("Its ID."),
  counter: text("The strongest argument against the finding. Needed before you may agree."),
  reason: words("Your message to its author: why the finding stands or falls, with evidence."),
  vote: v.picklist(["agree", "disagree", "abstain"]),
  apart: field(
    v.boolean(),
    "True only if a finding of yours was merged into this one and is not the same.",
  ),
});

const reply = v.object({
  finding: words("Its ID."),
  message: words("Your answer to those who wrote to you."),
  decision: v.picklist(["maintain", "revise", "withdraw"]),
  revised: field(
    v.nullable(v.object(claim)),
    "The finding as it now stands if you revise it, or else null.",
  ),
});

/** A conversation has one schema, so it has a part for each phase. */
export const MEMBER_ANSWER = v.object({
  review: field(v.nullable(review), "Null unless you were asked for your review."),
  votes: field(v.array(vote), "Empty unless you were asked to vote."),
  replies: field(v.array(reply), "Empty unless you were asked to reply."),
  missingExpertise: text(
    "A field, in a few words, that this target needs and nobody on the panel has. Usually empty.",
  ),
});

export const NOMINATION = v.object({
  members: v.array(
    v.object({
      name: words('A name from the list, or "expert:<field>".'),
      role: words("Their role on this panel, in a few words."),
      perspective: words("How they will look at this target, in one sentence."),
      hope: words("What we hope to learn from them, in one sentence."),
    }),
  ),
});

export const DUPLICATES = v.object({
  groups: field(
    v.array(v.array(words("An ID."))),
    "Each group holds the IDs of findings that are one and the same.",
  ),
});

export type Severity = (typeof SEVERITIES)[number];
export type MemberAnswer = v.InferOutput<typeof MEMBER_ANSWER>;
export type WrittenReview = v.InferOutput<typeof review>;
export type WrittenFinding = v.InferOutput<typeof finding>;
export type Vote = v.InferOutput<typeof vote>;
export type AuthorReply = v.InferOutput<typeof reply>;

/** Critical and major findings need everyone's vote, and can block a task. */
export function isSerious({ severity }: { severity: Severity }): boolean {
  return severity === "critical" || severity === "major";
}

export function bySeverity(a: { severity: Severity }, b: { severity: Severity }): number {
  return SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity);
}
