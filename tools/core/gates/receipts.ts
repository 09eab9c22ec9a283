import { appendFileSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { readText } from "../../platform/files.ts";
import type { Project } from "../../platform/project.ts";
import { markdownText, today } from "../../platform/text.ts";
import { cameThroughGit, sessionNamed } from "../archive/session.ts";
import { FROM_RECORD } from "../protocol/entry.ts";
import { LOG_FILE } from "../protocol/layout.ts";
import type { ClosedState } from "../protocol/names.ts";
import type { Task } from "./task.ts";

export type Receipt = "accepted" | "waived" | "overturned" | "reopened";
export type Receipts = Map<string, Receipt>;

export interface ReceiptLine {
  id: string;
  kind: Receipt;
  day: string;
  text: string;
}

const RECEIPT =
  /^[ \t]*[-*+][ \t]+(\d{4}-\d\d-\d\d) (accepted|waived|overturned|reopened) \\?\[([^\]\s]{1,160}?)\\?\]:?(.*)/gim;

/** One line in the project's log. Teammates who lack the archive learn from it what may be cited. */
export function addReceipt({ root }: Project, kind: Receipt, id: string, text: string): void {
  const path = join(root, LOG_FILE);
  const log = readText(path) ?? "";
  const end = log.includes("\r\n") ? "\r\n" : "\n";
  const gap = log === "" || log.endsWith("\n") ? "" : end;
  mkdirSync(dirname(path), { recursive: true });
  appendFileSync(path, `${gap}- ${today()} ${kind} [${id}]: ${markdownText(text)}${end}`);
}

/** The receipts of this worktree and the main one. */
export function loadReceipts(project: Project): Receipts {
  return parseReceipts(readLogs(project));
}

/** Every receipt with its words, or those of one task, in the order of the logs. */
export function loadReceiptLines(project: Project, task?: string): ReceiptLine[] {
  return receiptLines(readLogs(project))
    .filter(({ id }) => task === undefined || id === task)
    .map((line) => ({ ...line, text: line.text.replace(/\\([\\|<>[\]`&*~])/g, "$1").trim() }));
}

/** The last receipt of each task. An overturn is final, wherever a merge has put its line. */
export function parseReceipts(log: string): Receipts {
  const receipts: Receipts = new Map();
  for (const { id, kind } of receiptLines(log))
    if (receipts.get(id) !== "overturned") receipts.set(id, kind);
  return receipts;
}

/** How a task is closed, by its history and its last receipt. */
export function closedState(
  task: Task | undefined,
  receipt: Receipt | undefined,
  project?: Project,
): ClosedState | undefined {
  // Such a receipt may be the other task's, or from before whatever the record now hides.
  const relation = task?.record?.relation;
  if (relation === "unrelated" || (relation === "unreadable" && receipt !== "overturned"))
    return task?.closed?.state;

  if (receipt === "overturned" && (task?.closed || relation)) return receipt;
  if (task?.closed || relation) return task?.closed?.state;

  // Without a record, a receipt is newer than a log that a teammate once shared.
  const receiptDecides = !task || (project !== undefined && isTeammates(project, task));
  return receiptDecides && receipt !== "reopened" ? receipt : undefined;
}

/** Whether this clone knows the task only from records and shared logs. */
export function isTeammates(project: Project, { entries }: Task): boolean {
  return Object.keys(entries).every(
    (name) => name === FROM_RECORD || cameThroughGit(sessionNamed(project, name)),
  );
}

function readLogs({ root, home }: Project): string {
  return [...new Set([home, root])].map((top) => readText(join(top, LOG_FILE))).join("\n");
}

function receiptLines(log: string): ReceiptLine[] {
  return Array.from(log.matchAll(RECEIPT), (match) => ({
    day: match[1] ?? "",
    kind: match[2]?.toLowerCase() as Receipt,
    id: match[3]?.replaceAll("\\", "").toUpperCase() ?? "",
    text: match[4] ?? "",
  }));
}
