import { readMessage } from "../../core/archive/read.ts";
import { type Masker, maskerFor } from "../../core/archive/secrets.ts";
import type { Entry } from "../../core/protocol/entry.ts";
import { mapTexts, textsIn, variableMasker } from "../../core/records/redact.ts";
import type { Project } from "../../platform/project.ts";

/** A report shows no more than this many characters of one message. */
export const MAX_TEXT = 1_000_000;
/** The scan reads on past that cut, so that a secret across it is still known. */
const SCAN_MARGIN = 65_536;

export interface MaskedEntries extends Masker {
  entries: Entry[];
  /** The message of one of these entries. */
  messageOf(entry: Entry): string;
}

/**
 * Masks entries before anything folds, cuts or escapes their words. Whole messages are scanned even where only
 * summaries are shown, since a summary may hold half of a secret. `others` are further texts that will be shown.
 */
export async function maskEntries(
  project: Project,
  originals: Entry[],
  others: string[],
): Promise<MaskedEntries> {
  const messages = originals.map((entry) =>
    readMessage(project, entry).slice(0, MAX_TEXT + SCAN_MARGIN),
  );
  const texts = [...messages, ...textsIn(originals.map(wordsOf)), ...others];

  const scan = await maskerFor(texts);
  const maskVariables = variableMasker(texts);
  const mask = (text: string): string => maskVariables(scan.mask(text));

  const entries = originals.map((entry) => ({ ...entry, ...mapTexts(wordsOf(entry), mask) }));
  const unmasked = new Map(entries.map((entry, i) => [entry, messages[i]]));

  function messageOf(entry: Entry): string {
    const message = unmasked.get(entry) ?? "";
    if (message.length <= MAX_TEXT) return mask(message);
    return `${mask(`${message.slice(0, MAX_TEXT)}…`)}\n\n[Cut here. The whole text is in this entry's message.md.]`;
  }

  return { entries, messageOf, mask, count: scan.count };
}

function wordsOf(entry: Entry): Partial<Entry> {
  const { summary, escalate, objections, established, opening, flaw, model, data } = entry;
  return { summary, escalate, objections, established, opening, flaw, model, data };
}
