import { totalTokens } from "../../../core/protocol/entry.ts";
import type { Rate } from "../rates.ts";
import type { Statistics } from "../statistics.ts";
import * as say from "../wording.ts";
import { charts, tag } from "./charts.ts";
import { type Content, type Html, html } from "./html.ts";
import { pill } from "./timeline.ts";

/** The few figures at the top of the page. */
export function tiles({ overall }: Statistics): Html {
  const { tasks, states, reworked, overturned, escalated, tokens, workMs } = overall;
  const tile = (name: string, value: Content, detail: string): Html =>
    html`<li><span>${name}</span> <b>${value}</b> <span>${detail}</span></li>`;
  const rateTile = (name: string, { count, of, share, low, high }: Rate, none: string): Html =>
    share === null
      ? tile(name, say.NOTHING, none)
      : tile(name, `${say.percent(share)}%`, `${count} of ${of} (${say.percent(low)}-${say.percent(high)}%)`);
  return html`<ul class="tiles">${[
    tile("Tasks", tasks, `${states.accepted} accepted, ${states.unfinished} open`),
    rateTile("Reworked", reworked, "none reviewed"),
    rateTile("Later overturned", overturned, "none accepted"),
    rateTile("Escalated", escalated, "none reviewed"),
    tile("Tokens", say.amount(totalTokens(tokens)), workMs > 0 ? `in ${say.span(workMs)} of work` : "in tasks"),
  ]}</ul>`;
}

/** "Which model should I change?": the reading first, then the charts, then every figure. */
export function models(statistics: Statistics): Html {
  const { overall, assignments, comparisons } = statistics;
  const { found, rest } = say.diagnosis(statistics);
  const signals = found.map(
    ({ where, signal }) =>
      html`<li class="ask"><h3>${tag(where)} ${signal.name}</h3><p>Points at: <b>${signal.pointsAt}</b>.</p><p class="about">${say.signalBasis(signal)}.</p></li>`,
  );
  const compared = comparisons.map((comparison) => {
    const [cause, ...findings] = say.comparisonText(comparison);
    return html`<p><b>${cause}</b> ${findings.join(" ")}</p>`;
  });
  return html`${[
    signals.length > 0 && html`<ul class="cards">${signals}</ul>`,
    html`<p class="reading">${rest}</p>`,
    charts(overall, assignments),
    compared.length > 0 && html`<div class="compared">${compared}<p class="hint">${say.SIMILAR_WORK}</p></div>`,
    html`<details class="more"><summary>Every figure and signal</summary>${everyFigure(statistics)}</details>`,
  ]}`;
}

function everyFigure(statistics: Statistics): Html {
  const { overall, assignments } = statistics;
  const columns = say.columnsOf(statistics);
  const signals = overall.signals.map(({ name, pointsAt, threshold }, i) => [
    html`${name}<small>Over ${say.percent(threshold)}% points at: ${pointsAt}</small>`,
    ...columns
      .flatMap((column) => column.signals.slice(i, i + 1))
      .map(({ finding, rate }) => {
        const word = finding === "present" ? pill(finding, "ask") : finding;
        return html`${word}<small>${say.rateText(rate)}</small>`;
      }),
  ]);
  return html`${[
    assignments.map((one) => html`<p class="key">${tag(one.label)} ${say.modelsText(one)}</p>`),
    table("Figures", say.figureTable(columns)),
    html`<p class="hint">${say.RATE_KEY}</p>`,
    table("Signals", [["Signal", ...columns.map(({ label }) => label)], ...signals]),
    table("Tokens and time", say.usageTable(overall)),
    say.otherWork(statistics).map((line) => html`<p class="hint">${line}</p>`),
  ]}`;
}

function table(name: string, [head = [], ...rows]: Content[][]): Html {
  const row = ([first, ...cells]: Content[]): Html =>
    html`<tr><th scope="row">${first}</th>${cells.map((cell) => html`<td>${cell}</td>`)}</tr>`;
  return html`<div class="table" role="region" aria-label="${name}" tabindex="0"><table><thead><tr>${head.map((cell) => html`<th scope="col">${cell}</th>`)}</tr></thead><tbody>${rows.map(row)}</tbody></table></div>`;
}
