import {
  closeSync,
  constants,
  existsSync,
  fstatSync,
  openSync,
  readSync,
  writeSync,
} from "node:fs";
import { join } from "node:path";
import { ifPresent } from "../../platform/files.ts";
import { markdownText } from "../../platform/text.ts";
import { type Entry, totalTokens } from "../protocol/entry.ts";
import { readEntry } from "./read.ts";
import { entryFolder, entryNumbers, PRIVATE_INDEX, type Session } from "./session.ts";

const COLUMNS = [
  "#",
  "Time (UTC)",
  "Agent",
  "Type",
  "Task",
  "Event",
  "Verdict",
  "Model",
  "Tokens",
  "Summary",
];
const HEADER = `# Agent log\n\n${tableRow(COLUMNS)}${tableRow(COLUMNS.map(() => "---"))}`;
/** Longer than any two rows. */
const TAIL_BYTES = 16_384;

/** The index that new rows go to. */
export function indexPath(session: Session): string {
  return isShared(session) ? join(session.log, PRIVATE_INDEX) : sharedIndexPath(session);
}

export function sharedIndexPath({ log }: Session): string {
  return join(log, "index.md");
}

/** Whether `log-event --commit` has shared this log. Its committed files then change only with the next commit. */
export function isShared({ log }: Session): boolean {
  return existsSync(join(log, PRIVATE_INDEX));
}

/** The whole index, as the entries give it. */
export function renderIndex(session: Session): string {
  return HEADER + rows(session, entryNumbers(session.log));
}

/**
 * Adds every row that is missing up to `last`. It needs no lock: rows follow from the entries alone, and are written at
 * the offset where they belong, so writers that race or stall put the same bytes in the same place.
 */
export function extendIndex(session: Session, last: number): void {
  const file = openSync(indexPath(session), constants.O_RDWR | constants.O_CREAT);
  try {
    const { end, seq } = lastWholeRow(file);
    const wanted =
      last === seq + 1 ? [last] : entryNumbers(session.log).filter((n) => n > seq && n <= last);
    const bytes = Buffer.from((end === 0 ? HEADER : "") + rows(session, wanted));
    for (let done = 0; done < bytes.length;)
      done += writeSync(file, bytes, done, bytes.length - done, end + done);
  } finally {
    closeSync(file);
  }
}

/** The number in the index's last row, or 0. It saves listing a folder of thousands of entries. */
export function lastIndexed(session: Session): number {
  const file = ifPresent(() => openSync(indexPath(session), "r"));
  if (file === undefined) return 0;
  try {
    return lastWholeRow(file).seq;
  } finally {
    closeSync(file);
  }
}

function lastWholeRow(file: number): { end: number; seq: number } {
  const start = Math.max(0, fstatSync(file).size - TAIL_BYTES);
  const buffer = Buffer.alloc(TAIL_BYTES);
  const tail = buffer.toString("latin1", 0, readSync(file, buffer, 0, TAIL_BYTES, start));
  const row = [...tail.matchAll(/^\| \[(\d+)\]\([^\n]*\n/gm)].at(-1);
  return row ? { end: start + row.index + row[0].length, seq: Number(row[1]) } : { end: 0, seq: 0 };
}

function rows(session: Session, numbers: number[]): string {
  return numbers
    .map((seq) => {
      const entry = readEntry(session, seq);
      const cells =
        typeof entry === "string"
          ? [...COLUMNS.slice(2).fill(""), `This entry ${entry}.`]
          : describe(entry);
      return tableRow([
        `[${entryFolder(seq)}](${entryFolder(seq)}/message.md)`,
        ...cells.map(markdownText),
      ]);
    })
    .join("");
}

function describe({
  time,
  agent,
  to,
  type,
  task,
  event,
  verdict,
  model,
  tokens,
  summary,
}: Entry): string[] {
  const when = time.slice(0, 19).replace("T", " ");
  const used = tokens && String(totalTokens(tokens));
  const cells = [
    when,
    to ? `${agent} → ${to}` : agent,
    type,
    task,
    event,
    verdict,
    model,
    used,
    summary,
  ];
  return cells.map((cell = "") => cell.slice(0, 500));
}

function tableRow(cells: string[]): string {
  return `| ${cells.join(" | ")} |\n`;
}
