import { answerStatus, hasFootnote } from "./answers.ts";
import type { Objection } from "./entry.ts";
import { isKeywordLine, type Line, labelled, plainText } from "./lines.ts";
import { blockerLabel, headingLevel, isBlank, isBullet, isRule } from "./passages.ts";

const WRITTEN_LABEL =
  /^.*?B(?:-|locker ?[#B]?)?\d+(?:(?:,? and | ?[,&/+] ?|[–-])B\d+)*[*_`]*(?:\s*\([^)]*\))?[*_]*[\])]?\s*[:：—–.-]?(?:[*_`]+(?=\s|$))?\s*/i;
const NOTHING = /^(?:none|n\/a|nothing)\W*$/i;
/** The words with which a reviewer turns from its blockers to its remarks. */
const REMARKS =
  /^(?:no[nt][ -]?block(?:ing|ers?)|(?:(?:other|minor|further) )?(?:remarks?|nits?)|minor(?: points?| notes?)?|other (?:notes|points))\b[^.:]{0,30}(?:[:.]|$)/i;
const MAX_LENGTH = 100_000;

export interface ObjectionReading {
  objections: Objection[];
  /** The lines that hold them. */
  lines: Set<Line>;
}

/** The `B1:` lines and table rows of a review, each with the text that runs on from it. */
export function readObjections(lines: Line[]): ObjectionReading {
  const reading: ObjectionReading = { objections: [], lines: new Set() };

  for (const [at, line] of lines.entries()) {
    const found = rowObjection(line) ?? lineObjection(lines, at);
    if (!found) continue;

    const { ids, text, below } = found;
    const isFootnoted = [line, ...below].some(({ raw }) => hasFootnote(raw));
    const status = found.status === "resolved" && isFootnoted ? "open" : found.status;
    const kept =
      text.length > MAX_LENGTH ? `${text.slice(0, MAX_LENGTH)}… (the review has the rest)` : text;
    reading.objections.push(...ids.map((id) => ({ id, status, text: kept })));
    for (const held of [line, ...below]) reading.lines.add(held);
  }
  return reading;
}

type FoundObjection = Omit<Objection, "id"> & { ids: string[]; below: Line[] };

function lineObjection(lines: Line[], at: number): FoundObjection | undefined {
  const line = lines[at] as Line;
  const label = blockerLabel(line.plain);
  if (!label || NOTHING.test(label.rest)) return undefined;

  const { ids, aside, rest } = label;
  const following = linesUntilNextPart(lines, at);
  const firstWords = rest || (following.find(({ plain }) => plain)?.plain ?? "");
  const isAnswer = (answerStatus(firstWords) ?? answerStatus(aside)) === "resolved";

  // An objection has its experiment in a later paragraph. What follows an answer is about something else.
  const below = isAnswer && rest !== "" && !isTitle(line) ? firstParagraph(following) : following;
  const further = [line, ...below].map(({ own, raw }) => (own ? plainText(raw) : "")).join(" ");
  const status =
    answerStatus(firstWords, `${aside} ${further}`) ??
    answerStatus(aside, `${rest} ${further}`) ??
    "new";

  const text = [line.raw.replace(WRITTEN_LABEL, ""), ...below.map(({ raw }) => raw)]
    .join("\n")
    .trim();
  return { ids, status, text, below };
}

function rowObjection(line: Line): FoundObjection | undefined {
  if (!line.plain.startsWith("|")) return undefined;

  const [first = "", ...others] = cellsOf(line.plain);
  const label = blockerLabel(first);
  if (!label) return undefined;

  const cells = [label.aside, label.rest, ...others].filter(Boolean);
  const statuses = cells.map((cell, i) => answerStatus(cell, cells.slice(i + 1).join(". ")));
  const status = statuses.includes("open") ? "open" : (statuses.find(Boolean) ?? "new");

  const [written = "", ...rest] = cellsOf(line.raw);
  const text = [written.replace(WRITTEN_LABEL, ""), ...rest].filter(Boolean).join(" | ");
  return { ids: label.ids, status, text, below: [] };
}

function cellsOf(row: string): string[] {
  return row
    .split(/(?<!\\)\|/)
    .slice(1)
    .map((cell) => cell.trim());
}

/** Up to the next blocker, keyword line, remarks, or heading that is not one of its own subheadings. */
function linesUntilNextPart(lines: Line[], at: number): Line[] {
  const level = headingLevel(lines[at] as Line) || Number.POSITIVE_INFINITY;
  const following: Line[] = [];

  for (let i = at + 1; i < lines.length; i++) {
    const line = lines[i] as Line;
    const isDetail =
      (isBullet(line) || /^\s/.test(line.raw)) && labelled(line, "files") !== undefined;
    const isHeading = headingLevel(line) > 0 && headingLevel(line) <= level;
    const isBlocker = blockerLabel(line.plain) !== undefined || rowObjection(line) !== undefined;
    if (
      isBlocker ||
      isHeading ||
      isRule(line) ||
      REMARKS.test(line.plain) ||
      (isKeywordLine(line) && !isDetail)
    )
      break;

    following.push(line);
  }
  return following;
}

function firstParagraph(lines: Line[]): Line[] {
  const startsAnother = (line: Line, i: number): boolean =>
    i > 0 &&
    isBlank(lines[i - 1] as Line) &&
    line.own &&
    /^[^\s|]/.test(line.raw) &&
    !isBullet(line);
  const end = lines.findIndex(startsAnother);
  return end < 0 ? lines : lines.slice(0, end);
}

function isTitle(line: Line): boolean {
  return headingLevel(line) > 0 || /^\*\*.*\*\*\s*$/.test(line.raw);
}
