import { type Judge, VERDICTS, type Verdict } from "../../../core/protocol/names.ts";
import type { Figures } from "../figures.ts";
import { sum } from "../lists.ts";
import type { Rate } from "../rates.ts";
import type { RoleUsage } from "../usage.ts";
import { percent, roleName } from "../wording.ts";
import { type Content, type Html, html } from "./html.ts";
import { TONES, type Tone } from "./marks.ts";

/** A share as a dot on a scale from none to all, with its interval as a band. */
export function rateBar(name: string, tone: Tone, { count, of, share, low, high }: Rate): Content {
  if (share === null) return undefined;

  const at = (value: number): string => `${(100 * value).toFixed(1)}%`;
  const marks = html`<i style="left:${at(low)};width:${at(high - low)}"></i><b style="left:${at(share)}"></b>`;
  const figures = `${count} of ${of} (95% interval ${percent(low)}-${percent(high)}%)`;
  return html`<div class="rate ${tone}"><span>${name}</span> <span class="hint">${figures}</span><span class="scale">${marks}</span></div>`;
}

/** The charts are plain elements with their numbers in them, so that they need no script and can be read aloud. */
export function verdictCharts({ usage }: Figures): Html {
  return html`<div class="charts">${[verdictChart(usage, "reviewer"), verdictChart(usage, "senior-reviewer")]}</div>`;
}

function verdictChart(usage: RoleUsage[], judge: Judge): Content {
  const words = VERDICTS[judge];
  const rows = usage.filter(
    ({ role, verdicts }) => role === judge && Object.keys(verdicts).length > 0,
  );
  if (rows.length === 0) return undefined;

  const bars = rows.map(
    (row) => html`<div><p>${row.model}</p><div class="stack">${stack(row, words)}</div></div>`,
  );
  const legend = html`<p class="legend">${words.map((word) => html`<span class="${TONES[word]}">${word}</span> `)}</p>`;
  return html`<figure class="chart"><figcaption>The ${roleName(judge)}'s verdicts, by model</figcaption>${bars}${legend}</figure>`;
}

function stack({ verdicts }: RoleUsage, words: readonly Verdict[]): Content {
  const total = sum(Object.values(verdicts), Number);

  return words.map((word) => {
    const count = verdicts[word] ?? 0;
    const text = `${word}: ${count} of ${total}, ${percent(count / total)}%`;
    const bar = html`<span class="${TONES[word]}" style="flex:${count}" role="img" title="${text}" aria-label="${text}">${count}</span>`;
    return count > 0 && bar;
  });
}
