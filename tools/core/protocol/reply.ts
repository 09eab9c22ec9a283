import { oneLine } from "../../platform/text.ts";
import { isKeywordLine, type Line, labelled, MAX_LINES, readLines } from "./lines.ts";
import { REPORT_SECTIONS, taskId } from "./names.ts";

/** No trigger: a denial, or a condition under which the reader should escalate. */
const NO_TRIGGER =
  /^\W*(?:$|no(?:\W*$|\s*[.,;(—–-]| (?:trigger|escalation|need|reason))|(?:none|n\/a|nothing|false|(?:only )?if|when|unless|trigger>|not (?:needed|required|warranted|necessary|applicable|yet|now|at this))(?!\w))/i;

/** An executor's report, which may stand in a code fence as its example does. A verdict in it means nothing. */
export function readReport(text: string): { escalate?: string; problems: string[] } {
  const lines = readLines(text.replace(/^\s*```\w*\r?\n(.*)```\s*$/s, "$1"));
  const missing = REPORT_SECTIONS.filter(
    (name) => !lines.some((line) => labelled(line, name) !== undefined),
  );
  const problem = `It lacks ${missing.map((name) => `"${name}:"`).join(", ")}. Start a line with each.`;
  const fault = tooLong(lines) ?? (missing.length > 0 && problem);
  return { escalate: escalation(lines), problems: fault ? [fault] : [] };
}

/** An orchestrator's brief: the distinct IDs on its `Task:` lines, and its trigger. */
export function readBrief(text: string): { tasks: string[]; escalate?: string } {
  const lines = readLines(text);
  const ids = lines.flatMap((line) => {
    const [, word = "", more] =
      /^[`[]?([^\s`\],;:]+?)[`\]]?(?:\.?$|([.,;:] | [(—–-]))/.exec(
        labelled(line, "task(?: id)?") ?? "",
      ) ?? [];
    // "Task: Review, carefully, the cache" is a sentence.
    return (more && /^[A-Z]?[a-z]+$/.test(word) ? undefined : taskId(word)) ?? [];
  });
  return { tasks: [...new Set(ids)], escalate: escalation(lines) };
}

export function tooLong(lines: Line[]): string | undefined {
  return lines.length > MAX_LINES
    ? `It has over ${MAX_LINES} lines. Keep logs in files, and give their paths.`
    : undefined;
}

/** What follows a label on each line that has it, or stands under it where it is a heading. */
export function valuesOf(lines: Line[], label: string): string[] {
  const said = lines.filter(({ plain }) => plain);
  return said.flatMap((line, i) => {
    const value = labelled(line, label);
    const next = said[i + 1];
    if (value !== "") return value ?? [];
    return next && !isKeywordLine(next) ? next.plain : [];
  });
}

export function escalation(lines: Line[]): string | undefined {
  const bare = lines.map((line) => ({ ...line, plain: line.plain.replaceAll("`", "") }));
  const signals = valuesOf(bare, "escalation signal").flatMap(
    (value) => /^(?!no)(?:.*\bescalate:|(?=yes\b))(.*)/i.exec(value)?.[1] ?? [],
  );
  const trigger = [...valuesOf(bare, "escalate"), ...signals].find(
    (value) => !NO_TRIGGER.test(value),
  );
  return trigger && oneLine(trigger, 500);
}
