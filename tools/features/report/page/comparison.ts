import {
  type Comparison,
  type ComparisonResult,
  describeComparison,
  figure,
} from "../../../core/protocol/comparison.ts";
import { listSome, plural } from "../../../platform/text.ts";
import { type Axis, axisFor, grid } from "./axis.ts";
import { type Content, type Html, html } from "./html.ts";
import { pill, remark, TONES } from "./marks.ts";

/** More dots than this on one side only hide each other. */
const MAX_DOTS = 200;
const SIDES = ["baseline", "candidate"] as const;

/** Each row of a comparison: its verdict, both sides' samples, and the ratio with its interval. */
export function comparisonFigures(result: ComparisonResult): Content {
  return [result.comparisons.map((row) => rowFigure(row, result)), comparisonNotes(result)];
}

/** What qualifies every row, such as a harness that differs between the sides. */
export function comparisonNotes({ notes, baseUncommitted }: ComparisonResult): Html[] {
  const uncommitted = `The baseline also had uncommitted files: ${listSome(baseUncommitted)}.`;
  return [...notes, ...(baseUncommitted.length > 0 ? [uncommitted] : [])].map((note) =>
    remark("ask", "Note", note),
  );
}

/** A row's verdict and figures in one line. */
export function verdictLine(row: Comparison): Html {
  const figures = describeComparison({ ...row, label: "" }).slice(`${row.verdict}, `.length);
  const agreement =
    row.compared === "nothing" ? "results not compared" : `same results (${row.compared})`;
  const facts = [figures, !row.problem && agreement].filter(Boolean).join(", ");

  return html`<span class="verdict">${pill(row.verdict, TONES[row.verdict])} <span>${row.label && html`<b>${row.label}</b> `}${facts}</span></span>\n`;
}

function rowFigure(row: Comparison, result: ComparisonResult): Html {
  const plots = [samplesPlot(row, result), estimatePlot(row, result)];
  const problem = row.problem && html`<pre>\n${row.problem}</pre>`;
  const notes = row.notes.map((note) => remark("ask", "Note", note));

  return html`<figure class="comparison ${TONES[row.verdict]}"><figcaption>${verdictLine(row)}</figcaption><div class="plots">${plots}</div>${problem}${notes}</figure>`;
}

function samplesPlot(row: Comparison, { metric, higherIsBetter }: ComparisonResult): Content {
  const values = [...row.samples.baseline, ...row.samples.candidate];
  if (values.length === 0) return undefined;

  const axis = axisFor([...values, ...SIDES.flatMap((side) => row[side] ?? [])]);
  const label = (value: number): string => (metric === null ? seconds(value, String) : `${value}`);
  const median = (value: number | null): string =>
    value === null ? "" : `, median ${metric === null ? seconds(value, figure) : figure(value)}`;

  const stride = Math.ceil(row.samples.baseline.length / MAX_DOTS);
  const drawn = (side: (typeof SIDES)[number]): number[] =>
    row.samples[side].filter((_, i) => i % stride === 0);
  const strips = SIDES.map((side, i) => strip(side, drawn(side), row[side], axis, 15 + 28 * i));

  const count = drawn("baseline").length;
  const title = [
    `${metric === null ? "Wall time" : `Metric ${metric}`}, ${higherIsBetter ? "higher" : "lower"} is better`,
    count < row.pairs && `${count} of ${plural(row.pairs, "pair")} drawn`,
    axis.logarithmic && "log scale",
  ];
  const legend = SIDES.map(
    (side) => html`<span class="${side}">${side}${median(row[side])}</span> `,
  );
  const description = `The samples of the baseline${median(row.baseline)}, and of the candidate${median(row.candidate)}`;

  return plot(title, description, [grid(axis, label, 0, 58), strips], legend);
}

/** One dot for each sample, spread a little so that equal values show, and a bar at the median. */
function strip(
  side: string,
  samples: number[],
  median: number | null,
  { at }: Axis,
  middle: number,
): Html {
  const dots = samples.map(
    (value, i) => html`<circle cx="${at(value)}%" cy="${middle + ((i * 8) % 13) - 6}" r="3"/>`,
  );
  const bar =
    median !== null &&
    html`<line x1="${at(median)}%" x2="${at(median)}%" y1="${middle - 12}" y2="${middle + 12}"/>`;

  return html`<g class="${side}">${dots}${bar}</g>`;
}

function estimatePlot(row: Comparison, { minGain }: ComparisonResult): Content {
  const middle = row.ratio ?? row.difference;
  if (middle === null) return undefined;

  const isRatio = row.scale === "ratio";
  const even = isRatio ? 1 : 0;
  const [least, most] = isRatio ? [1 / (1 + minGain), 1 + minGain] : [0, 0];
  const axis = axisFor([least, most, middle, row.low ?? middle, row.high ?? middle]);
  const { at } = axis;

  const band = html`<rect class="even" x="${at(least)}%" width="${(at(most) - at(least)).toFixed(1)}%" height="58"/>`;
  const line = html`<line class="even" x1="${at(even)}%" x2="${at(even)}%" y2="58"/>`;
  const interval =
    row.low !== null &&
    row.high !== null &&
    html`<line class="interval" x1="${at(row.low)}%" x2="${at(row.high)}%" y1="29" y2="29"/>`;
  const dot = html`<circle class="estimate" cx="${at(middle)}%" cy="29" r="5"/>`;

  const label = (value: number): string => `${value}${isRatio ? "×" : ""}`;
  const title = [
    `${isRatio ? "Ratio" : "Difference"}, above ${even} favours the candidate`,
    axis.logarithmic && "log scale",
  ];
  const legend = html`<span>${figure(middle)}${interval && ", with its 95% interval"}</span> <span class="even">no change${isRatio && `, within ${figure(100 * minGain)}%`}</span>`;

  return plot(
    title,
    describeComparison(row),
    [grid(axis, label, 0, 58), band, line, interval, dot],
    legend,
  );
}

function plot(
  title: (string | false)[],
  description: string,
  marks: Content,
  legend: Content,
): Html {
  const drawing = html`<svg role="img" aria-label="${description}" width="100%" height="76">${marks}</svg>`;
  return html`<div><p class="hint">${title.filter(Boolean).join(" · ")}</p>${drawing}<p class="legend">${legend}</p></div>`;
}

function seconds(value: number, show: (value: number) => string): string {
  return value < 1 ? `${show(Number((value * 1000).toPrecision(12)))} ms` : `${show(value)} s`;
}
