import { plural } from "../platform/text.ts";
import type { Shelf, Source } from "./sources.ts";

/** A path with spaces counts inside backticks. The bounds keep the search quick in text of any length. */
const CITATION =
  /(?:(?<=`)(?<spaced>[^`\n:]{1,300})(?=:[\d:–-]+`)|(?<![\p{L}\d_./\\:@+~-])(?<bare>[\p{L}\d_./\\@+~-](?:[\p{L}\d_./\\@+~-]|(?<=\/)[[(]|[\])](?=[/.])){0,300})):L?(?<first>\d+)(?:[-–]L?(?<last>\d+))?(?::\d+)?(?!\.?\d)`?/gu;
const MARK = " (citation fails: ";
const FILE_NAME = /(\.\p{L}[\p{L}\d]*|(^|\/)(Makefile|Dockerfile|LICENSE|README))$/u;
const HOST = /^[^/]*\.(com|org|net|io|dev|edu|gov|local|internal|invalid|test)(\/|$)/i;

export interface Marked {
  /** The text, with a mark after each citation that does not hold. */
  text: string;
  /** Each of those, with what is wrong. */
  wrong: string[];
}

/** Checks each `path:line` in a text. That a line exists does not show that it says what is claimed. */
export async function markCitations(text: string, shelf: Shelf): Promise<Marked> {
  const marked: Marked = { text: "", wrong: [] };
  let done = 0;
  for (const { 0: whole, index, groups = {} } of text.matchAll(CITATION)) {
    const path = groups.spaced ?? groups.bare ?? "";
    const problem = await placeProblem(shelf, path, Number(groups.first), Number(groups.last ?? groups.first));
    if (!problem || text.startsWith(MARK, index + whole.length)) continue;
    marked.text += `${text.slice(done, index + whole.length)}${MARK}${problem})`;
    marked.wrong.push(`${whole.replace("`", "")} (${problem})`);
    done = index + whole.length;
  }
  return { text: marked.text + text.slice(done), wrong: marked.wrong };
}

/** The line at which a quotation begins, the nearest to `near` if there are several. Spacing and quote marks may differ. */
export function findQuote({ lines = [] }: Source, quote: string, near: number): number | undefined {
  const pieces = lines.map(({ text }) => squeeze(text));
  const whole = pieces.join("");
  const wanted = squeeze(quote);
  const [head = "", ...rest] = whole.includes(wanted) ? [wanted] : wanted.split(/\[?\.\.\.\]?/).filter(Boolean);
  if (head.length < 3) return undefined;
  let best: number | undefined;
  let line = 0;
  let lineEnd = pieces[0]?.length ?? 0;
  for (
    let at = whole.indexOf(head);
    at >= 0 && follows(whole, at + head.length, rest);
    at = whole.indexOf(head, lineEnd)
  ) {
    while (lineEnd <= at) lineEnd += pieces[++line]?.length ?? 1;
    const number = lines[line]?.number ?? 0;
    if (best === undefined || Math.abs(number - near) < Math.abs(best - near)) best = number;
    if (number >= near) break;
  }
  return best;
}

async function placeProblem(shelf: Shelf, path: string, first: number, last: number): Promise<string | undefined> {
  const found = await shelf.find(path);
  if (found.length === 0) {
    // The backticks may hold words before the path.
    if (path.includes(" ")) return placeProblem(shelf, path.slice(path.lastIndexOf(" ") + 1), first, last);
    return FILE_NAME.test(path) && !HOST.test(path) ? "no such file" : undefined;
  }
  const length = Math.max(...found.map(({ lines }) => lines?.length ?? Number.POSITIVE_INFINITY));
  if (first === 0) return "lines count from 1";
  return Math.max(first, last) > length ? `the file has ${plural(length, "line")}` : undefined;
}

function follows(whole: string, from: number, parts: string[]): boolean {
  let at = from;
  return parts.every((part) => {
    const found = whole.indexOf(part, at);
    at = found + part.length;
    return found >= 0;
  });
}

function squeeze(text: string): string {
  return text
    .normalize("NFKC")
    .replace(/\s+/g, "")
    .replace(/[‘’]/g, "'")
    .replace(/[“”]/g, '"')
    .replace(/[‐-―−]/g, "-");
}
