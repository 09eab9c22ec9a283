import type { RecordedRun } from "../../../core/records/record.ts";
import { plural } from "../../../platform/text.ts";
import { commandOf, type ReportedRun, runStatus } from "../runs.ts";
import { comparisonFigures } from "./comparison.ts";
import { type Content, type Html, html } from "./html.ts";
import { more, pill } from "./marks.ts";

const LATEST_RUNS = 6;

/** Each run, newest first, with its comparison drawn or the end of its output. `recorded` is from the task's record. */
export function evidence(runs: ReportedRun[], recorded: RecordedRun[] = []): Content[] {
  const told = runs.filter(({ moment }) => commandOf(moment.entry));
  const all = told.reverse().map((run) => runBlock(run, recorded.find(({ id }) => id === run.start.id)?.attempts));

  const earlier = all.slice(LATEST_RUNS);
  const folded = earlier.length > 0 ? [more(plural(earlier.length, "earlier run"), earlier)] : [];
  return [...all.slice(0, LATEST_RUNS), ...folded];
}

function runBlock(run: ReportedRun, attempts: number | undefined): Html {
  const { moment, start, end } = run;
  const status = runStatus(run);
  const marks = [
    moment.unreviewed && pill("unreviewed", "ask"),
    start.reviewer && pill("a reviewer's run", "senior"),
    attempts && pill(`last of ${attempts} attempts`, "ask"),
    !end && pill("no end on record", "plain"),
    end && !end.result && pill(end.text ?? status, status === "failed" ? "bad" : end.ok ? "good" : "plain"),
  ].map((mark) => mark && html` ${mark}`);

  // A browser would otherwise break the line between the two hyphens of an option.
  const words = commandOf(moment.entry)
    .split(" ")
    .map((word, i) => html`${i > 0 && " "}<span>${word}</span>`);

  const output = end?.tail?.length ? html`<pre>\n${end.tail.join("\n")}</pre>` : undefined;
  const found = end?.result ? comparisonFigures(end.result) : output;
  return html`<div class="run"><p class="command"><code>${words}</code>${marks}</p>${found}</div>`;
}
