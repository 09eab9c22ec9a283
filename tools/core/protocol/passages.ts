import { answerStatus } from "./answers.ts";
import { isKeywordLine, type Line } from "./lines.ts";

/** A blocker's label at the start of a line, whatever marks stand around it. */
const BLOCKER_LABEL =
  /^[^\w|]*(?:\[[ x]\] )?(?:B-?|Blocker ?[#B]?)(\d{1,6})`?(?: ?\(([^)]*)\))?(?: ?(?:[:：]|[—–]|[-.] )|[\])]:?|(?= (?:is|remains|resolved|open)\b)|$)`? ?(.*)$/i;
/** "B1, B2 and B3", or "B1–B3". */
const LABEL_LIST =
  /^([^\w|]*)(B\d{1,2}(?:(?:,? and | ?[,&/+] ?|[–-])B\d{1,2})+)\b(?: (?=are\b|remain\b))?/i;
const BULLET = /^\s*(?:[-*+•]|\d+[.)])\s+/;

export interface BlockerLabel {
  id: string;
  /** Every blocker that the line speaks of, since one answer may serve several. */
  ids: string[];
  /** What stands in brackets after the label. */
  aside: string;
  rest: string;
}

export function blockerLabel(plain: string): BlockerLabel | undefined {
  return sharedAnswer(plain) ?? singleLabel(plain);
}

/** Zero for a line that is no heading. */
export function headingLevel({ own, raw }: Line): number {
  return (own && /^ {0,3}(#{1,6})\s/.exec(raw)?.[1]?.length) || 0;
}

export function isBlank({ raw }: Line): boolean {
  return raw.trim() === "";
}

export function isRule({ own, raw }: Line): boolean {
  return own && /^\s*(?:-{3,}|\*{3,}|_{3,})\s*$/.test(raw);
}

export function isBullet({ raw }: Line): boolean {
  return BULLET.test(raw);
}

export function withoutBullet(raw: string): string {
  return raw.replace(BULLET, "").trim();
}

export interface Passage {
  /** What follows the label on its own line, as it was typed. */
  value: string;
  /** The lines that belong to it: the rest of its paragraph, and a list that it introduces. */
  below: Line[];
}

/** What stands after each `Label:`, whole and with its marks, since `__init__.py` and `2*N` are not emphasis. */
export function passagesOf(lines: Line[], label: string): Passage[] {
  const start = new RegExp(
    `^(\\W*?|\\s*\\d+[.)] +\\W*?)_*(?:${label})(?: \\d+| ?\\([^()]*\\))?([*_\`]*) ?(?:[:：]|\\s*$)`,
    "i",
  );

  return lines.flatMap((line, at) => {
    const match = line.own ? start.exec(line.raw.slice(0, 200)) : null;
    if (!match) return [];

    const opener = match[2] ? "" : (/[*_`]+(?=[a-z])/i.exec(match[0])?.[0] ?? "");
    const value = withoutCloser(line.raw.slice(match[0].length).trim(), opener);
    return { value, below: linesBelow(lines, at, start, value === "" || value.endsWith(":")) };
  });
}

/** The marks that opened before a label close either just after it or at the end of the line. */
function withoutCloser(value: string, opener: string): string {
  const closer = [...opener].reverse().join("");
  if (closer === "") return value;
  if (value.startsWith(closer)) return value.slice(closer.length).trim();
  return value.endsWith(closer) ? value.slice(0, -closer.length).trim() : value;
}

function linesBelow(lines: Line[], at: number, start: RegExp, introduces: boolean): Line[] {
  const label = lines[at] as Line;
  const below: Line[] = [];
  let afterGap = false;

  for (let i = at + 1; i < lines.length; i++) {
    const line = lines[i] as Line;
    if (isBlank(line)) {
      afterGap = true;
      continue;
    }

    const isSibling = isBullet(label) && isBullet(line) && indentOf(line) <= indentOf(label);
    if (isSibling || endsPassage(line) || start.test(line.raw.slice(0, 200))) break;

    const continuesList =
      introduces && (below.length === 0 || (isBullet(line) && below.some(isBullet)));
    if (afterGap && !continuesList) break;

    below.push(line);
    afterGap = false;
  }
  return below;
}

export function endsPassage(line: Line): boolean {
  return (
    headingLevel(line) > 0 ||
    isRule(line) ||
    isKeywordLine(line) ||
    blockerLabel(line.plain) !== undefined
  );
}

function singleLabel(plain: string): BlockerLabel | undefined {
  const [, number, aside = "", rest = ""] = BLOCKER_LABEL.exec(plain) ?? [];
  const id = `B${Number(number)}`;
  return number ? { id, ids: [id], aside, rest } : undefined;
}

function sharedAnswer(plain: string): BlockerLabel | undefined {
  const [whole, marks, list] = LABEL_LIST.exec(plain) ?? [];
  if (!whole || !list) return undefined;

  const label = singleLabel(
    `${marks}B1${whole.endsWith(" ") ? ": " : ""}${plain.slice(whole.length)}`,
  );
  if (!label || (label.rest && !answerStatus(label.rest))) return undefined;

  const ids = [...list.matchAll(/(\d+)(?:[–-]B(\d+))?/gi)].flatMap(([, first, last = first]) =>
    Array.from({ length: Number(last) - Number(first) + 1 }, (_, i) => `B${Number(first) + i}`),
  );
  return ids[0] ? { ...label, id: ids[0], ids } : undefined;
}

function indentOf({ raw }: Line): number {
  return raw.search(/\S/);
}
