import type { Project } from "../../platform/project.ts";
import { type Appended, append } from "../archive/append.ts";
import { currentSession, type Session } from "../archive/session.ts";
import type { Fields } from "../protocol/entry.ts";
import type { Settings } from "../protocol/settings.ts";
import { startsWork, step } from "./fold.ts";
import { type Ledger, loadLedger } from "./ledger.ts";
import { addReceipt } from "./receipts.ts";
import { comingRound } from "./task.ts";

/** Where one command or hook writes. The ledger is read when it is first needed, and follows each entry written. */
export interface Context {
  project: Project;
  session: Session;
  settings: Settings;
  ledger(): Ledger;
}

export function openContext(
  project: Project,
  settings: Settings,
  session = currentSession(project),
  known?: Ledger,
): Context {
  let ledger = known;
  return { project, session, settings, ledger: () => (ledger ??= loadLedger(project)) };
}

/** Archives an entry. One that names a task gets its round, and a time after all of that task's other entries. */
export function logEntry(context: Context, fields: Fields, message: string | Uint8Array): Appended {
  const task = fields.task ? context.ledger().tasks.get(fields.task) : undefined;
  const round = task && !task.closed ? (startsWork(fields) ? comingRound(task) : task.round) : undefined;
  const options = { share: context.settings.share, after: task?.updated };
  const appended = append(context.session, { ...fields, event: fields.event ?? round }, message, options);
  const wasClosed = task?.closed;
  if (fields.task) step(context.ledger().tasks, appended.entry);
  if (wasClosed && !task.closed)
    addReceipt(context.project, "reopened", task.id, "A review that overlapped blocks it.");
  return appended;
}
