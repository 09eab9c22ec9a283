import { join } from "node:path";
import type { Context } from "../../core/gates/context.ts";
import type { Receipt } from "../../core/gates/receipts.ts";
import type { Task } from "../../core/gates/task.ts";
import { isFinished, sentence, type TaskView, viewTasks } from "../../core/gates/view.ts";
import { KIT, SETTINGS_FILE, STATE_FILE } from "../../core/protocol/layout.ts";
import { readText, relativePath } from "../../platform/files.ts";
import { listSome, oneLine } from "../../platform/text.ts";
import { setupNotice } from "../install/presence.ts";
import { agedFactsLine } from "../records/aged-facts.ts";
import { runNews } from "../records/run-news.ts";
import { type Fact, factsOf } from "../state/facts.ts";
import { MAX_PARSED_BYTES, NEXT_ACTION, outline, sectionText } from "../state/outline.ts";

const MAX_BYTES = 2000;

/** What the orchestrator must not forget, at a start and after compaction. */
export async function briefing(context: Context): Promise<string> {
  // Git answers while the ledger is read.
  const [notice, { views, items }] = await Promise.all([
    setupNotice(context.project),
    news(context),
  ]);
  return fit(await headLines(context, views, notice), items);
}

/** The tasks that need attention, and a line for each of them and for each such run. */
async function news(context: Context): Promise<{ views: TaskView[]; items: string[] }> {
  const { project } = context;

  // Looking at the runs archives those that have ended, so it comes before the ledger is read.
  const runs = (await runNews(project)).map(({ line }) => line);
  const views = await viewTasks(project, context.ledger(), needsNoWord);
  const tasks = views
    .filter((view) => !isFinished(view) || view.recordProblem)
    .sort(mostUrgentFirst)
    .map((view) => sentence(view, 80));

  // The first few of each come before the rest of either, so that neither list crowds out the other.
  const items = [...tasks.slice(0, 2), ...runs.slice(0, 2), ...tasks.slice(2), ...runs.slice(2)];
  return { views, items };
}

async function headLines(context: Context, views: TaskView[], notice?: string): Promise<string[]> {
  const { project, session, settings } = context;
  const state = outline(readText(join(project.root, STATE_FILE))?.slice(0, MAX_PARSED_BYTES) ?? "");
  const facts = factsOf(state);
  const said = (label: string, title: RegExp): string =>
    clip(`${label}: ${oneLine(sectionText(state, title)) || `none in ${STATE_FILE}.`}`, 350);

  return [
    `Four Powers. This session's folder: ${relativePath(project.root, session.dir)}`,
    said("Goal", /^(?:\w+ )?goals?\b/),
    said("Next action", NEXT_ACTION),
    protectedLine(settings.protected),
    notice,
    withdrawnFactsLine(facts, views),
    await agedFactsLine(context, facts),
    context.ledger().damage.length > 0 && `The archive is damaged. Run "${KIT} verify".`,
  ].filter((line) => typeof line === "string");
}

function protectedLine(patterns: string[]): string {
  const own = patterns.length > 0 ? `${clip(oneLine(listSome(patterns, 12)), 250)}, and ` : "";
  return `Protected, so a change needs the senior reviewer: ${own}the kit's own files (AGENTS.md, ${SETTINGS_FILE}, agents, hooks).`;
}

function withdrawnFactsLine(facts: Fact[], views: TaskView[]): string | undefined {
  const overturned = new Set(views.flatMap(({ id, state }) => (state === "overturned" ? id : [])));
  const lines = facts
    .filter(({ cites }) => cites.some((id) => overturned.has(id)))
    .map(({ line }) => `${line}`);
  if (lines.length === 0) return undefined;

  return `${STATE_FILE} still has facts of overturned tasks. Remove line ${listSome(lines)}.`;
}

/** True of nearly every task. */
function needsNoWord(task: Task | undefined, receipt: Receipt | undefined): boolean {
  const isWithdrawn = receipt === "overturned" || task?.closed?.state === "overturned";
  return task?.closed !== undefined && !task.record?.problem && !isWithdrawn;
}

function mostUrgentFirst(a: TaskView, b: TaskView): number {
  const byState = Number(a.state === "open") - Number(b.state === "open");
  return byState || Date.parse(b.updated ?? "") - Date.parse(a.updated ?? "");
}

function fit(head: string[], items: string[]): string {
  const lines = [...head];
  for (const [i, item] of items.entries()) {
    const more = `And ${items.length - i} more: run "${KIT} status".`;
    const line = clip(item, 450);
    if (Buffer.byteLength([...lines, line, more].join("\n")) > MAX_BYTES)
      return [...lines, more].join("\n");
    lines.push(line);
  }
  return lines.join("\n");
}

function clip(text: string, bytes: number): string {
  const { read } = new TextEncoder().encodeInto(text, new Uint8Array(bytes));
  return read < text.length ? `${text.slice(0, read)}…` : text;
}
