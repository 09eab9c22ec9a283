import { oneLine } from "../platform/text.ts";
import type { Objection } from "./entry.ts";
import { type Line, labelled, readLines } from "./lines.ts";
import { readVerdict, startsWithCondition } from "./verdict.ts";
import { type Judge, REPORT_SECTIONS, taskId, type Verdict } from "./words.ts";

const OBJECTION = /^B(\d{1,6})(?: ?\(([^)]*)\))? ?(?:[:：]|[—–]|[-.] ) ?(.*)$/i;
const KEYWORDS = "(?:final )?verdict|escalate|files|reversed by";
const NOTHING = /^\W*(?:$|(?:none|no|n\/a|nothing|not needed|not required|false)(?: needed)?(?:\W*$|\s*[.,;(—–-]))/i;
const MAX_OBJECTION_LENGTH = 20_000;

export interface Review {
  verdict?: Verdict;
  objections: Objection[];
  escalate?: string;
  files: string[];
  /** How the reply breaks its format, in words for its writer. */
  problems: string[];
}

export function readReview(text: string, judge: Judge): Review {
  const lines = readLines(text);
  const { verdict, problem } = readVerdict(lines, judge);
  const objections = lines.flatMap((_, i) => objectionAt(lines, i));
  const problems = problem ? [problem] : [];
  const standing = objections.find(({ status }) => status !== "resolved");
  const conflict = verdict === "APPROVE" && standing;
  if (conflict)
    problems.push(`It approves while ${standing.id} stands. Request changes, or write that point without a B number.`);
  if (judge === "senior-reviewer" && valuesOf(lines, "reversed by").length === 0) {
    problems.push('It needs a line "Reversed by: <the evidence that would reverse this decision>".');
  }
  return {
    verdict: conflict ? undefined : verdict,
    objections,
    escalate: escalation(lines),
    files: filesOf(lines),
    problems,
  };
}

/** An executor's report. A verdict in it means nothing. */
export function readReport(text: string): { escalate?: string; problems: string[] } {
  const lines = readLines(text);
  const missing = REPORT_SECTIONS.filter((name) => !lines.some((line) => labelled(line, name) !== undefined));
  const problem = `It lacks ${missing.map((name) => `"${name}:"`).join(", ")}. Start a line with each.`;
  return { escalate: escalation(lines), problems: missing.length > 0 ? [problem] : [] };
}

/** An orchestrator's brief: the distinct IDs on its `Task:` lines, and its trigger. */
export function readBrief(text: string): { tasks: string[]; escalate?: string } {
  const lines = readLines(text);
  const ids = lines.flatMap((line) => {
    const word = /^[`[]?([^\s`\],;:]+?)[`\]]?(?:\.?$|[.,;:] | [(—–-])/.exec(labelled(line, "task(?: id)?") ?? "")?.[1];
    return (word && taskId(word)) || [];
  });
  return { tasks: [...new Set(ids)], escalate: escalation(lines) };
}

/** What follows a label on each line that has it, or stands under it where it is a heading. */
function valuesOf(lines: Line[], label: string): string[] {
  const said = lines.filter(({ plain }) => plain);
  return said.flatMap((line, i) => {
    const value = labelled(line, label);
    const next = said[i + 1];
    if (value !== "") return value ?? [];
    return next && labelled(next, KEYWORDS) === undefined ? next.plain : [];
  });
}

function escalation(lines: Line[]): string | undefined {
  const trigger = valuesOf(lines, "(?:escalation signal: )?escalate").find((value) => !NOTHING.test(value));
  return trigger && oneLine(trigger, 500);
}

/** Paths come from the raw line, since `__init__.py` is not emphasis. */
function filesOf(lines: Line[]): string[] {
  return lines
    .filter((line) => labelled(line, "files"))
    .flatMap(({ raw }) => raw.replace(/^[^:]*:(?:\*\*|__(?=\s))?/, "").split(/[,;]/))
    .map((item) => item.replace(/[`"]|\*\*/g, "").trim())
    .flatMap((item) => [item, ...item.split(/\s+/)])
    .map((path) => path.replace(/(?::\d+(?:-\d+)?)?\.?$/, ""))
    .filter(Boolean);
}

function objectionAt(lines: Line[], i: number): Objection[] {
  const [, number, aside = "", rest = ""] = OBJECTION.exec(lines[i]?.plain ?? "") ?? [];
  if (!number || (rest && NOTHING.test(rest) && rest.length < 15)) return [];
  const first = lines[i]?.raw.replace(/^.*?B\d+[*_]*(?:\s*\([^)]*\))?[*_]*\s*[:：—–.-](?:[*_]+(?=\s|$))?\s*/i, "");
  const text = [first, ...continuation(lines, i + 1)].join("\n").trim().slice(0, MAX_OBJECTION_LENGTH);
  return [{ id: `B${Number(number)}`, status: statusOf(rest) ?? statusOf(aside) ?? "new", text }];
}

function statusOf(words: string): "open" | "resolved" | undefined {
  const after = /^resolved\b(.*)/i.exec(words)?.[1];
  if (after !== undefined) {
    const qualified = /^\W*(?:\?|(?:in )?part|mostly|no\b|not\b)|^\?/i.test(after);
    return qualified || (startsWithCondition(after) && !/^\W*(?:with|after)\b/i.test(after)) ? "open" : "resolved";
  }
  return /^(?:(?:still |remains )?open|unresolved|(?:not(?: yet)?|part\w+|mostly) resolved)\b/i.test(words)
    ? "open"
    : undefined;
}

/** An objection runs on to the next keyword, heading or paragraph that is not indented under it. */
function continuation(lines: Line[], from: number): string[] {
  const kept: string[] = [];
  for (let line = lines[from]; line; line = lines[from + kept.length]) {
    const keyword = OBJECTION.test(line.plain) || labelled(line, KEYWORDS) !== undefined;
    const paragraph = kept.length > 1 && kept.at(-1)?.trim() === "" && /^[^\s*-]/.test(line.raw);
    if (keyword || (line.own && (paragraph || line.raw.startsWith("#")))) break;
    kept.push(line.raw);
  }
  return kept;
}
