import { stripVTControlCharacters } from "node:util";

export interface Line {
  raw: string;
  /** False in a quotation, a code block or a comment: there the writer shows words and does not say them. */
  own: boolean;
  /** The line without its heading, list and emphasis marks. Empty unless it is the writer's own. */
  plain: string;
}

/** No keyword line needs more, and it keeps every pattern quick on a line of any length. */
const KEYWORD_WIDTH = 2000;
/** Far past any reply. One line more is read, which tells that there were too many. */
export const MAX_LINES = 100_000;

/** The labels that start a line with a meaning of its own. */
export const KEYWORDS = "(?:final )?verdict|escalate|files|reversed by|established";

const labels = new Map<string, RegExp>();

/** Sorts a message's lines. Hooks call this, and a Markdown library would double the time that they add. */
export function readLines(text: string): Line[] {
  let closer: RegExp | undefined;
  return (text.includes("\u001b") ? stripVTControlCharacters(text) : text)
    .replace(/^\ufeff/, "")
    .split(/\r\n|\r|\n/, MAX_LINES + 1)
    .map((raw) => {
      const start = raw.slice(0, KEYWORD_WIDTH);
      const inside = closer !== undefined;
      if (closer) closer = closer.test(raw) ? undefined : closer;
      else closer = closerOf(start);
      const own = !inside && !closer && !/^\s*(?:[-*+]\s+)?(?:>|<!--)/.test(start);
      return { raw, own, plain: own ? plainText(start) : "" };
    });
}

/** What follows `Label:` on a line, or "" if the label stands alone as a heading. */
export function labelled({ plain }: Line, label: string): string | undefined {
  const pattern = labels.getOrInsertComputed(
    label,
    () => new RegExp(`^(?:${label.replaceAll(" ", "[ _-]")}) ?(?:[:：] ?(.*))?$`, "i"),
  );
  const match = pattern.exec(plain);
  return match ? (match[1] ?? "") : undefined;
}

export function isKeywordLine(line: Line): boolean {
  const bare = { ...line, plain: line.plain.replace(/^\W+|`/g, "") };
  return labelled(bare, KEYWORDS) !== undefined;
}

function closerOf(line: string): RegExp | undefined {
  const fence = /^\s*(?:(?:[-*+]|\d+[.)])\s+)?(`{3,}(?!.*`)|~{3,})/.exec(line)?.[1];
  if (fence) return new RegExp(`^\\s*${fence}${fence[0]}*\\s*$`);
  return /^\s*<!--(?!.*-->)/.test(line) ? /-->/ : undefined;
}

/** A line without its heading, list and emphasis marks. */
export function plainText(line: string): string {
  return line
    .replace(/\s+/g, " ")
    .trim()
    .replace(/^(?:(?:#{1,6}|[-*+•]|\d+[.)]) )+| #+$/g, "")
    .replace(/\*+|(?<![\w\u00c0-\uffff])_+|_+(?![\w\u00c0-\uffff])/g, "")
    .trim();
}
