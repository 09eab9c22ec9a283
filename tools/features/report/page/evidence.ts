import { plural } from "../../../platform/text.ts";
import { commandOf, type ReportedRun, runCaveats, runStatus } from "../runs.ts";
import { runAnchor } from "./card.ts";
import { comparisonFigures } from "./comparison.ts";
import { type Content, type Html, html } from "./html.ts";
import { more, pill, remark } from "./marks.ts";

const LATEST_RUNS = 6;

/** Each run, newest first, with its comparison drawn or the end of its output. */
export function evidence(cardId: string, runs: ReportedRun[]): Content[] {
  const told = runs.filter(({ moment }) => commandOf(moment.entry));
  const shownScripts = new Set<string>();
  const all = told.reverse().map((run) => runBlock(cardId, run, newScripts(run, shownScripts)));

  const earlier = all.slice(LATEST_RUNS);
  const folded = earlier.length > 0 ? [more(plural(earlier.length, "earlier run"), earlier)] : [];
  return [...all.slice(0, LATEST_RUNS), ...folded];
}

function runBlock(cardId: string, run: ReportedRun, scripts: Content): Html {
  const { moment, start, end, recorded: { attempts } = {} } = run;
  const status = runStatus(run);
  const marks = [
    moment.unreviewed && pill("unreviewed", "ask"),
    start.reviewer && pill("a reviewer's run", "senior"),
    attempts && pill(`last of ${attempts} attempts`, "ask"),
    !end && pill("no end on record", "plain"),
    end &&
      !end.result &&
      pill(end.text ?? status, status === "failed" ? "bad" : end.ok ? "good" : "plain"),
  ].map((mark) => mark && html` ${mark}`);

  // A browser would otherwise break the line between the two hyphens of an option.
  const words = commandOf(moment.entry)
    .split(" ")
    .map((word, i) => html`${i > 0 && " "}<span>${word}</span>`);

  const output = end?.tail?.length ? html`<pre>\n${end.tail.join("\n")}</pre>` : undefined;
  const found = end?.result ? comparisonFigures(end.result) : output;
  const caveats = runCaveats(run).map((caveat) => remark("ask", "Note", caveat));

  const id = runAnchor(cardId, start.id);
  const head = html`<p><a href="#${id}">${start.id}</a>${marks}</p><p class="command"><code>${words}</code></p>`;
  return html`<div class="run" id="${id}">${head}${found}${caveats}${scripts}</div>`;
}

/** The scripts that a run executed. Each version is given once, however often it ran. */
function newScripts({ start, recorded }: ReportedRun, shown: Set<string>): Content {
  return (recorded?.scripts ?? start.scripts ?? []).map(({ path, text }) => {
    if (!text || shown.has(text)) return undefined;

    shown.add(text);
    return more(`Script ${path}`, html`<pre>\n${text}</pre>`);
  });
}
