import type { Objection } from "./entry.ts";
import { type Line, labelled } from "./lines.ts";

export const KEYWORDS = "(?:final )?verdict|escalate|files|reversed by";

const OBJECTION = /^(?:B|Blocker ?)(\d{1,6})(?: ?\(([^)]*)\))? ?(?:[:：]|[—–]|[-.] |(?=is |remains )) ?(.*)$/i;
const LABEL = /^.*?B(?:locker ?)?\d+[*_]*(?:\s*\([^)]*\))?[*_]*\s*[:：—–.-]?(?:[*_]+(?=\s|$))?\s*/i;
/** "Fixed" also starts objections, as in "Fixed seeds hide the noise", so it counts only where it stands alone. */
const RESOLVED = /^\W*(?:is )?(?:now )?(?:resolved\b|(?:fixed|addressed|closed)(?= ?(?:$|[.,;:(—–]|- |by |in )))(.*)/i;
const OPEN =
  /^\W*(?:is )?(?:(?:still |remains )?open|unresolved|(?:not(?: yet)?|part\w+|mostly) (?:resolved|fixed|addressed))\b/i;
const QUALIFIER =
  /\?|\b(?:partly|partially|in part|mostly|only|if|unless|provided|pending|assuming|except|but|once|subject to)\b/i;
const AFTERTHOUGHT = /^\W*(?:no\W*$|(?:partly|partially|in part|provided|pending|assuming|except|but)\b)/i;
const MAX_LENGTH = 20_000;

/** The `B1:` lines of a review, each with the text that runs on from it. */
export function readObjections(lines: Line[]): Objection[] {
  return lines.flatMap(({ plain, raw }, i) => {
    const [, number, aside = "", rest = ""] = OBJECTION.exec(plain) ?? [];
    if (!number || /^(?:none|n\/a|nothing)\W*$/i.test(rest)) return [];
    const text = [raw.replace(LABEL, ""), ...continuation(lines, i)].join("\n").trim().slice(0, MAX_LENGTH);
    return [{ id: `B${Number(number)}`, status: statusOf(rest) ?? statusOf(aside) ?? "new", text }];
  });
}

/** A qualifier counts beside the word "resolved". Further on it belongs to the evidence: "resolved. Only one run…". */
function statusOf(words: string): "open" | "resolved" | undefined {
  const after = RESOLVED.exec(words)?.[1];
  if (after === undefined) return OPEN.test(words) ? "open" : undefined;
  const clause = (after.split(/[.:;—–]| - |, (?:which|where|and) /)[0] ?? "").split(" ").slice(0, 8).join(" ");
  return QUALIFIER.test(clause) || AFTERTHOUGHT.test(after) ? "open" : "resolved";
}

/** An objection runs on to the next keyword or heading. Unless it is a heading itself, a new paragraph ends it too. */
function continuation(lines: Line[], at: number): string[] {
  const titled = /^#|^\*\*.*\*\*\s*$/.test(lines[at]?.raw ?? "");
  const kept: string[] = [];
  for (let line = lines[at + 1]; line; line = lines[at + 1 + kept.length]) {
    const keyword = OBJECTION.test(line.plain) || labelled(line, KEYWORDS) !== undefined;
    const paragraph =
      !titled && kept.at(-1)?.trim() === "" && /^[^\s*-]/.test(line.raw) && (kept.length > 1 || isSentence(lines[at]));
    if (keyword || (line.own && (paragraph || line.raw.startsWith("#")))) break;
    kept.push(line.raw);
  }
  return kept;
}

/** Not a bare label or a title that the next paragraph explains. */
function isSentence(line: Line | undefined): boolean {
  return /[.!?]$/.test(line?.plain ?? "");
}
