import { sha256 } from "../../platform/files.ts";
import type { RecordedRun, TaskRecord } from "./record.ts";

/** The fields whose text the page shows in a code block. The data then holds only that block's digest. */
const SHOWN = ["output", "text"];

/** A record as JSON, with one line for each step and run, so that a diff shows only what is new. */
export function writeData(record: TaskRecord): string {
  const { steps, evidence, ...head } = record;
  const runs = evidence && JSON.parse(JSON.stringify(evidence, referToBlock));
  const lines = [
    `${JSON.stringify({ ...head, checksum: checksum(record) }).slice(1, -1)}`,
    list("steps", steps),
    ...(runs ? [list("evidence", runs)] : []),
  ];
  return `{${lines.join(",\n")}}`;
}

/** Puts the code blocks' text back into the evidence. A block that is gone leaves a gap, which the checksum shows. */
export function withBlocks(evidence: unknown, blocks: string[]): RecordedRun[] {
  const byDigest = new Map(blocks.map((block) => [blockDigest(block), blockText(block)]));
  return JSON.parse(JSON.stringify(evidence), (key, value) =>
    SHOWN.includes(key) && value?.block ? byDigest.get(value.block) : value,
  );
}

/** Covers every value, and neither the order of keys nor the layout. */
export function checksum(record: object): string {
  return sha256(JSON.stringify(record, sortKeys)).slice(0, 16);
}

/** Text as a code block keeps it, whatever an editor does to the ends of its lines. */
export function blockText(text: string): string {
  const lines = text.split(/\r\n?|\n/).map((line) => line.trimEnd());
  return `${lines.join("\n").trimEnd()}\n`;
}

/** Git would take a line of seven such characters for an unfinished merge, so such text stays inside the data. */
export function fitsBlock(text: string): boolean {
  return !/^(?:<{7}|={7}|>{7}|\|{7})(?: |$)|[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/mu.test(
    blockText(text),
  );
}

function referToBlock(key: string, value: unknown): unknown {
  const isShown =
    SHOWN.includes(key) &&
    typeof value === "string" &&
    fitsBlock(value) &&
    value === blockText(value);
  return isShown ? { block: blockDigest(value) } : value;
}

function blockDigest(text: string): string {
  return sha256(blockText(text)).slice(0, 10);
}

function list(name: string, items: object[]): string {
  return `"${name}":[\n${items.map((item) => JSON.stringify(item)).join(",\n")}\n]`;
}

function sortKeys(_key: string, value: unknown): unknown {
  if (typeof value !== "object" || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}
