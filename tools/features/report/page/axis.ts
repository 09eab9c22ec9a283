import { type Html, html } from "./html.ts";

/** The share of the width that stays free at each end, so that no dot or label is cut. */
const MARGIN = 0.06;
const MAX_TICKS = 5;

export interface Axis {
  /** Where a value lies, as a percentage of the width. */
  at(value: number): number;
  ticks: number[];
  logarithmic: boolean;
}

/** An axis that spans the values. It is logarithmic if they are positive and more than tenfold apart. */
export function axisFor(values: number[]): Axis {
  const low = values.reduce((least, value) => Math.min(least, value));
  const high = values.reduce((most, value) => Math.max(most, value));
  if (low === high) return { at: () => 50, ticks: [low], logarithmic: false };

  const logarithmic = low > 0 && high / low > 10;
  const scaled = logarithmic ? Math.log10 : Number;
  const share = (value: number): number =>
    (scaled(value) - scaled(low)) / (scaled(high) - scaled(low));
  const at = (value: number): number =>
    Number((100 * (MARGIN + (1 - 2 * MARGIN) * share(value))).toFixed(1));

  return { at, logarithmic, ticks: logarithmic ? logTicks(low, high) : linearTicks(low, high) };
}

/** The grid lines from `top` to `bottom`, with their labels below. */
export function grid(
  { at, ticks }: Axis,
  label: (value: number) => string,
  top: number,
  bottom: number,
): Html[] {
  return ticks.map(
    (tick) =>
      html`<line class="grid" x1="${at(tick)}%" x2="${at(tick)}%" y1="${top}" y2="${bottom}"/><text x="${at(tick)}%" y="${bottom + 14}">${label(tick)}</text>`,
  );
}

function linearTicks(low: number, high: number): number[] {
  const least = (high - low) / (MAX_TICKS - 1);
  const power = 10 ** Math.floor(Math.log10(least));
  const step = ([1, 2, 2.5, 5].find((factor) => factor * power >= least) ?? 10) * power;

  const first = Math.ceil(low / step);
  const ticks = Array.from({ length: MAX_TICKS }, (_, i) =>
    Number(((first + i) * step).toPrecision(12)),
  );
  return ticks.filter((tick) => tick <= high);
}

function logTicks(low: number, high: number): number[] {
  const first = Math.floor(Math.log10(low));
  const powers = Array.from(
    { length: Math.ceil(Math.log10(high)) - first + 1 },
    (_, i) => first + i,
  );
  const factors = high / low > 300 ? [1] : [1, 3];

  const round = powers.flatMap((power) => factors.map((factor) => Number(`${factor}e${power}`)));
  const ticks = round.filter((tick) => tick >= low && tick <= high);
  return ticks.filter((_, i) => i % Math.ceil(ticks.length / MAX_TICKS) === 0);
}
