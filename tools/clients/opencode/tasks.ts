import { roleOfAgent } from "../../core/protocol/agent-names.ts";
import type { HookAnswer, HookEvent } from "../../core/protocol/hook.ts";
import { type Api, type MessagePart, resultOf, taskCalls } from "./sessions.ts";

export interface TaskInput {
  prompt: string;
  subagent_type: string;
  task_id?: string;
}

/** A call of the task tool whose subagent has not ended. */
export interface TaskCall {
  parent: string;
  thread: string;
  agent: string;
  /** As the caller wrote it, and as the subagent must get it. The second goes once it is handed over. */
  prompt: string;
  brief?: string;
  /** The subagent's session, once it works in the background. */
  background?: string;
}

export interface PluginHost {
  api: Api;
  /** Gives an event of this session to the hook. */
  tell(session: string, event: HookEvent): Promise<HookAnswer>;
}

/** Checks and archives a prompt. It throws the refusal, which is how a plugin denies a call. */
export async function begin(
  host: PluginHost,
  parent: string,
  callID: string,
  input: TaskInput,
  caller?: string,
): Promise<TaskCall> {
  const { prompt, subagent_type: agent } = input;
  const calls = await taskCalls(host.api, parent);
  let first = calls.find(
    ({ state }) => input.task_id && state?.metadata?.sessionId === input.task_id,
  );

  // OpenCode would let a role go on in another agent's conversation, and a reviewer then judge its own work.
  const former = first?.state?.input?.subagent_type;
  if (former !== agent && (roleOfAgent(agent) || roleOfAgent(former)))
    first = input.task_id = undefined;

  const thread = first
    ? threadOf(first.callID, calls.slice(0, calls.indexOf(first)))
    : threadOf(callID, calls);
  const kind = first ? "follow-up" : "delegation";
  const answer = await host.tell(parent, { kind, thread, agent, prompt, caller });
  if (answer.refuse) throw new Error(answer.refuse);

  return { parent, thread, agent, prompt, brief: answer.prompt };
}

/** Archives the reply, and asks again for one that the hook sends back. Gives the tool's output, which is never cut. */
export async function finish(host: PluginHost, task: TaskCall, id: string): Promise<string> {
  const { parent, thread, agent, background } = task;
  const { text, error, speaker, ...used } = await resultOf(host.api, id);
  if (error) {
    await host.tell(parent, { kind: "failure", thread, reason: error, ...used });
    return `<task id="${id}" state="error">\n<task_error>\n${error}\n</task_error>\n</task>`;
  }

  const final = background !== undefined;
  const { refuse, context, warning } = await host.tell(parent, {
    kind: "reply",
    thread,
    agent,
    text,
    final,
    ...used,
  });
  if (!refuse) {
    const result = `<task id="${id}" state="completed">\n<task_result>\n${text}\n</task_result>\n</task>`;
    return [result, context, warning].filter(Boolean).join("\n");
  }

  await host.api.session.prompt({
    path: { id },
    body: { ...speaker, parts: [{ type: "text", text: refuse }] },
  });
  return finish(host, task, id);
}

export async function fail(
  host: PluginHost,
  { parent, thread }: TaskCall,
  { state }: MessagePart,
): Promise<void> {
  const id = state?.metadata?.sessionId;
  const { model, tokens } = id ? await resultOf(host.api, id) : {};
  await host.tell(parent, {
    kind: "failure",
    thread,
    reason: state?.error ?? "It failed.",
    model,
    tokens,
  });
}

/** Some providers use a call's ID again, so the earlier calls that had it are counted. */
function threadOf(id: string, earlier: MessagePart[]): string {
  const ended = earlier.filter(
    ({ callID, state }) => callID === id && /completed|error/.test(state?.status ?? ""),
  );
  return ended.length > 0 ? `${id}#${ended.length}` : id;
}
