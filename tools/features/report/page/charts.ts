import { type Judge, VERDICTS } from "../../../core/protocol/names.ts";
import type { Figures } from "../figures.ts";
import { sum } from "../lists.ts";
import type { Rate } from "../rates.ts";
import type { Assignment } from "../statistics.ts";
import { LAX, percent, rateText, roleName } from "../wording.ts";
import { type Content, type Html, html } from "./html.ts";
import { TONES, type Tone } from "./timeline.ts";

type Series = [name: string, tone: Tone][];

const ROUNDS: Series = [
  ["None", "good"],
  ["R1", "work"],
  ["R2", "ask"],
  ["R3 or more", "bad"],
];

/** The charts are plain elements with their numbers in them, so that they need no script and can be read aloud. */
export function charts(overall: Figures, assignments: Assignment[]): Html {
  const reviewed = assignments.filter((assignment) => assignment.reviewed > 0);
  if (reviewed.length === 0) return html`<p class="empty">No task has been reviewed yet.</p>`;
  const rounds = reviewed.map((one): [Content, number[]] => [assignmentLabel(one), one.tasksByRounds]);
  return html`<div class="charts">${[
    reworkChart(reviewed),
    stackedChart("Tasks by rounds of rework", ROUNDS, rounds),
    verdictChart(overall, "reviewer"),
    verdictChart(overall, "senior-reviewer"),
  ]}</div>`;
}

export function tag(label: string): Html {
  return html`<span class="tag">${label}</span>`;
}

function assignmentLabel({ label, models: { executor, reviewer } }: Assignment): Html {
  return html`${tag(label)} ${executor ?? "no executor"} <span class="quiet">reviewed by</span> ${reviewer ?? "a panel"}`;
}

function reworkChart(assignments: Assignment[]): Html {
  const rows = assignments.map(
    (one) =>
      html`<div class="row"><p>${assignmentLabel(one)}</p>${interval("Reworked", "work", one.reworked)}${interval("Overturned", "bad", one.overturned)}</div>`,
  );
  const axis = html`<div class="interval" aria-hidden="true"><span></span><span class="axis"><span>0</span><span>50</span><span>100%</span></span></div>`;
  return html`<figure><figcaption>Rework, beside approvals later overturned</figcaption>${rows}${axis}<p class="hint">A dot is the share, and its band the 95% interval. ${LAX}</p></figure>`;
}

function interval(name: string, tone: Tone, rate: Rate): Html {
  const { share, low, high } = rate;
  const at = (value: number): string => `${(100 * value).toFixed(1)}%`;
  const marks =
    share !== null && html`<i style="left:${at(low)};width:${at(high - low)}"></i><b style="left:${at(share)}"></b>`;
  return html`<div class="interval ${tone}"><span>${name}</span> <span class="scale">${marks}</span> <span>${share === null ? "none accepted" : rateText(rate)}</span></div>`;
}

function verdictChart({ usage }: Figures, judge: Judge): Html {
  const words = VERDICTS[judge];
  const rows = usage
    .filter(({ role }) => role === judge)
    .map(({ model, verdicts }): [Content, number[]] => [model, words.map((word) => verdicts[word] ?? 0)]);
  const series: Series = words.map((word) => [word, TONES[word]]);
  return stackedChart(`The ${roleName(judge)}'s verdicts, by model`, series, rows);
}

function stackedChart(title: string, series: Series, rows: [Content, number[]][]): Html {
  const bars = rows.flatMap(([label, counts]) => {
    const total = sum(counts, Number);
    const parts = series.map(([name, tone], i) => {
      const count = counts[i] ?? 0;
      const text = `${name}: ${count} of ${total}, ${percent(count / total)}%`;
      return (
        count > 0 &&
        html`<span class="${tone}" style="flex:${count}" role="img" title="${text}" aria-label="${text}">${count}</span>`
      );
    });
    return total > 0 ? html`<div class="row"><p>${label}</p><div class="stack">${parts}</div></div>` : [];
  });
  const legend = html`<p class="legend">${series.map(([name, tone]) => html`<span class="${tone}">${name}</span> `)}</p>`;
  return html`<figure><figcaption>${title}</figcaption>${bars.length > 0 ? [bars, legend] : html`<p class="hint">None yet.</p>`}</figure>`;
}
