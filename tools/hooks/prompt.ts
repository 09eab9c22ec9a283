import { refusal } from "../gates/admission.ts";
import { briefExecutor, briefJudge } from "../gates/brief.ts";
import { isPrompt } from "../gates/fold.ts";
import { taskEntries } from "../gates/ledger.ts";
import { type Desk, record } from "../gates/record.ts";
import { startingPoint, surveyWork } from "../gates/scope.ts";
import { newTask, type Task } from "../gates/task.ts";
import type { Fields } from "../protocol/entry.ts";
import type { Delegation, FollowUp, HookAnswer } from "../protocol/hook.ts";
import { readBrief } from "../protocol/reply.ts";
import { gatesOn } from "../protocol/settings.ts";
import { isJudge, type Judge, roleOf } from "../protocol/words.ts";
import { saveWork } from "../snapshots/saved.ts";
import { worktreeAt } from "../snapshots/snapshot.ts";
import { findThread } from "./thread.ts";

/** Runs a step whose failure must not stop the rest. The user is warned. */
export type Attempt = <T>(step: () => T | Promise<T>) => Promise<T | undefined>;

type Prepared = Pick<Fields, "snapshot" | "scope"> & { prompt: string };

/**
 * Checks a delegation or follow-up, adds what its reader must know, and archives it as it is delivered. A `flaw` keeps
 * the review that it starts from approving.
 */
export async function onPrompt(
  desk: Desk,
  event: Delegation | FollowUp,
  attempt: Attempt,
  flaw?: string,
): Promise<HookAnswer> {
  const earlier = event.kind === "follow-up" ? findThread(desk, event.thread, true).findLast(isPrompt) : undefined;
  const agent = event.kind === "delegation" ? event.agent : earlier?.to;
  const role = roleOf(agent);
  const from = event.caller ?? "orchestrator";
  const fields = { agent: from, type: event.kind, origin: "hook", to: role ?? agent, thread: event.thread } as const;
  if (!role) {
    record(desk, fields, event.prompt);
    return {};
  }
  const { tasks: named, escalate } = readBrief(event.prompt);
  const tasks = named.length === 0 && earlier?.task ? [earlier.task] : named;
  const override = event.kind === "delegation" ? event.override : undefined;
  const refuse =
    (!roleOf(event.caller) && event.unreadable) ||
    refusal(desk, { role, tasks, escalate, caller: event.caller, override });
  if (refuse && gatesOn(desk.settings)) return { refuse };
  const id = tasks.length === 1 ? tasks[0] : undefined;
  const task = id && (desk.ledger().tasks.get(id) ?? newTask(id, ""));
  const { prompt, ...seen } = !task
    ? { prompt: event.prompt }
    : isJudge(role)
      ? await forJudge(desk, role, withTrigger(task, escalate), event.prompt, attempt)
      : await forExecutor(desk, task, event.prompt, attempt);
  await attempt(() => record(desk, { ...fields, task: id, escalate, flaw, ...seen }, prompt));
  return prompt === event.prompt ? {} : { prompt };
}

async function forExecutor(desk: Desk, task: Task, prompt: string, attempt: Attempt): Promise<Prepared> {
  const history = taskEntries(desk.project, task);
  const started = history.some((entry) => isPrompt(entry) && entry.snapshot);
  const snapshot = started ? undefined : await attempt(() => startingPoint(desk));
  return { prompt: briefExecutor(desk.project, prompt, { task, history }), snapshot };
}

async function forJudge(desk: Desk, judge: Judge, task: Task, prompt: string, attempt: Attempt): Promise<Prepared> {
  const { project } = desk;
  const history = taskEntries(project, task);
  const survey = await attempt(() => surveyWork(desk, history));
  if (survey) await attempt(() => saveWork(worktreeAt(project, survey.scope.worktree), survey.snapshot));
  const describe = async (): Promise<string> => (await import("../jobs/evidence.ts")).describeRuns(project, history);
  const runs = (task.runs.length > 0 && (await attempt(describe))) || "";
  const delivered = briefJudge(desk, judge, prompt, { task, history, survey, runs });
  return { prompt: delivered, snapshot: survey?.snapshot, scope: survey?.scope };
}

function withTrigger(task: Task, trigger: string | undefined): Task {
  return trigger ? { ...task, triggers: [...new Set([...task.triggers, trigger])] } : task;
}
