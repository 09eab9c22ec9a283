import { backUpEntries } from "../../core/archive/backup.ts";
import { lastNumber } from "../../core/archive/tail.ts";
import { type Context, logEntry } from "../../core/gates/context.ts";
import { isPrompt } from "../../core/gates/fold.ts";
import { isTeammates } from "../../core/gates/receipts.ts";
import type { Task } from "../../core/gates/task.ts";
import { sentence, viewTask } from "../../core/gates/view.ts";
import type { HookAnswer } from "../../core/protocol/hook.ts";
import { gatesOn } from "../../core/protocol/settings.ts";
import { findThread } from "./thread.ts";

const MAX_LISTED = 5;

/** One reminder for each verdict that the orchestrator leaves hanging. Work that nobody has reviewed is no gate yet. */
export async function onStop(context: Context): Promise<HookAnswer> {
  // The last entries may be from a command in a sandbox, which could keep no backup.
  backUpEntries(context.session, lastNumber(context.session));
  if (!gatesOn(context.settings)) return {};

  const ledger = context.ledger();
  const due = [...ledger.tasks.values()].filter(
    (task) => owesReminder(task, context.session.name) && !isTeammates(context.project, task),
  );
  const views = await Promise.all(
    due.map(({ id }) => viewTask(context.project, ledger, id, new Map())),
  );
  const lines = views.flatMap((view) => {
    if (!view) return [];
    logEntry(
      context,
      { agent: "kit", type: "reminder", origin: "hook", task: view.id },
      sentence(view),
    );
    return sentence(view);
  });
  if (lines.length === 0) return {};

  const more =
    lines.length > MAX_LISTED ? [`${lines.length - MAX_LISTED} more are in "status".`] : [];
  const advice =
    "Take that step, or tell the user what is unfinished and stop. This reminder comes once.";
  return { refuse: [...lines.slice(-MAX_LISTED), ...more, advice].join("\n") };
}

/** Speaks up only where the task's state is not what the reply's own words suggest. */
export async function onDelivered(context: Context, thread: string): Promise<HookAnswer> {
  const id = findThread(context, thread).findLast(isPrompt)?.task;
  const view = id ? await viewTask(context.project, context.ledger(), id) : undefined;
  const surprising = view && (view.note || view.state === "escalated" || view.state === "stale");
  return surprising ? { context: sentence(view) } : {};
}

/** Another session's task is that session's business, unless it was left and nobody was told. */
function owesReminder(
  { closed, standing, note, entries, reminded = [], awaiting }: Task,
  session: string,
): boolean {
  if (closed || !(standing || note)) return false;
  return session in entries ? !reminded.includes(session) : reminded.length === 0 && !awaiting;
}
