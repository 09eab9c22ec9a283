import { plural } from "../../../platform/text.ts";
import {
  comparisonText,
  costText,
  type Diagnosis,
  diagnosis,
  signalBasis,
} from "../conclusions.ts";
import { groupBy } from "../lists.ts";
import type { Assignment, Statistics } from "../statistics.ts";
import * as say from "../wording.ts";
import { rateBar, verdictCharts } from "./charts.ts";
import { type Content, type Html, html } from "./html.ts";
import { more, pill, remark } from "./marks.ts";

/** "Which model should I change?": the conclusion first, then each assignment, then every figure. */
export function models(statistics: Statistics): Content {
  const { assignments, comparisons } = statistics;
  const reviewed = assignments.filter((assignment) => assignment.reviewed > 0);

  const compared = comparisons.map((comparison) => {
    const sentences = comparisonText(comparison, assignments).map(
      (sentence) => html`<span>${sentence}</span> `,
    );
    return html`<p class="reading">${sentences}</p>`;
  });
  const cautions = html`<p class="hint">${say.LAX} ${comparisons.length > 0 && say.SIMILAR_WORK}</p>`;

  return [
    compared,
    warnings(statistics),
    reviewed.length > 0 && [
      html`<div class="charts">${reviewed.map(assignmentFigure)}</div>`,
      cautions,
    ],
    more("Every figure", everyFigure(statistics)),
  ];
}

function warnings(statistics: Statistics): Content {
  const { found, rest } = diagnosis(statistics);

  const basis = ({ where, signal }: Diagnosis["found"][number]): Html => {
    const assignment = statistics.assignments.find(({ label }) => label === where);
    return html`<small>${assignment ? `With ${pairName(assignment)}` : "Over all models"}: ${signalBasis(signal)}.</small>`;
  };

  const signs = [...groupBy(found, ({ signal }) => signal.id).values()].map((cases) => {
    const { name, pointsAt } = cases[0].signal;
    return html`<p class="reading">${remark("ask", `${name}.`, `This points at: ${pointsAt}.`)}${cases.map(basis)}</p>`;
  });
  return [signs, html`<p class="reading about">${rest}</p>`];
}

function pairName({ models: { executor, reviewer } }: Assignment): string {
  return `${executor ?? "the orchestrator"} reviewed by ${reviewer ?? "a panel"}`;
}

function assignmentFigure(assignment: Assignment): Html {
  const { label, tasks, reworked, overturned } = assignment;
  const title = html`<figcaption>${tag(label)} ${pairName(assignment)}</figcaption>`;
  const bars = [
    rateBar("Needed rework", "work", reworked),
    rateBar("Later overturned", "bad", overturned),
  ];

  return html`<figure class="chart">${title}<p>${plural(tasks, "task")}. ${costText(assignment)}</p>${bars}</figure>`;
}

function everyFigure(statistics: Statistics): Content {
  const { overall, assignments } = statistics;
  const columns = say.columnsOf(statistics);

  const signs = overall.signals.map(({ name, pointsAt, threshold }, i) => [
    html`${name}<small>Over ${say.percent(threshold)}% points at: ${pointsAt}</small>`,
    ...columns
      .flatMap((column) => column.signals.slice(i, i + 1))
      .map(({ finding, rate }) => {
        const word = finding === "present" ? pill(finding, "ask") : finding;
        return html`<span>${word}<small>${say.rateText(rate)}</small></span>`;
      }),
  ]);

  return [
    verdictCharts(overall),
    assignments.map((one) => html`<p class="key">${tag(one.label)} ${say.modelsText(one)}</p>`),
    table("Figures", say.figureTable(columns)),
    html`<p class="hint">${say.RATE_KEY}</p>`,
    table("Warning signs", [["Warning sign", ...columns.map(({ label }) => label)], ...signs]),
    table("Tokens and time", say.usageTable(overall)),
    say.otherWork(statistics).map((line) => html`<p class="hint">${line}</p>`),
  ];
}

function tag(label: string): Html {
  return html`<span class="tag">${label}</span>`;
}

/** Each cell carries its column's name, since a narrow screen shows a row's cells one below the other. */
function table(name: string, [head = [], ...rows]: Content[][]): Html {
  const cell = (content: Content, i: number): Html =>
    i === 0
      ? html`<th scope="row">${content}</th>`
      : html`<td data-column="${head[i]}">${content}</td>`;

  const top = html`<thead><tr>${head.map((title) => html`<th scope="col">${title}</th>`)}</tr></thead>`;
  const body = html`<tbody>${rows.map((row) => html`<tr>${row.map(cell)}</tr>`)}</tbody>`;
  return html`<div class="table" role="region" aria-label="${name}" tabindex="0"><table>${top}${body}</table></div>`;
}
