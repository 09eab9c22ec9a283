import { isJudge, type Role, roleOf, TASK_ID_RULE } from "../protocol/names.ts";
import type { Context } from "./context.ts";
import { closedState, loadReceipts } from "./receipts.ts";
import { recordedState } from "./task.ts";

export interface RolePrompt {
  role: Role;
  /** The IDs that the prompt names, or that its thread already has. */
  tasks: string[];
  escalate?: string;
  caller?: string;
  override?: string;
}

/** Why this prompt may not go to one of the three roles, with the way out. */
export function refusal(
  context: Context,
  { role, tasks, escalate, caller, override }: RolePrompt,
): string | undefined {
  const [id] = tasks;
  if (roleOf(caller))
    return `Only the orchestrator gives work to the ${role}. Put what you need in your own reply.`;
  if (!id)
    return `A prompt for the ${role} needs a line of its own such as "Task: CACHE_T1". ${TASK_ID_RULE}`;
  if (tasks.length > 1)
    return `This prompt has "Task:" lines for ${tasks.join(" and ")}. Keep one, or send one each.`;
  if (isJudge(role) && override)
    return `The ${role} runs as the user configured it. Call it again without ${override}.`;

  const task = context.ledger().tasks.get(id);
  if (task?.record?.relation === "unreadable") return task.record.problem;

  const closed = closedState(task, loadReceipts(context.project).get(id), context.project);
  if (closed) return `${id} is ${closed}. Give further work a new ID on its "Task:" line.`;

  const escalated = task && recordedState(task) === "escalated";
  if (role === "reviewer" && escalated)
    return `${id} is escalated (${task.escalation.map(({ text }) => text).join("; ")}), so only the senior reviewer can settle it. Ask that one.`;
  if (role !== "senior-reviewer" || escalated) return undefined;
  if (!task?.standing)
    return `No reviewer's verdict covers the latest work on ${id}. Ask the reviewer first.`;

  return escalate
    ? undefined
    : `${id} is not escalated. If one of the triggers in AGENTS.md holds, add a line "Escalate: <trigger>". Otherwise follow the reviewer's verdict.`;
}
