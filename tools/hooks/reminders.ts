import { lastNumber } from "../archive/tail.ts";
import { keepSpare } from "../archive/vault.ts";
import { isPrompt } from "../gates/fold.ts";
import { isTeammates } from "../gates/receipts.ts";
import { type Desk, record } from "../gates/record.ts";
import type { Task } from "../gates/task.ts";
import { sentence, viewTask } from "../gates/view.ts";
import type { HookAnswer } from "../protocol/hook.ts";
import { gatesOn } from "../protocol/settings.ts";
import { findThread } from "./thread.ts";

const MAX_LISTED = 5;

/** One reminder for each verdict that the orchestrator leaves hanging. Work that nobody has reviewed is no gate yet. */
export async function onStop(desk: Desk): Promise<HookAnswer> {
  // The last entries may be from a command in a sandbox, which could keep no spare copy.
  keepSpare(desk.session, lastNumber(desk.session));
  if (!gatesOn(desk.settings)) return {};
  const ledger = desk.ledger();
  const due = [...ledger.tasks.values()].filter(
    (task) => owesReminder(task, desk.session.name) && !isTeammates(desk.project, task),
  );
  const views = await Promise.all(due.map(({ id }) => viewTask(desk.project, ledger, id, new Map())));
  const lines = views.flatMap((view) => {
    if (!view) return [];
    record(desk, { agent: "kit", type: "reminder", origin: "hook", task: view.id }, sentence(view));
    return sentence(view);
  });
  if (lines.length === 0) return {};
  const more = lines.length > MAX_LISTED ? [`${lines.length - MAX_LISTED} more are in "status".`] : [];
  const advice = "Take that step, or tell the user what is unfinished and stop. This reminder comes once.";
  return { refuse: [...lines.slice(-MAX_LISTED), ...more, advice].join("\n") };
}

/** Speaks up only where the task's state is not what the reply's own words suggest. */
export async function onDelivered(desk: Desk, thread: string): Promise<HookAnswer> {
  const id = findThread(desk, thread).findLast(isPrompt)?.task;
  const view = id ? await viewTask(desk.project, desk.ledger(), id) : undefined;
  const surprising = view && (view.note || view.state === "escalated" || view.state === "stale");
  return surprising ? { context: sentence(view) } : {};
}

/** Another session's task is that session's business, unless it was left and nobody was told. */
function owesReminder({ closed, standing, note, entries, reminded = [], awaiting }: Task, session: string): boolean {
  if (closed || !(standing || note)) return false;
  return session in entries ? !reminded.includes(session) : reminded.length === 0 && !awaiting;
}
