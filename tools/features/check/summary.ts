import { KIT } from "../../core/protocol/layout.ts";
import { oneLine, plural } from "../../platform/text.ts";
import type { CheckReport } from "./check-range.ts";
import type { Violation } from "./violation.ts";

/** A code host limits the size of a summary. `--json` has everything. */
const MAX_LISTED = 100;

/** The report as Markdown for a pull request, which also reads well in a job's log. */
export function renderSummary({
  ok,
  base,
  changedFiles,
  problems,
  tasks,
  vouched,
  given,
  notes,
}: CheckReport): string {
  const title = `## Four Powers: ${ok ? "passed" : plural(problems.length, "problem")}`;
  const scope = `Checked ${plural(changedFiles, "changed file")} against ${code(base.slice(0, 10))}.`;

  const taskItems = tasks.map(({ id, state, established, reason }) => {
    const claims = established.map((claim) => `\n  - Established: ${prose(claim)}`);
    return `${code(id)} is ${state}${reason ? `: ${prose(reason)}` : "."}${claims.join("")}`;
  });
  const vouchItems = vouched.map(
    ({ by, reason, files }) =>
      `${Object.keys(files).map(code).join(", ")}, by ${prose(by)}: ${prose(reason)}`,
  );
  const givenItems = given.map(({ text }) => prose(text));

  return [
    title,
    [scope, ...notes].join(" "),
    ...section("To put right", problems.map(problemItem)),
    ...section("Tasks", taskItems),
    ...section("Vouched for by a person", vouchItems),
    ...section("New facts that are given, and not reviewed", givenItems),
  ].join("\n\n");
}

function section(title: string, items: string[]): string[] {
  if (items.length === 0) return [];

  const more =
    items.length > MAX_LISTED
      ? [`And ${items.length - MAX_LISTED} more, which \`--json\` lists.`]
      : [];
  const list = [...items.slice(0, MAX_LISTED), ...more].map((item) => `- ${item}`);
  return [`### ${title}`, list.join("\n")];
}

/** A remedy's further lines are commands to run, or a reviewer's words. */
function problemItem({ file, line, problem, remedy }: Violation): string {
  const [advice = "", ...further] = remedy.split("\n");
  const details = further.map((text) => `\n  - ${text.startsWith(KIT) ? code(text) : prose(text)}`);
  return `${code(line ? `${file}:${line}` : file)}: ${prose(problem)}. ${prose(advice)}${details.join("")}`;
}

/** Text that makes no link, markup or mention of a person. */
function prose(text: string): string {
  return oneLine(text)
    .replace(/[\\|<>`&*~]|\](?=[([])|(?<!\w)_|_(?!\w)/g, "\\$&")
    .replace(/(?<!\w)@[\w/-]+/g, "`$&`");
}

function code(text: string): string {
  const line = oneLine(text);
  const longest = Math.max(0, ...(line.match(/`+/g) ?? []).map(({ length }) => length));
  const [ticks, padding] = ["`".repeat(longest + 1), longest > 0 ? " " : ""];
  return `${ticks}${padding}${line}${padding}${ticks}`;
}
