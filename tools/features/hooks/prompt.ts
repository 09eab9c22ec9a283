import { refusal } from "../../core/gates/admission.ts";
import { briefExecutor, briefJudge } from "../../core/gates/brief.ts";
import { type Context, logEntry } from "../../core/gates/context.ts";
import { isPrompt } from "../../core/gates/fold.ts";
import { taskEntries } from "../../core/gates/ledger.ts";
import { startingPoint, surveyWork } from "../../core/gates/scope.ts";
import { newTask, type Task } from "../../core/gates/task.ts";
import type { Fields } from "../../core/protocol/entry.ts";
import type { Delegation, FollowUp, HookAnswer } from "../../core/protocol/hook.ts";
import { isJudge, type Judge, roleOf } from "../../core/protocol/names.ts";
import { readBrief } from "../../core/protocol/reply.ts";
import { gatesOn } from "../../core/protocol/settings.ts";
import { saveWork } from "../../core/snapshots/saved.ts";
import { worktreeAt } from "../../core/snapshots/snapshot.ts";
import { findThread } from "./thread.ts";

/** Runs a step whose failure must not stop the rest. The user is warned. */
export type Attempt = <T>(step: () => T | Promise<T>) => Promise<T | undefined>;

type Prepared = Pick<Fields, "snapshot" | "scope"> & { prompt: string };

/**
 * Checks a delegation or follow-up, adds what its reader must know, and archives it as it is delivered. A `flaw` keeps
 * the review that it starts from approving.
 */
export async function onPrompt(
  context: Context,
  event: Delegation | FollowUp,
  attempt: Attempt,
  flaw?: string,
): Promise<HookAnswer> {
  const earlier = event.kind === "follow-up" ? findThread(context, event.thread, true).findLast(isPrompt) : undefined;
  const agent = event.kind === "delegation" ? event.agent : earlier?.to;
  const role = roleOf(agent);
  const from = event.caller ?? "orchestrator";
  const fields = { agent: from, type: event.kind, origin: "hook", to: role ?? agent, thread: event.thread } as const;
  if (!role) {
    logEntry(context, fields, event.prompt);
    return {};
  }
  const { tasks: named, escalate } = readBrief(event.prompt);
  const tasks = named.length === 0 && earlier?.task ? [earlier.task] : named;
  const override = event.kind === "delegation" ? event.override : undefined;
  const refuse =
    (!roleOf(event.caller) && event.unreadable) ||
    refusal(context, { role, tasks, escalate, caller: event.caller, override });
  if (refuse && gatesOn(context.settings)) return { refuse };
  const id = tasks.length === 1 ? tasks[0] : undefined;
  const task = id && (context.ledger().tasks.get(id) ?? newTask(id, ""));
  const { prompt, ...seen } = !task
    ? { prompt: event.prompt }
    : isJudge(role)
      ? await forJudge(context, role, withTrigger(task, escalate), event.prompt, attempt)
      : await forExecutor(context, task, event.prompt, attempt);
  await attempt(() => logEntry(context, { ...fields, task: id, escalate, flaw, ...seen }, prompt));
  return prompt === event.prompt ? {} : { prompt };
}

async function forExecutor(context: Context, task: Task, prompt: string, attempt: Attempt): Promise<Prepared> {
  const history = taskEntries(context.project, task);
  const started = history.some((entry) => isPrompt(entry) && entry.snapshot);
  const snapshot = started ? undefined : await attempt(() => startingPoint(context));
  return { prompt: briefExecutor(context.project, prompt, { task, history }), snapshot };
}

async function forJudge(
  context: Context,
  judge: Judge,
  task: Task,
  prompt: string,
  attempt: Attempt,
): Promise<Prepared> {
  const { project } = context;
  const history = taskEntries(project, task);
  const survey = await attempt(() => surveyWork(context, history));
  if (survey) await attempt(() => saveWork(worktreeAt(project, survey.scope.worktree), survey.snapshot));
  const describe = async (): Promise<string> => (await import("../jobs/evidence.ts")).describeRuns(project, history);
  const runs = (task.runs.length > 0 && (await attempt(describe))) || "";
  const delivered = briefJudge(context, judge, prompt, { task, history, survey, runs });
  return { prompt: delivered, snapshot: survey?.snapshot, scope: survey?.scope };
}

function withTrigger(task: Task, trigger: string | undefined): Task {
  return trigger ? { ...task, triggers: [...new Set([...task.triggers, trigger])] } : task;
}
