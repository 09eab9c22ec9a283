import { LOG_FILE, SETTINGS_FILE } from "../../core/protocol/layout.ts";
import type { Settings } from "../../core/protocol/settings.ts";
import type { Problem } from "../../platform/findings.ts";
import { startsWithDate } from "./dates.ts";
import { type Block, NEXT_ACTION, sections } from "./outline.ts";

const TO_LOG = `Move it to ${LOG_FILE}.`;
/** A check box, brackets and symbols. */
const ORNAMENT = /^(?:\[[ xX]\] )?[^\p{L}\d`]*/u;

export function sizeProblems(text: string, { maxLines, maxKB }: Settings["state"]): Problem[] {
  const clean = text.replaceAll("\r\n", "\n").trimEnd();
  const lines = clean.split("\n").length;
  const bytes = Buffer.from(clean);
  const remedy = `Move what is no longer the present to ${LOG_FILE}, or raise the limit in ${SETTINGS_FILE}.`;
  const problems: Problem[] = [];
  if (lines > maxLines)
    problems.push({
      line: maxLines + 1,
      problem: `the file has ${lines} lines, and the limit is ${maxLines}`,
      remedy,
    });
  if (bytes.length > maxKB * 1024) {
    const line = bytes.toString("latin1", 0, maxKB * 1024).split("\n").length;
    const size = Math.ceil(bytes.length / 102.4) / 10;
    problems.push({ line, problem: `the file has ${size} KB, and the limit is ${maxKB}`, remedy });
  }

  return problems;
}

export function contentProblems(
  blocks: Block[],
  { maxNextActionLines }: Settings["state"],
): Problem[] {
  return [...nextActionProblems(blocks, maxNextActionLines), ...blocks.flatMap(historyProblems)];
}

function nextActionProblems(blocks: Block[], limit: number): Problem[] {
  const [first, second] = sections(blocks, NEXT_ACTION);
  const [heading, ...body] = first ?? [];
  const at = (line: number, problem: string, remedy: string): Problem[] => [
    { line, problem, remedy },
  ];
  if (!heading)
    return at(
      1,
      'there is no "Next highest-value action" section',
      "Add that heading, and one action under it.",
    );
  if (second?.[0])
    return at(second[0].line, "this is a second next action", "Keep only the most valuable one.");

  const lines = body.reduce((sum, { source }) => sum + source.split("\n").length, 0);
  const length = body.reduce((sum, { source }) => sum + source.length, 0);
  const shorten = "Name one action, and move the rest to the open hypotheses or the log.";
  if (length === 0)
    return at(heading.line, "the next action is empty", "Name the one most valuable action.");
  if (lines > limit)
    return at(
      heading.line,
      `the next action has ${lines} lines, and the limit is ${limit}`,
      shorten,
    );

  return length > limit * 200
    ? at(
        heading.line,
        `the next action has ${length} characters, and the limit is ${limit * 200}`,
        shorten,
      )
    : [];
}

function historyProblems({ kind, line, text, struck }: Block): Problem[] {
  const problems: Problem[] = [];
  const start = text.slice(0, 200).replace(ORNAMENT, "");
  if (kind === "item" && startsWithDate(start))
    problems.push({ line, problem: "a dated bullet is history", remedy: TO_LOG });
  if (kind !== "code" && /^[\d. ]*addend(?:um|a)\b/i.test(start))
    problems.push({
      line,
      problem: "an addendum is history",
      remedy: "Rewrite the text that it corrects.",
    });
  if (struck)
    problems.push({ line: struck, problem: "struck-out text is history", remedy: TO_LOG });

  return problems;
}
