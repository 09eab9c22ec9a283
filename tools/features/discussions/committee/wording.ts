import { oneLine } from "../../../platform/text.ts";
import { bullets, prose, section } from "../seats/writing.ts";
import type { Severity } from "./answers.ts";
import type { Member, MemberReview, PanelFinding, PanelMessage } from "./state.ts";

const DOES = {
  agree: "agrees",
  disagree: "disagrees",
  abstain: "abstains",
  maintain: "maintains it",
  revise: "revises it",
  withdraw: "withdraws it",
};

/** `--again` reads findings back from a report by this form. */
export function headline({
  id,
  severity,
  title,
}: {
  id: string;
  severity: Severity;
  title: string;
}): string {
  return `${id} (${severity}): ${prose(title)}`;
}

export function placeOf({ file, line, citation }: PanelFinding): string {
  if (citation === "unchecked") return line > 0 ? `${file}, page ${line}` : file;
  return line > 0 ? `${file}:${line}` : file;
}

export function citationText(finding: PanelFinding): string {
  const mark = {
    found: "",
    unchecked: " (not text, so not checked)",
    "not found": " **(this quotation is not there)**",
  };
  const quote = oneLine(finding.quote, 400);
  return `${prose(placeOf(finding))}, ${quote.includes("`") ? `"${prose(quote)}"` : `\`${quote}\``}${mark[finding.citation]}`;
}

export function findingText(finding: PanelFinding, more: string[] = []): string {
  const facts = [
    `Where: ${citationText(finding)}`,
    `Fix: ${prose(finding.fix)}`,
    `Raised by: ${prose(finding.author)}`,
    ...more,
  ];
  return [`### ${headline(finding)}`, prose(finding.detail), ...bullets(facts)].join("\n\n");
}

export function messageText(message: PanelMessage): string {
  const from = `**${prose(message.from)}**`;
  if ("vote" in message) {
    const counter = message.counter && ` The case against it: ${prose(message.counter)}`;
    return `${from} ${DOES[message.vote]}: ${prose(message.reason)}${counter}`;
  }

  return `${from} ${DOES[message.decision]}: ${prose(message.message)}`;
}

export function reviewText({
  summary,
  findings,
  doneWell,
  recommendations,
  earlier,
}: MemberReview): string {
  return [
    prose(summary),
    ...section(
      "Findings",
      findings.map((finding) => findingText(finding)),
    ),
    ...section(
      "Earlier findings",
      bullets(earlier.map(({ id, status, reason }) => prose(`${id} is ${status}: ${reason}`))),
    ),
    ...section("Done well", bullets(doneWell.map(prose))),
    ...section("Recommendations", bullets(recommendations.map(prose))),
  ].join("\n\n");
}

export function memberText({ name, role, perspective }: Member): string {
  return `**${prose(name)}**${role ? `, ${prose(role)}` : ""}: ${prose(perspective)}`;
}
