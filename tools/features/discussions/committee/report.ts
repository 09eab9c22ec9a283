import { plural } from "../../../platform/text.ts";
import { bullets, joined, prose, section } from "../seats/writing.ts";
import { isSerious } from "./answers.ts";
import type { PanelFinding, PanelState } from "./state.ts";
import {
  type Counted,
  consequences,
  type FindingStanding,
  type Rechecked,
  type Tally,
} from "./tally.ts";
import {
  citationText,
  findingText,
  headline,
  memberText,
  messageText,
  placeOf,
} from "./wording.ts";

const STANDINGS = {
  agreed: "Agreed",
  majority: "Majority",
  contested: "Contested",
  withdrawn: "Withdrawn",
};
const SIDES = { agree: "for", disagree: "against", abstain: "no view" };
const PROGRESS = {
  resolved: "Resolved",
  open: "Still open",
  disputed: "Disputed",
  unclear: "Unclear",
};

export interface ReportFrame {
  date: string;
  intake: string;
  absent: Map<string, string>;
  /** Why the panel did not finish. */
  cutShort?: string;
  footer: string;
}

/** The report as Markdown. No model writes or sorts it. */
export function reportText(
  state: PanelState,
  tally: Tally,
  { date, intake, absent, cutShort, footer }: ReportFrame,
): string {
  const { items, earlier } = tally;
  const serious = (standing: FindingStanding): string[] =>
    items.filter((item) => item.standing === standing && isSerious(item.finding)).map(fullItem);
  const reviews = state.members.flatMap(({ name }) => {
    const review = state.reviews.get(name);
    return review ? { ...review, by: ` (${prose(name)})` } : [];
  });

  const members = state.members.map((member) => {
    const { summary, faults = [] } = state.reviews.get(member.name) ?? {};
    const why = absent.get(member.name);
    const notes = [
      why && `**Absent:** ${prose(why)}.`,
      summary && prose(summary),
      faults.length > 0 && `Sent back, and still at fault: ${prose(faults.join(" "))}`,
    ];
    return nested(memberText(member), notes);
  });

  const steps = actions(state, tally).map((action, index) => `${index + 1}. ${prose(action)}`);
  const missing = [...state.missing].map(([member, field]) =>
    prose(`${field} (named by ${member})`),
  );
  const blocks = [
    `# Committee review, ${date}`,
    prose(intake),
    cutShort &&
      `**Incomplete:** ${prose(cutShort)}. Findings that were not put to a vote are listed as contested.`,
    `**${countsText(tally)}**`,
    ...warnings(tally).map((warning) => `> **Unsettled and critical.** ${prose(warning)}`),
    ...section("Members", bullets(members)),
    ...section("Earlier findings", bullets(earlier.map(earlierItem))),
    ...(["agreed", "majority", "contested"] as const).flatMap((standing) =>
      section(STANDINGS[standing], serious(standing)),
    ),
    ...section("Minor items", bullets(items.filter(isMinor).map(shortItem))),
    ...section("Points of debate", bullets(items.filter(wasDebated).map(debateItem))),
    ...section(
      "Done well",
      bullets(reviews.flatMap(({ doneWell, by }) => doneWell.map((point) => prose(point) + by))),
    ),
    ...section("Missing expertise", bullets(missing)),
    ...section("Actions, in order", [steps.join("\n") || "None."]),
    footer,
  ];

  return `${joined(blocks, "\n\n")}\n`;
}

export function counts({ items }: Tally): Record<FindingStanding | "minor", number> {
  const of = (standing: FindingStanding): number =>
    items.filter((item) => item.standing === standing && !isMinor(item)).length;
  return {
    agreed: of("agreed"),
    majority: of("majority"),
    contested: of("contested"),
    minor: items.filter(isMinor).length,
    withdrawn: of("withdrawn"),
  };
}

export function countsText(tally: Tally): string {
  const found = Object.entries(counts(tally)).map(([kind, number]) => `${number} ${kind}`);
  const resolved = tally.earlier.filter(({ progress }) => progress === "resolved").length;
  const earlier = ` Of ${plural(tally.earlier.length, "earlier finding")}, ${resolved} resolved.`;
  return `Findings: ${found.join(", ")}.${tally.earlier.length > 0 ? earlier : ""}`;
}

/** The critical findings that no majority carried. They lead the report, however few hold them. */
export function warnings(tally: Tally): string[] {
  return consequences(tally).escalating.map(({ id, title }) => `${id}: ${title}`);
}

