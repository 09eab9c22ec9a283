import { oneLine } from "../../platform/text.ts";
import { withoutColour } from "../jobs/logs/lines.ts";
import { parseNumber } from "./outputs.ts";

/** A sign counts only where it cannot be a hyphen, and the digits of a name such as `f1` or `top5` are no number. */
const NUMBERS = /(?<![\w.])[-+]?(?:(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d*)?|\.\d+)(?:[eEdD][-+]?\d+)?/g;
const GROUPED = /^[-+]?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d*)?$/;
/** What follows a match that stopped inside a number. */
const REST_OF_NUMBER = /^(?:\d|[.,]\d|[eE][-+]?\d)/;

export function metricPattern(source: string): RegExp {
  return new RegExp(source, "gm");
}

/**
 * The number in the last match of the first text that has one: the pattern's first group, or without a group the last
 * number in the match. Anything else gives the reason, which completes the sentence "The metric …".
 */
export function readMetric(source: string, texts: string[]): number | { reason: string } {
  const pattern = new RegExp(metricPattern(source), "dgm");
  const match = texts
    .map((text) => [...withoutColour(text).matchAll(pattern)].at(-1))
    .find((found) => found !== undefined);
  if (!match) return { reason: "matches nothing in the output" };

  const group = match.findIndex((text, index) => index > 0 && text !== undefined);
  const text = (group > 0 ? match[group] : match[0].match(NUMBERS)?.at(-1))?.trim() ?? match[0];
  const value = parseNumber(GROUPED.test(text) ? text.replaceAll(",", "") : text);
  if (value === undefined) return { reason: `matches "${oneLine(text, 60)}", which is not a finite number` };

  // [\d.]+ reads 1.5e-05 as 1.5 and -3 as 3, and either could turn a verdict round.
  const [start = 0, end = 0] = match.indices?.[Math.max(group, 0)] ?? [];
  const before = match.input.slice(Math.max(0, start - 2), start);
  const after = match.input.slice(end, end + 3);
  const cutAtStart = /^[\d.]/.test(match.input.charAt(start)) && /(?:(?:^|\W)-|[eE][-+]|\d\.?)$/.test(before);
  const cutAtEnd = /[\d.]/.test(match.input.charAt(end - 1)) && REST_OF_NUMBER.test(after);
  if (!cutAtStart && !cutAtEnd) return value;
  return { reason: `matches only "${oneLine(text, 60)}" of a longer number. Capture all of it, as ([-+.\\deE]+) does` };
}
