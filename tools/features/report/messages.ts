import { readMessage } from "../../core/archive/read.ts";
import { type Masker, maskerFor } from "../../core/archive/secrets.ts";
import type { Entry } from "../../core/protocol/entry.ts";
import type { Project } from "../../platform/project.ts";

/** A report shows no more than this many characters of one message. */
export const MAX_TEXT = 1_000_000;
/** The scan reads on past that cut, so that a secret across it is still known. */
const SCAN_MARGIN = 65_536;

/** Whole messages are scanned even where only summaries are shown, since a summary may hold half of a secret. */
export async function scanMessages(project: Project, entries: Entry[]): Promise<Masker & { messages: string[] }> {
  const messages = entries.map((entry) => readMessage(project, entry).slice(0, MAX_TEXT + SCAN_MARGIN));
  return { messages, ...(await maskerFor([...messages, ...entries.map(({ summary = "" }) => summary)])) };
}
