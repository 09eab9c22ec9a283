import { oneLine } from "../../platform/text.ts";

/** What reruns of the baseline have shown to vary by itself, such as a printed time. It is left out of comparisons. */
export type Noise = Set<string>;

/** Digits inside a name or a digest are no number, so a tolerance never applies to them. */
const TOKEN = /[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eEdD][-+]?\d+)?(?![a-zA-Z]*\d)|\w+|[ \t]+|./gs;
const NUMBER = /^[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eEdD][-+]?\d+)?$/;
/** Marks output that changes even in its number of lines. */
const EVERYTHING = "everything";
const EXCERPT = 160;

/** Where the candidate's output first departs from the baseline's, in words. Undefined if it does not. */
export function firstDifference(
  baseline: string,
  candidate: string,
  noise: Noise,
  tolerance?: number,
): string | undefined {
  if (baseline === candidate || noise.has(EVERYTHING)) return undefined;

  const [expected, found] = [linesOf(baseline), linesOf(candidate)];
  for (let at = 0; at < Math.max(expected.length, found.length); at++) {
    const [ours, theirs] = [expected[at], found[at]];
    if (ours !== undefined && theirs !== undefined) {
      if (linesAgree(ours, theirs, noise, lineKey(expected, at), tolerance)) continue;
    }
    return `line ${at + 1}:\n  baseline:  ${excerpt(ours, theirs)}\n  candidate: ${excerpt(theirs, ours)}`;
  }
  return undefined;
}

/** Adds to `noise` whatever differs between two outputs of the baseline for one seed. */
export function learnNoise(first: string, again: string, noise: Noise, tolerance?: number): void {
  const [lines, others] = [linesOf(first), linesOf(again)];
  if (lines.length !== others.length) return void noise.add(EVERYTHING);

  for (const [at, line] of lines.entries()) {
    const other = others[at] as string;
    if (line === other) continue;

    const key = lineKey(lines, at);
    const [tokens, otherTokens] = [tokensOf(line), tokensOf(other)];
    noise.add(`${key}:spacing`);
    if (tokens.length !== otherTokens.length) noise.add(key);
    for (const [place, token] of tokens.entries())
      if (!tokensAgree(token, otherTokens[place] ?? "", tolerance)) noise.add(`${key}:${place}`);
  }
}

/** How much of an output is really compared. The label of a number that varies is not a result. */
export function steadyShare(output: string, noise: Noise): "all" | "part" | "none" {
  if (output === "" || noise.has(EVERYTHING)) return "none";
  if (noise.size === 0) return "all";

  const lines = linesOf(output);
  let [anyVaries, anyResult] = [false, false];
  for (const [at, line] of lines.entries()) {
    const key = lineKey(lines, at);
    if (!noise.has(`${key}:spacing`)) {
      anyResult ||= line.trim() !== "";
      continue;
    }

    const tokens = tokensOf(line);
    const steady = noise.has(key) ? [] : tokens.filter((_, place) => !noise.has(`${key}:${place}`));
    const varies = steady.length < tokens.length;
    anyVaries ||= varies;
    anyResult ||= varies ? steady.some((token) => /\d/.test(token)) : steady.length > 0;
  }

  if (!anyVaries) return "all";
  return anyResult ? "part" : "none";
}

/** The lines of an output that are not compared in full, in quotes, with … for each part that is left out. */
export function varyingLines(output: string, noise: Noise): string[] {
  const lines = linesOf(output);
  const masked = lines.flatMap((line, at) => {
    const key = lineKey(lines, at);
    if (!noise.has(`${key}:spacing`)) return [];

    let place = 0;
    const mask = (token: string): string =>
      /^[ \t]/.test(token) || !noise.has(`${key}:${place++}`) ? token : "\0";
    const text = noise.has(key) ? "\0" : line.replace(TOKEN, mask);
    return text === line ? [] : Buffer.from(text, "latin1").toString().replaceAll("\0", "…");
  });
  return [...new Set(masked)].map((line) => `"${oneLine(line, EXCERPT)}"`);
}

/** A number as programs print it, Fortran's 1.5D-03 included. Undefined for any other text. */
export function parseNumber(text: string): number | undefined {
  const value = NUMBER.test(text) ? Number(text.replace(/d/i, "e")) : Number.NaN;
  return Number.isFinite(value) ? value : undefined;
}

function linesAgree(
  ours: string,
  theirs: string,
  noise: Noise,
  key: string,
  tolerance?: number,
): boolean {
  if (ours === theirs || noise.has(key)) return true;
  // Padding changes with the numbers that it aligns. Otherwise the lines must be equal.
  if (tolerance === undefined && !noise.has(`${key}:spacing`)) return false;

  const [expected, found] = [tokensOf(ours), tokensOf(theirs)];
  const agrees = (token: string, place: number): boolean =>
    noise.has(`${key}:${place}`) || tokensAgree(token, found[place] ?? "", tolerance);
  return expected.length === found.length && expected.every(agrees);
}

/** The tolerance is relative. Nothing is relatively close to zero, so against an exact zero it is absolute. */
function tokensAgree(ours: string, theirs: string, tolerance?: number): boolean {
  if (ours === theirs) return true;

  const [a, b] = [parseNumber(ours), parseNumber(theirs)];
  if (!tolerance || a === undefined || b === undefined) return false;
  const size = a === 0 || b === 0 ? 1 : Math.max(Math.abs(a), Math.abs(b));
  return Math.abs(a - b) <= tolerance * size;
}

/** Another seed may give another number of lines, and then a line's place means something else. */
function lineKey(lines: string[], at: number): string {
  return `${lines.length}:${at}`;
}

function linesOf(output: string): string[] {
  return output.replace(/\r?\n$/, "").split(/\r?\n/);
}

function tokensOf(line: string): string[] {
  return (line.match(TOKEN) ?? []).filter((token) => !/^[ \t]/.test(token));
}

/** Outputs are held byte for byte, as Latin-1. A long line is shown from just before the place where it differs. */
function excerpt(line: string | undefined, other = ""): string {
  if (line === undefined) return "(the output has ended)";

  let same = 0;
  while (same < line.length && line[same] === other[same]) same++;
  const from = same < EXCERPT / 2 ? 0 : same - EXCERPT / 4;
  const text = Buffer.from(line.slice(from, from + EXCERPT * 2), "latin1").toString();
  return `${from > 0 ? "…" : ""}${oneLine(text, EXCERPT) || "(an empty line)"}`;
}
