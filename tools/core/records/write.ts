import { existsSync } from "node:fs";
import { join } from "node:path";
import { readText, writeAtomic } from "../../platform/files.ts";
import type { Project } from "../../platform/project.ts";
import { readMessage } from "../archive/read.ts";
import { type Context, importRecord } from "../gates/context.ts";
import { type Ledger, loadLedger, taskEntries, taskLine } from "../gates/ledger.ts";
import { isTeammates, loadReceipts } from "../gates/receipts.ts";
import { openBlockers, type Task } from "../gates/task.ts";
import { isJudgement } from "../gates/verdicts.ts";
import { dataOf, type Entry, FROM_RECORD } from "../protocol/entry.ts";
import type { RunData } from "../protocol/run.ts";
import type { Settings } from "../protocol/settings.ts";
import { differing, worktreeAt } from "../snapshots/snapshot.ts";
import { evidenceOf, publicEvidence } from "./evidence.ts";
import { foldLine } from "./reconcile.ts";
import {
  MAX_RECORD_BYTES,
  RECORD_FORMAT,
  type RecordedRun,
  recordPath,
  type TaskRecord,
} from "./record.ts";
import { type Redactor, redactorFor, textsIn } from "./redact.ts";
import { renderRecord } from "./render.ts";
import { mayWrite } from "./resolve.ts";
import { stepsOf } from "./steps.ts";
import { readRecord, recordFileIn } from "./store.ts";

/** The scan learns secrets from this much of each message, where their context may give them away. */
const MAX_SCANNED = 2 ** 17;

export interface WrittenRecord {
  record: TaskRecord;
  file: string;
}

/** Writes the task's record if this entry, which has just been logged, blocked or closed it. */
export async function recordVerdict(context: Context, entry: Entry): Promise<void> {
  const task = context.ledger().tasks.get(entry.task ?? "");
  if (!task || !isJudgement(entry)) return;

  const moments = [task.blockedAt, task.evidenceAsked, task.closed?.time];
  if (moments.includes(entry.time) && mayWrite(task)) await writeRecord(context, task);
}

export async function writeRecord(
  { project, settings }: Context,
  task: Task,
  root?: string,
): Promise<WrittenRecord> {
  const record = await buildRecord(project, task, settings.records);
  const text = renderRecord(record);
  if (Buffer.byteLength(text) > MAX_RECORD_BYTES)
    throw new Error(
      `The record of ${task.id} would be over ${MAX_RECORD_BYTES / 2 ** 20} MB, so it was not written.`,
    );

  const file = recordFileIn(root ?? (await recordWorktree(project, task)), task.id);
  if (readText(file)?.replaceAll("\r\n", "\n") !== text) writeAtomic(file, text);
  return { record, file };
}

/**
 * A record goes with the work, so that the work's branch carries it. That of a task that was given up stays here, since
 * its branch may never be merged.
 */
export async function recordWorktree(project: Project, task: Task): Promise<string> {
  if (task.closed?.state === "dropped" || task.closed?.state === "overturned") return project.root;

  const review = taskEntries(project, task).findLast((entry) => entry.scope && isJudgement(entry));
  if (!review?.scope || review.session === FROM_RECORD) return project.root;

  const { root } = worktreeAt(project, review.scope.worktree);
  const isHereToo =
    root === project.root || (await differing(project.root, review.scope.files)).length === 0;
  return isHereToo ? project.root : root;
}

/** The records that this clone's blocked tasks lack, as after an upgrade or `git clean`. It writes nothing. */
export async function missingRecords(
  project: Project,
): Promise<{ path: string; content: string }[]> {
  const missing = [];
  for (const task of unrecordedBlocks(project, loadLedger(project))) {
    missing.push({
      path: recordPath(task.id),
      content: renderRecord(await buildRecord(project, task, "claims")),
    });
  }
  return missing;
}

/** Writes the missing records, and those that have diverged from the archive. Returns a sentence for each. */
export async function repairRecords(context: Context): Promise<string[]> {
  const ledger = context.ledger();
  const diverged = [...ledger.tasks.values()].filter(
    (task) => task.record?.problem && mayWrite(task),
  );
  const repairs = [];

  for (const { id } of [...unrecordedBlocks(context.project, ledger), ...diverged]) {
    importRecord(context, id);
    await writeRecord(context, ledger.tasks.get(id) as Task, context.project.root);
    repairs.push(`Wrote ${recordPath(id)}. Commit it.`);
  }
  return repairs;
}

function unrecordedBlocks(project: Project, { tasks }: Ledger): Task[] {
  const receipts = loadReceipts(project);
  const isBlocked = (task: Task): boolean =>
    !task.closed &&
    openBlockers(task).length > 0 &&
    receipts.get(task.id) !== "overturned" &&
    mayWrite(task);

  return [...tasks.values()].filter(
    (task) =>
      isBlocked(task) &&
      !isTeammates(project, task) &&
      !existsSync(join(project.root, recordPath(task.id))),
  );
}

async function buildRecord(
  project: Project,
  task: Task,
  detail: Settings["records"],
): Promise<TaskRecord> {
  const { id } = task;
  const line = taskLine(project, task);
  const { entries, superseded } = line;

  const { closed, approval } = foldLine(id, line);
  const showsEvidence =
    detail === "evidence" && closed && approval && /accepted|overturned/.test(closed.state);
  const runs = showsEvidence
    ? evidenceOf(entries.filter(({ time }) => time < acceptedAt(entries)))
    : [];

  const redactor = await historyRedactor(project, entries, runs);

  // A clone that overturns a task has none of its runs, and must not erase them.
  const inherited =
    closed?.state === "overturned" ? readRecord(project, id)?.record?.evidence : undefined;
  const evidence = inherited ?? (showsEvidence ? publicEvidence(runs, redactor) : undefined);
  const shownRuns = (evidence ?? []).map((run) => run.id);

  return {
    format: RECORD_FORMAT,
    id,
    superseded: superseded.length > 0 ? superseded : undefined,
    steps: stepsOf(entries, shownRuns, redactor.redact),
    evidence,
  };
}

function acceptedAt(entries: Entry[]): string {
  return entries.findLast(({ type }) => type === "accept")?.time ?? "";
}

function historyRedactor(
  project: Project,
  entries: Entry[],
  evidence: RecordedRun[],
): Promise<Redactor> {
  const messages = entries.map((entry) => readMessage(project, entry).slice(0, MAX_SCANNED));
  const words = entries.map((entry) => [
    entry.objections,
    entry.established,
    entry.opening,
    entry.summary,
  ]);

  const runs = entries.flatMap((entry) => dataOf(entry, "run") ?? []);
  const secrets = runs.flatMap(({ command, secretArguments = [] }) =>
    secretArguments.flatMap((i) => command[i] ?? []),
  );

  return redactorFor(project, [...messages, ...textsIn([words, evidence])], {
    roots: runs.flatMap(runRoot),
    secrets,
  });
}

/** The worktree that a run was made in. A reviewer's copy or a merged worktree is gone by now. */
function runRoot({ cwd, subfolder }: RunData): string[] {
  if (!cwd || !subfolder) return [];
  return [subfolder === "." ? cwd : cwd.slice(0, -subfolder.length - 1)];
}
