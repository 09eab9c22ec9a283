import { oneLine } from "../../platform/text.ts";
import { withoutColour } from "../jobs/logs/lines.ts";
import { parseNumber } from "./outputs.ts";

/** A sign counts only where it cannot be a hyphen, and the digits of a name such as `f1` or `top5` are no number. */
const NUMBERS = /(?<![\w.])[-+]?(?:(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d*)?|\.\d+)(?:[eEdD][-+]?\d+)?/g;
const GROUPED = /^[-+]?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d*)?$/;
/** What stands before a match that began inside a number, and after one that stopped inside it. */
const START_OF_NUMBER = /(?:(?:^|\W)-|[eE][-+]|\d\.?)$/;
const REST_OF_NUMBER = /^(?:\.?\d|,\d{3}(?!\d)|[eE][-+]?\d)/;

export function metricPattern(source: string): RegExp {
  return new RegExp(source, "gm");
}

/**
 * The number in the last match of the first text that has one: the pattern's first group, or without a group the last
 * number in the match. Anything else gives the reason, which completes the sentence "The metric …".
 */
export function readMetric(source: string, texts: string[]): number | { reason: string } {
  const pattern = metricPattern(source);
  const match = texts
    .map((text) => [...withoutColour(text).matchAll(pattern)].at(-1))
    .find((found) => found !== undefined);
  if (!match) return { reason: "matches nothing in the output" };

  const group = match.findIndex((text, index) => index > 0 && text !== undefined);
  const captured = group > 0 ? match[group] : match[0].match(NUMBERS)?.at(-1);
  const text = (captured ?? match[0]).trim().replace(/[.,]$/, "");
  const value = parseNumber(GROUPED.test(text) ? text.replaceAll(",", "") : text);

  const quoted = `"${oneLine(text, 60)}"`;
  if (value === undefined) return { reason: `matches ${quoted}, which is not a finite number` };
  if (!cutsNumber(match, text)) return value;
  return {
    reason: `matches only ${quoted} of a longer number. Capture all of it, as ([-+.\\deE]+) does`,
  };
}

/** A pattern such as `[\d.]+` reads 1.5e-05 as 1.5 and -3 as 3, and either could turn a verdict round. */
function cutsNumber({ 0: whole, index, input }: RegExpExecArray, number: string): boolean {
  const before = input.slice(Math.max(0, index - 2), index);
  const after = input.slice(index + whole.length, index + whole.length + 5);
  return (
    (whole.startsWith(number) && START_OF_NUMBER.test(before)) ||
    (whole.endsWith(number) && REST_OF_NUMBER.test(after))
  );
}