export function actions({ members, reviews }: PanelState, tally: Tally): string[] {
  const serious = consequences(tally).serious.toSorted(
    (a, b) => a.severity.localeCompare(b.severity) || Number(b.carried) - Number(a.carried),
  );
  const fixes = serious.map(({ id, title, fix, carried }) =>
    carried
      ? `${fix ?? `Resolve the earlier finding: ${title}`} (${id})`
      : `Settle whether this holds: ${title} (${id})`,
  );

  const advice = members.flatMap(
    ({ name }) => reviews.get(name)?.recommendations.map((step) => `${step} (${name})`) ?? [],
  );
  const minor = tally.items.some(isMinor) ? ["Go through the minor items."] : [];
  return [...fixes, ...advice, ...minor];
}

function fullItem(item: Counted): string {
  const { finding, standing, stances, messages } = item;
  const positions = [...stances].flatMap(([member, { vote }]) => {
    // A second vote often says only that the first one stands, so each reason for the final vote is given.
    const reasons = messages
      .filter(
        (message) => message.from === member && (!("vote" in message) || message.vote === vote),
      )
      .map((message) => ("vote" in message ? message.reason : message.message));
    const shown = reasons.length > 0 && (standing === "contested" || vote !== "agree");
    return shown
      ? `**${prose(member)}**, ${SIDES[vote]}: ${prose([...new Set(reasons)].join(" "))}`
      : [];
  });
  return findingText(finding, [...duplicates(item), `Votes: ${votes(item)}`, ...positions.sort()]);
}

function shortItem(item: Counted): string {
  const { finding } = item;
  const facts = [
    prose(finding.detail),
    `Where: ${citationText(finding)}`,
    `Fix: ${prose(finding.fix)}`,
    ...duplicates(item),
  ];
  return nested(headline(finding), [...facts, `Votes: ${votes({ ...item, silent: [] })}`]);
}

function debateItem(item: Counted): string {
  const { finding, original, messages, standing } = item;
  const first = original ?? finding;
  const told = original || standing === "withdrawn";
  const raised =
    told &&
    `Raised by ${prose(first.author)} as ${first.severity}, at ${prose(placeOf(first))}: ${claimText(first)}`;
  const ended = isMinor(item) ? "A minor item" : STANDINGS[standing];
  const dropped = standing === "withdrawn" ? duplicates(item) : [];

  return nested(`On ${finding.id}, ${prose(finding.title)}`, [
    raised,
    ...dropped,
    ...byMember(messages).map(messageText),
    `How it ended: **${ended}**; ${votes(item)}`,
  ]);
}

/** Votes of one round arrive in any order. This puts them in the same order each time. */
function byMember(messages: Counted["messages"]): Counted["messages"] {
  let round = 0;
  const placed = messages.map((message) => {
    if ("decision" in message) round += 2;
    return { message, at: "decision" in message ? round - 1 : round };
  });
  return placed
    .sort((a, b) => a.at - b.at || a.message.from.localeCompare(b.message.from))
    .map(({ message }) => message);
}

function earlierItem(finding: Rechecked): string {
  const views = finding.views.map(
    ({ member, status, reason }) => `**${prose(member)}**, ${status}: ${prose(reason)}`,
  );
  return nested(`**${PROGRESS[finding.progress]}.** ${headline(finding)}`, [
    prose(finding.detail),
    ...views,
  ]);
}

function duplicates(item: Counted): string[] {
  return item.duplicates.map(
    (same) =>
      `Also raised by ${prose(same.author)} as ${same.severity} (${same.id}): ${claimText(same)} Where: ${citationText(same)} Fix: ${prose(same.fix)}`,
  );
}

function claimText({ title, detail }: PanelFinding): string {
  return prose(`${title.replace(/\.$/, "")}. ${detail}`);
}

function votes({ agree, disagree, silent }: Counted): string {
  const groups = Object.entries({ for: agree, against: disagree, "no view": silent }).filter(
    ([, names]) => names.length > 0,
  );
  return groups
    .map(([side, names]) => `${names.length} ${side} (${prose(names.join(", "))})`)
    .join(", ");
}

function nested(first: string, rest: (string | false | undefined)[]): string {
  return joined([first, ...rest], "\n  - ");
}

function isMinor({ finding, standing }: Counted): boolean {
  return !isSerious(finding) && standing !== "withdrawn";
}

function wasDebated({ messages }: Counted): boolean {
  return messages.some((message) =>
    "vote" in message ? message.vote === "disagree" : message.decision !== "maintain",
  );
}
