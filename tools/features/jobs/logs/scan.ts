import { readSync } from "node:fs";
import { oneLine } from "../../../platform/text.ts";
import type { Matcher } from "./error-lines.ts";
import { withoutColour } from "./lines.ts";

/** How far a file has been searched. */
export interface Position {
  /** The start of the first line that is not complete yet. */
  offset: number;
  /** That line has been reported already, before its end was written. */
  reported?: boolean;
}

/** The error lines since the last report: how many, and the first and last few that differ. */
export interface Matches {
  count: number;
  lines: string[];
  /** How often each line came, apart from its numbers. */
  kinds: Map<string, number>;
}

export interface Scan {
  matcher: Matcher;
  matches: Matches;
  /** Whether a last line without a line end counts. It does once its writer has paused. */
  settled: boolean;
  /** The scan stops at this `performance.now()`, and the next one goes on from there. */
  until: number;
}

const BLOCK_BYTES = 64 * 1024;
/** A longer line is tested in pieces, so that no pattern's cost grows with the square of a huge line. */
const PIECE = 4096;
const OVERLAP = 512;
const KEPT = 8;
const KEPT_OF_A_KIND = 2;
const MAX_KINDS = 100;
/** A full buffer cuts a line anywhere, so these ends may be the start of a metric such as `error: 1e-9`. */
const CUT_METRIC = /error: *[-+([]*(?:\d*\.|\d+e[-+]?|no?n?|nul?|n\/|fa?l?s?)?$/i;
const block = Buffer.allocUnsafe(BLOCK_BYTES);

export function noMatches(): Matches {
  return { count: 0, lines: [], kinds: new Map() };
}

/** Searches from `position` to `size` in constant memory, and moves the position. Tells whether it got to the end. */
export function scanFile(fd: number, size: number, position: Position, scan: Scan): boolean {
  while (position.offset < size) {
    const length = readSync(
      fd,
      block,
      0,
      Math.min(BLOCK_BYTES, size - position.offset),
      position.offset,
    );
    // In Latin-1 a character is a byte, so a place in the text is a place in the file.
    const text = block.toString("latin1", 0, length);
    const whole =
      Math.max(block.lastIndexOf(10, length - 1), block.lastIndexOf(13, length - 1)) + 1;
    if (length === 0) return true;
    if (whole > 0) {
      searchLines(text.slice(0, whole), position.reported ? lineEnd(text, 0) : 0, scan);
      position.offset += whole;
      position.reported = false;
    } else {
      const huge = length === BLOCK_BYTES;
      if (huge || (scan.settled && !CUT_METRIC.test(text.slice(-40))))
        position.reported ||= searchLines(text, 0, scan);
      if (!huge) return true;
      position.offset += length - OVERLAP;
    }
    if (length === BLOCK_BYTES && performance.now() > scan.until) return false;
  }

  return true;
}

function searchLines(text: string, from: number, { matcher, matches }: Scan): boolean {
  const before = matches.count;
  const next = (sieve: RegExp, at: number): number => {
    sieve.lastIndex = at;
    return sieve.test(text) ? sieve.lastIndex - 1 : text.length;
  };

  // Each sieve runs ahead to its next hit, and the earliest is taken, so lines come in order and once each.
  const cursors = matcher.sieves.map((sieve) => ({ sieve, hit: next(sieve, from) }));
  const earliest = (): number =>
    cursors.reduce((least, { hit }) => Math.min(least, hit), text.length);

  for (let start = earliest(); start < text.length; start = earliest()) {
    const end = lineEnd(text, start);
    while (start > 0 && block[start - 1] !== 10 && block[start - 1] !== 13) start--;
    const found = errorIn(withoutColour(block.toString("utf8", start, end)), matcher);
    if (found) keep(matches, found, () => frameBefore(start));

    for (const cursor of cursors) if (cursor.hit < end) cursor.hit = next(cursor.sieve, end);
  }
  return matches.count > before;
}

function lineEnd(text: string, from: number): number {
  let end = from;
  while (end < text.length && block[end] !== 10 && block[end] !== 13) end++;
  return end;
}

/** The part of a line that shows its error. */
function errorIn(line: string, matcher: Matcher): string | undefined {
  for (let start = 0; start === 0 || start + OVERLAP < line.length; start += PIECE - OVERLAP) {
    const found = matcher.find(line.slice(start, start + PIECE));
    if (found < 0) continue;

    const at = start + found;
    return at > 120 ? `…${line.slice(at - 40, at + 400)}` : line.slice(0, 500);
  }
  return undefined;
}

function keep(matches: Matches, found: string, frame: () => string | undefined): void {
  matches.count++;
  // Every rank of a parallel job prints the same error, and a lost loss repeats at each step.
  const kind = found.replace(/\d+/g, "");
  const seen = matches.kinds.get(kind) ?? 0;
  if (seen >= KEPT_OF_A_KIND) return;
  if (matches.kinds.size >= MAX_KINDS) matches.kinds.clear();
  matches.kinds.set(kind, seen + 1);
  const line = oneLine(found);
  if (matches.lines.includes(line)) return;

  const place = /(?:Error|Exception)\b/.test(line) ? frame() : undefined;
  if (place && !matches.lines.includes(place)) matches.lines.push(place);
  matches.lines.push(line);
  if (matches.lines.length > KEPT) matches.lines.splice(KEPT / 2, matches.lines.length - KEPT);
}

/** Python names the place of an exception just above it, and later output may push that out of the log's end. */
function frameBefore(start: number): string | undefined {
  const above = block.toString("utf8", Math.max(0, start - 1000), start).split("\n");
  const frame = above.slice(-5).findLast((line) => /File ".*", line \d+/.test(line));
  return frame && oneLine(withoutColour(frame));
}
