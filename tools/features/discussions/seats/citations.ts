import { plural } from "../../../platform/text.ts";
import type { CitableSource, ProjectFiles } from "./sources.ts";

/** A path with spaces counts inside backticks. The bounds keep the search quick in text of any length. */
const CITATION =
  /(?:(?<=`)(?<spaced>[^`\n:]{1,300})(?=:[\d:–-]+`)|(?<![\p{L}\d_./\\:@+~-])(?<bare>[\p{L}\d_./\\@+~-](?:[\p{L}\d_./\\@+~-]|(?<=\/)[[(]|[\])](?=[/.])){0,300})):L?(?<first>\d+)(?:[-–]L?(?<last>\d+))?(?::\d+)?(?!\.?\d)`?/gu;
const MARK = " (citation fails: ";
const FILE_NAME = /(\.\p{L}[\p{L}\d]*|(^|\/)(Makefile|Dockerfile|LICENSE|README))$/u;
const HOST = /^[^/]*\.(com|org|net|io|dev|edu|gov|local|internal|invalid|test)(\/|$)/i;

/** A large table is quoted many times. */
const levelled = new WeakMap<CitableSource, string>();
/** Only this many characters of a quotation are checked, which is more than a report shows. */
const MAX_QUOTE = 500;

export interface Marked {
  /** The text, with a mark after each citation that does not hold. */
  text: string;
  /** Each of those, with what is wrong. */
  wrong: string[];
}

/** Checks each `path:line` in a text. That a line exists does not show that it says what is claimed. */
export async function markCitations(text: string, projectFiles: ProjectFiles): Promise<Marked> {
  const marked: Marked = { text: "", wrong: [] };
  let done = 0;
  for (const { 0: whole, index, groups = {} } of text.matchAll(CITATION)) {
    const path = groups.spaced ?? groups.bare ?? "";
    const problem = await placeProblem(
      projectFiles,
      path,
      Number(groups.first),
      Number(groups.last ?? groups.first),
    );
    if (!problem || text.startsWith(MARK, index + whole.length)) continue;

    marked.text += `${text.slice(done, index + whole.length)}${MARK}${problem})`;
    marked.wrong.push(`${whole.replace("`", "")} (${problem})`);
    done = index + whole.length;
  }
  return { text: marked.text + text.slice(done), wrong: marked.wrong };
}

/** The line at which a quotation begins, the nearest to `near` if there are several. Spacing and quote marks may differ. */
export function findQuote(source: CitableSource, quote: string, near: number): number | undefined {
  const text = levelled.get(source) ?? level(source.text ?? "");
  levelled.set(source, text);

  const wanted = level(quote).replace(/\s+/g, "").slice(0, MAX_QUOTE);
  const parts =
    !wanted.includes("...") || loosely(wanted).test(text)
      ? [wanted]
      : wanted.split(/\[?\.\.\.\]?/).filter(Boolean);
  const [head, ...rest] = parts.map(loosely);
  if (!head || (parts[0]?.length ?? 0) < 3) return undefined;

  let best: number | undefined;
  let line = 0;
  let lineEnd = text.indexOf("\n");

  for (const { 0: found, index } of text.matchAll(head)) {
    if (!follows(text, index + found.length, rest)) break;
    for (; lineEnd >= 0 && lineEnd < index; line++) lineEnd = text.indexOf("\n", lineEnd + 1);

    const number = source.numbers?.[line] ?? line + 1;
    if (best === undefined || Math.abs(number - near) < Math.abs(best - near)) best = number;
    if (number >= near) break;
  }

  return best;
}

async function placeProblem(
  projectFiles: ProjectFiles,
  path: string,
  first: number,
  last: number,
): Promise<string | undefined> {
  const found = await projectFiles.find(path);
  if (found.length === 0) {
    // The backticks may hold words before the path.
    if (path.includes(" "))
      return placeProblem(projectFiles, path.slice(path.lastIndexOf(" ") + 1), first, last);
    return FILE_NAME.test(path) && !HOST.test(path) ? "no such file" : undefined;
  }

  const length = Math.max(...found.map(lineCount));
  if (first === 0) return "lines count from 1";

  return Math.max(first, last) > length ? `the file has ${plural(length, "line")}` : undefined;
}

function lineCount({ text }: CitableSource): number {
  if (text === undefined) return Number.POSITIVE_INFINITY;
  let count = 0;
  for (let at = 0; at < text.length; count++) at = text.indexOf("\n", at) + 1 || text.length;
  return count;
}

function follows(text: string, from: number, parts: RegExp[]): boolean {
  let at = from;
  return parts.every((part) => {
    part.lastIndex = at;
    const found = part.test(text);
    at = part.lastIndex;
    return found;
  });
}

/** Matches these characters with any spacing between them. */
function loosely(characters: string): RegExp {
  return new RegExp([...characters].map(RegExp.escape).join("\\s*"), "g");
}

function level(text: string): string {
  return text
    .normalize("NFKC")
    .replace(/[‘’]/g, "'")
    .replace(/[“”]/g, '"')
    .replace(/[‐-―−]/g, "-");
}
