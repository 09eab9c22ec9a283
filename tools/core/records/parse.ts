import { oneLine } from "../../platform/text.ts";
import { KIT } from "../protocol/layout.ts";
import { checksum, withBlocks } from "./data-block.ts";
import { MAX_RECORD_BYTES, RECORD_FORMAT, recordPath, type TaskRecord } from "./record.ts";
import { heading, summariseRecord } from "./summary.ts";

/** A record, or a message that names the file, the cause and the way out. */
export type RecordReading =
  { record: TaskRecord; problem?: undefined } | { record?: undefined; problem: string };

const RESTORE = `Only the kit may change it. Restore it from git, or delete it and run "${KIT} verify --records" in the clone that wrote it.`;
const KEEP_ONE =
  "Keep one side whole, and the blocking one if there is one. If the sides are different tasks, keep the one that was shared first.";

/**
 * Reads the record of task `id`. Layout, line endings and added remarks change nothing. Any other edit gives a problem,
 * so that no edit can change a task's state.
 */
export function parseRecord(text: string, id: string): RecordReading {
  if (text.length > MAX_RECORD_BYTES) return tooLarge(id);

  const found = recordIn(text, id);
  return typeof found === "string" ? { problem: `${recordPath(id)} ${found}` } : { record: found };
}

export function tooLarge(id: string): RecordReading {
  return {
    problem: `${recordPath(id)} is larger than ${MAX_RECORD_BYTES / 2 ** 20} MB. ${RESTORE}`,
  };
}

function recordIn(text: string, id: string): TaskRecord | string {
  if (text.includes("\0")) return "is not UTF-8 text. Save it as UTF-8.";

  const lines = text.replace(/^\ufeff/, "").split(/\r\n?|\n/);
  if (lines.some((line) => /^(?:<{7}|>{7})(?: |$)/.test(line)))
    return `has conflict markers. ${KEEP_ONE}`;

  const { prose, blocks } = splitBlocks(lines);
  const [data, second] = blocks.filter(
    ({ language, text }) => language !== "text" && text.includes('"steps"'),
  );
  if (!data)
    return `has no data block. If it is not a task's record, move it out of this folder. ${RESTORE}`;
  if (second) return `has two data blocks, as if a merge had kept both sides. ${KEEP_ONE}`;

  const shown = blocks.filter((block) => block !== data).map((block) => block.text);
  const record = readData(data.text, shown);
  if (typeof record === "string") return record;
  if (record.id !== id)
    return `is the record of ${oneLine(`${record.id}`)}. Give the file its old name again.`;

  return misstatement(record, prose) ?? record;
}

function readData(json: string, shown: string[]): TaskRecord | string {
  try {
    const { checksum: written, ...record } = JSON.parse(json);
    if (record.format > RECORD_FORMAT)
      return `has format ${Number(record.format)}. Upgrade the kit to read it.`;

    if (record.evidence) record.evidence = withBlocks(record.evidence, shown);
    if (written === checksum(record)) return record;
    return `was edited: its data or evidence does not match its checksum. ${RESTORE}`;
  } catch {
    return `was edited or badly merged: its data block is not valid JSON. ${RESTORE}`;
  }
}

/** People read the page and not the data, so the page must still say what the data says. */
function misstatement(record: TaskRecord, prose: string): string | undefined {
  const summary = summariseRecord(record);
  const page = withoutLayout(prose);
  const says = (words: string): boolean => page.includes(withoutLayout(oneLine(words)));

  if (!says(heading(summary)))
    return `was edited: its title no longer says "${heading(summary)}". ${RESTORE}`;

  const claims = summary.state === "accepted" ? summary.established : [];
  if (!claims.every((claim) => says(`Established: ${claim}`)))
    return `was edited: an "Established:" line no longer has the reviewer's words. ${RESTORE}`;

  const lost = summary.blockers.find(
    ({ id, text, settled }) => !settled && !says(`${id}: open ${text}`),
  );
  return (
    lost &&
    `was edited: ${lost.id} is open, but the page no longer says so in the reviewer's words. ${RESTORE}`
  );
}

/** What is left of a text when a formatter may have changed its spaces, escapes and marks. */
function withoutLayout(text: string): string {
  return text.replace(/[\s\\*_`>#|~+=-]/g, "").toLowerCase();
}

function splitBlocks(lines: string[]): {
  prose: string;
  blocks: { language: string; text: string }[];
} {
  const prose: string[] = [];
  const blocks: { fence: string; language: string; lines: string[] }[] = [];
  let open: (typeof blocks)[number] | undefined;

  for (const line of lines) {
    const [, fence = "", language = ""] = /^ {0,3}(`{3,}|~{3,}) *(\w*)$/.exec(line.trimEnd()) ?? [];
    if (open && fence.startsWith(open.fence) && !language) open = undefined;
    else if (open) open.lines.push(line);
    else if (fence) {
      open = { fence, language, lines: [] };
      blocks.push(open);
    } else prose.push(line);
  }

  return {
    prose: prose.join("\n"),
    blocks: blocks.map(({ language, lines }) => ({ language, text: lines.join("\n") })),
  };
}
