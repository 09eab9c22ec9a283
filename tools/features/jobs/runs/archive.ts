import { existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { sessionNamed } from "../../../core/archive/session.ts";
import { logEntry, openContext } from "../../../core/gates/context.ts";
import { DEFAULT_SETTINGS, loadSettings } from "../../../core/protocol/settings.ts";
import { errorCode } from "../../../platform/errors.ts";
import type { Project } from "../../../platform/project.ts";
import { oneLine, shellQuote } from "../../../platform/text.ts";
import type { Ending } from "../ending.ts";
import { RUNS, type Run } from "./folder.ts";

type RunEntry = "run" | "run-end";

export function commandLine({ command }: Pick<Run, "command">): string {
  return command.map(shellQuote).join(" ");
}

export function isArchived(dir: string, type: RunEntry): boolean {
  return existsSync(marker(dir, type));
}

/** Archives a run's start and, if it is known, its end. Anyone may call this, any number of times: each is written once. */
export async function archiveRun(project: Project, run: Run, ending?: Ending): Promise<void> {
  const { dir, snapshot, session, ...data } = run;
  const where = `Folder: ${RUNS}/${run.id}`;
  const uncommitted = Object.keys(snapshot?.files ?? {});
  await writeEntry(project, run, "run", run.started, { summary: `${run.id}: ${commandLine(run)}`, snapshot, data }, [
    `Command: ${commandLine(run)}`,
    `In: ${run.cwd} on ${run.host}${run.slurm ? `, as Slurm job ${run.slurm.id}` : ""}`,
    `Commit: ${snapshot?.head ?? "none"}`,
    `Uncommitted: ${uncommitted.map(shellQuote).join(" ") || "nothing"}`,
    where,
  ]);
  if (!ending) return;
  const summary = `${run.id} ended with ${ending.text}`;
  const fields = { summary, data: { id: run.id, task: run.task, ...ending } };
  await writeEntry(project, run, "run-end", ending.time, fields, [
    summary,
    `Ended: ${ending.time ?? "unknown"}`,
    where,
  ]);
}

async function writeEntry(
  project: Project,
  run: Run,
  type: RunEntry,
  happened: string | undefined,
  fields: { summary: string; snapshot?: Run["snapshot"]; data: Record<string, unknown> },
  lines: string[],
): Promise<void> {
  if (isArchived(run.dir, type)) return;
  // A mistake in the settings must not cost a run its record.
  const settings = await loadSettings(project).catch(() => DEFAULT_SETTINGS);
  const context = openContext(project, settings, sessionNamed(project, run.session));
  // The gates date evidence by its entry. So an end that is noticed late names no task if a blocker was raised in
  // between, or if nobody knows when it came: the reviewer would get old news as an answer to a new objection.
  const blockers = (run.task && context.ledger().tasks.get(run.task)?.blockers) || [];
  const counts = type === "run" || (happened !== undefined && blockers.every(({ raised }) => raised < happened));
  if (!markArchived(run.dir, type)) return;
  try {
    const entry = { agent: "run", type, origin: "hook", task: counts ? run.task : undefined } as const;
    logEntry(context, { ...entry, ...fields, summary: oneLine(fields.summary, 200) }, `${lines.join("\n")}\n`);
  } catch (error) {
    rmSync(marker(run.dir, type), { force: true });
    throw error;
  }
}

/** Tells whether this caller was the first. */
export function markArchived(dir: string, type: RunEntry): boolean {
  try {
    writeFileSync(marker(dir, type), "", { flag: "wx" });
    return true;
  } catch (error) {
    if (errorCode(error) === "EEXIST") return false;
    throw error;
  }
}

function marker(dir: string, type: RunEntry): string {
  return join(dir, `.archived-${type}`);
}
