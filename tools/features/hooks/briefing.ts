import { join } from "node:path";
import type { Context } from "../../core/gates/context.ts";
import { isFinished, sentence, viewTasks } from "../../core/gates/view.ts";
import { KIT, STATE_FILE } from "../../core/protocol/layout.ts";
import { readText, relativePath } from "../../platform/files.ts";
import { listSome, oneLine } from "../../platform/text.ts";
import { setupNotice } from "../install/presence.ts";
import { notableRuns } from "../jobs/evidence.ts";
import { factsOf } from "../state/facts.ts";
import { MAX_PARSED_BYTES, NEXT_ACTION, outline, sectionText } from "../state/outline.ts";

const MAX_BYTES = 2000;

/** What the orchestrator must not forget, at a start and after compaction. */
export async function briefing(context: Context): Promise<string> {
  const { project, session } = context;
  const ledger = context.ledger();
  const state = outline(readText(join(project.root, STATE_FILE))?.slice(0, MAX_PARSED_BYTES) ?? "");
  const said = (label: string, title: RegExp): string =>
    clip(`${label}: ${oneLine(sectionText(state, title)) || `none in ${STATE_FILE}.`}`, 350);
  const views = await viewTasks(project, ledger);
  const overturned = new Set(views.flatMap(({ id, state }) => (state === "overturned" ? id : [])));
  const withdrawn = factsOf(state).filter(({ cites }) => cites.some((id) => overturned.has(id)));
  const head = [
    `Four Powers. This session's folder: ${relativePath(project.root, session.dir)}`,
    said("Goal", /^(?:\w+ )?goals?\b/),
    said("Next action", NEXT_ACTION),
    await setupNotice(project),
    withdrawn.length > 0 &&
      `${STATE_FILE} still has facts of overturned tasks. Remove line ${listSome(withdrawn.map(({ line }) => `${line}`))}.`,
    ledger.damage.length > 0 && `The archive is damaged. Run "${KIT} verify".`,
  ].filter((line) => typeof line === "string");
  const tasks = views
    .filter((view) => !isFinished(view))
    .sort(
      (a, b) =>
        Number(a.state === "open") - Number(b.state === "open") ||
        Date.parse(b.updated ?? "") - Date.parse(a.updated ?? ""),
    )
    .map((view) => sentence(view, 80));
  const runs = (await notableRuns(project)).map(({ line }) => line);
  // The first few of each come before the rest of either, so that neither list crowds out the other.
  return fit(head, [...tasks.slice(0, 2), ...runs.slice(0, 2), ...tasks.slice(2), ...runs.slice(2)]);
}

function fit(head: string[], items: string[]): string {
  const lines = [...head];
  for (const [i, item] of items.entries()) {
    const more = `And ${items.length - i} more: run "${KIT} status".`;
    const line = clip(item, 450);
    if (Buffer.byteLength([...lines, line, more].join("\n")) > MAX_BYTES) return [...lines, more].join("\n");
    lines.push(line);
  }
  return lines.join("\n");
}

function clip(text: string, bytes: number): string {
  const { read } = new TextEncoder().encodeInto(text, new Uint8Array(bytes));
  return read < text.length ? `${text.slice(0, read)}…` : text;
}
