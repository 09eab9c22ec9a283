import type { Project } from "../../platform/project.ts";
import { type Appended, append } from "../archive/append.ts";
import { currentSession, type Session } from "../archive/session.ts";
import { type Fields, FROM_RECORD } from "../protocol/entry.ts";
import type { Settings } from "../protocol/settings.ts";
import { mapTexts, variableMasker } from "../records/redact.ts";
import { importEntry } from "../records/resolve.ts";
import { startsWork, step } from "./fold.ts";
import { type Ledger, loadLedger, taskLine } from "./ledger.ts";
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
  const { project, session, settings } = context;
  if (!fields.task) return append(session, fields, message, { share: settings.share });

  importRecord(context, fields.task);
  const { tasks } = context.ledger();
  const task = tasks.get(fields.task);
  const wasClosed = task?.closed;

  const round =
    task && !wasClosed ? (startsWork(fields) ? comingRound(task) : task.round) : undefined;
  const options = { share: settings.share, after: task?.updated };
  const appended = append(
    session,
    { ...withoutSecrets(fields), event: fields.event ?? round },
    message,
    options,
  );
  step(tasks, appended.entry);

  if (wasClosed && !task.closed)
    addReceipt(project, "reopened", task.id, "A review that overlapped blocks it.");
  return appended;
}

/** Before this clone adds to a task, the archive takes over the steps that only the task's record has. */
export function importRecord({ project, session, settings, ledger }: Context, id: string): void {
  const task = ledger().tasks.get(id);
  if (task?.record?.relation !== "continues" && task?.record?.relation !== "diverged") return;

  const fields = importEntry(id, taskLine(project, task));
  const { entry } = append(session, fields, `${fields.summary}\n`, {
    share: settings.share,
    after: task.updated,
  });

  task.entries[entry.session] = [...(task.entries[entry.session] ?? []), entry.seq];
  task.entries[FROM_RECORD] = [];
  task.record.relation = "known";
}

/** These words reach the record, and the shell that writes it may lack the secret variables of this one. */
function withoutSecrets(fields: Fields): Fields {
  if (fields.type !== "review" && fields.type !== "panel") return fields;

  const { objections, established, opening, escalate, summary } = fields;
  const mask = variableMasker();
  return {
    ...fields,
    ...mapTexts({ established, opening, escalate, summary }, mask),
    objections: objections?.map((objection) => ({ ...objection, text: mask(objection.text) })),
  };
}
