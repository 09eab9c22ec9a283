import { statSync } from "node:fs";
import { basename, resolve } from "node:path";
import { readArchive } from "../../../core/archive/read.ts";
import { type Masker, maskerFor } from "../../../core/archive/secrets.ts";
import { listSessions } from "../../../core/archive/session.ts";
import { verifySessions } from "../../../core/archive/verify.ts";
import { loadReceipts } from "../../../core/gates/receipts.ts";
import { viewTask } from "../../../core/gates/view.ts";
import type { Entry } from "../../../core/protocol/entry.ts";
import { UsageError } from "../../../platform/errors.ts";
import { ifPresent, readText, writeAtomic } from "../../../platform/files.ts";
import type { Project } from "../../../platform/project.ts";
import { digest, unitKey } from "../digest.ts";
import { replay } from "../history.ts";
import { MAX_TEXT, scanMessages } from "../messages.ts";
import { describeFilter, type Filter, select } from "../selection.ts";
import { statisticsOf } from "../statistics.ts";
import { GENERATOR, renderPage } from "./document.ts";
import { markdownRenderer } from "./markdown.ts";
import { checkSize } from "./size.ts";
import type { ShownTask } from "./tasks.ts";

/** The JSON of `stats --html`. */
interface WrittenPage {
  file: string;
  bytes: number;
  tasks: number;
  entries: number;
  secrets: number;
  /** What `verify` found. */
  problems: number;
}

/** A page vouches for what it shows, so it verifies every entry. */
export async function writePage(project: Project, filter: Filter, file: string): Promise<WrittenPage> {
  const path = resolve(file);
  checkTarget(path, file);
  const reading = readArchive(project);
  const units = select(digest(reading.entries), filter);
  checkSize(project, units, filter);
  const keys = new Set(units.map(({ key }) => key));
  const chosen = reading.entries.filter((entry) => keys.has(unitKey(entry)));
  const { entries, texts, masker } = await readMasked(project, chosen);
  const receipts = loadReceipts(project);
  const histories = replay(entries);
  const ledger = { tasks: new Map(histories.map(({ task }) => [task.id, task])), damage: reading.damage };
  const tasks: ShownTask[] = [];
  for (const history of histories) {
    const view = await viewTask(project, ledger, history.task.id, receipts);
    if (view) tasks.push({ ...history, view });
  }
  const options = describeFilter(filter);
  const involved = new Set([...entries, ...reading.damage].map(({ session }) => session));
  const verification = verifySessions(listSessions(project).filter(({ name }) => !options || involved.has(name)));
  const markdown = await markdownRenderer();
  const page = await renderPage({
    name: basename(project.home),
    options,
    statistics: statisticsOf(units, receipts),
    tasks,
    entries,
    verification,
    texts: { of: (entry) => texts.get(entry) ?? "", markdown },
  });
  // Whatever else the page shows, such as a file's name, passes the scan too. So does what Markdown has unescaped.
  const last = await maskerFor([page]);
  const content = last.mask(masker.mask(page));
  writeAtomic(path, content);
  const counts = { tasks: tasks.length, entries: entries.length, secrets: masker.count + last.count };
  return { file: path, bytes: Buffer.byteLength(content), ...counts, problems: verification.problems.length };
}

function checkTarget(path: string, given: string): void {
  const found = ifPresent(() => statSync(path));
  if (found ? !found.isFile() : /[\\/]$/.test(given))
    throw new UsageError(`${given} is not a file. Name one, such as report.html.`);
  if (found?.size && !readText(path)?.slice(0, 500).includes(GENERATOR.markup))
    throw new UsageError(`${given} exists and is not one of these pages. Name another file, or delete that one first.`);
}

/** Masks before the fold and the views, which copy, cut and escape what they are given. */
async function readMasked(
  project: Project,
  originals: Entry[],
): Promise<{ entries: Entry[]; texts: Map<Entry, string>; masker: Masker }> {
  const { messages, ...masker } = await scanMessages(project, originals);
  const mask = (text: string | undefined): string | undefined => text && masker.mask(text);
  const entries = originals.map((entry) => ({
    ...entry,
    summary: mask(entry.summary),
    escalate: mask(entry.escalate),
    objections: entry.objections?.map((objection) => ({ ...objection, text: masker.mask(objection.text) })),
  }));
  const shown = (message: string): string =>
    message.length > MAX_TEXT
      ? `${masker.mask(`${message.slice(0, MAX_TEXT)}…`)}\n\n[Cut here. The whole text is in this entry's message.md.]`
      : masker.mask(message);
  return { entries, texts: new Map(entries.map((entry, i) => [entry, shown(messages[i] ?? "")])), masker };
}
