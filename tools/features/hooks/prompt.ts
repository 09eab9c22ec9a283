import { refusal } from "../../core/gates/admission.ts";
import { type Context, logEntry } from "../../core/gates/context.ts";
import { isPrompt } from "../../core/gates/fold.ts";
import { newTask, type Task } from "../../core/gates/task.ts";
import type { Entry, Fields } from "../../core/protocol/entry.ts";
import type { Delegation, FollowUp, HookAnswer } from "../../core/protocol/hook.ts";
import { isJudge, type Role, roleOf } from "../../core/protocol/names.ts";
import { readBrief } from "../../core/protocol/reply.ts";
import { gatesOn } from "../../core/protocol/settings.ts";
import { findThread } from "./thread.ts";

/** Runs a step whose failure must not stop the rest. The user is warned. */
export type Attempt = <T>(step: () => T | Promise<T>) => Promise<T | undefined>;

type PromptEvent = Delegation | FollowUp;

/**
 * Checks a delegation or follow-up, adds what its reader must know, and archives it as it is delivered. A `flaw` keeps
 * the review that it starts from approving.
 */
export async function onPrompt(
  context: Context,
  event: PromptEvent,
  attempt: Attempt,
  flaw?: string,
): Promise<HookAnswer> {
  const earlier =
    event.kind === "follow-up"
      ? findThread(context, event.thread, true).findLast(isPrompt)
      : undefined;
  const agent = event.kind === "delegation" ? event.agent : earlier?.to;
  const role = roleOf(agent);

  const brief = readBrief(event.prompt);
  const ids = taskIds(brief.tasks, earlier);
  const escalate = role && brief.escalate;

  const refuse = role && refusalOf(context, event, role, ids, escalate);
  if (refuse && gatesOn(context.settings)) return { refuse };

  const task = role ? onlyTask(context, ids) : helperTask(context, event, ids);
  const fields: Fields = {
    agent: event.caller ?? "orchestrator",
    type: event.kind,
    origin: "hook",
    to: role ?? agent,
    thread: event.thread,
    task: task?.id,
    escalate,
    flaw: role && flaw,
  };
  if (!task) {
    logEntry(context, fields, event.prompt);
    return {};
  }

  const { prepareJudge, prepareWorker } = await import("./prepare.ts");
  const { prompt, ...noted } = isJudge(role)
    ? await prepareJudge(context, task, { judge: role, prompt: event.prompt, escalate }, attempt)
    : await prepareWorker(context, task, event.prompt, attempt);

  await attempt(() => logEntry(context, { ...fields, ...noted }, prompt));
  return prompt === event.prompt ? {} : { prompt };
}

/** A follow-up that names no task goes on with that of its thread. */
function taskIds(named: string[], earlier: Entry | undefined): string[] {
  return named.length === 0 && earlier?.task ? [earlier.task] : named;
}

function refusalOf(
  context: Context,
  event: PromptEvent,
  role: Role,
  tasks: string[],
  escalate?: string,
): string | undefined {
  const { caller, unreadable } = event;
  if (unreadable && !roleOf(caller)) return unreadable;

  const override = event.kind === "delegation" ? event.override : undefined;
  return refusal(context, { role, tasks, escalate, caller, override });
}

function onlyTask(context: Context, [id, other]: string[]): Task | undefined {
  if (!id || other) return undefined;
  return context.ledger().tasks.get(id) ?? newTask(id, "");
}

/**
 * Any other subagent that is given a task can change its files, so it counts as one of its agents. A reviewer's helper
 * is part of that review, and "Task: Investigate" names no task.
 */
function helperTask(context: Context, { caller }: PromptEvent, ids: string[]): Task | undefined {
  const task = isJudge(roleOf(caller)) ? undefined : onlyTask(context, ids);
  if (!task || task.closed) return undefined;
  return context.ledger().tasks.has(task.id) || /^[^.]*[\d_][^.]*$/.test(task.id)
    ? task
    : undefined;
}
