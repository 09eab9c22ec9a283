import type { HookAdapter, HookEvent } from "../../core/protocol/hook.ts";
import { hookOutput } from "../claude/output.ts";
import { type CopilotSubagent, readSubagents, type TaskArguments, threadOf } from "./subagents.ts";

interface CopilotPayload {
  hook_event_name?: string;
  /** Inside a subagent this is its own ID, and `parent_agent_id` is the conversation. */
  session_id?: string;
  parent_agent_id?: string;
  cwd?: string;
  timestamp?: string;
  agent_id?: string;
  agent_type?: string;
  last_assistant_message?: string;
  error?: string;
  tool_name?: string;
  tool_input?: TaskArguments & {
    command?: string;
    message?: string;
    agent_id?: string;
    agent_ids?: string[];
  };
}

type ReadSubagents = () => Promise<CopilotSubagent[]>;

const ONE_AT_A_TIME =
  "Send this to one agent at a time, by its agent_id, so that each gets its own brief.";

export const adapter: HookAdapter = {
  async read(raw) {
    const payload = raw as CopilotPayload;
    const { cwd, parent_agent_id: conversation = payload.session_id } = payload;
    if (typeof conversation !== "string" || typeof cwd !== "string") return [];

    const events = await eventsOf(payload, () =>
      readSubagents(conversation, payload.timestamp ?? ""),
    );
    return events.map((event) => ({ conversation, cwd, event }));
  },

  /** Copilot reads context only at the top level, and shows no hook's message, so the model passes a warning on. */
  write({ context, warning, ...answer }, raw) {
    const additionalContext = [context, warning].filter(Boolean).join("\n");
    const output = hookOutput(answer, raw);

    return additionalContext ? { ...output, additionalContext } : output;
  },
};

async function eventsOf(payload: CopilotPayload, subagents: ReadSubagents): Promise<HookEvent[]> {
  const { tool_name: tool, tool_input: input = {} } = payload;

  switch (payload.hook_event_name) {
    case "SessionStart":
      return [{ kind: "start" }];
    case "PreToolUse":
      return beforeTool(payload, subagents);
    case "SubagentStop":
      return replies(payload, await subagents());
    case "PostToolUse":
      if (tool === "read_agent") return afterReading(input.agent_id, await subagents());
      return tool === "Agent" && input.mode !== "background"
        ? [{ kind: "delivered", thread: threadOf(input) }]
        : [];
    case "PostToolUseFailure":
      return tool === "Agent" ? [failedCall(payload, await subagents())] : [];
    case "Stop":
      // It fires for subagents too.
      return payload.agent_id ? [] : atStop(await subagents());
    default:
      return [];
  }
}

async function beforeTool(payload: CopilotPayload, subagents: ReadSubagents): Promise<HookEvent[]> {
  const { tool_name: tool, tool_input: input = {}, agent_type: caller } = payload;
  const { prompt, command, message, agent_type: agent = "general-purpose" } = input;

  if (tool === "Agent" && typeof prompt === "string")
    return [
      {
        kind: "delegation",
        thread: threadOf(input),
        agent,
        prompt,
        caller,
        override: overrideOf(input),
      },
    ];
  if (tool === "Bash" && caller && command) return [{ kind: "shell", agent: caller, command }];
  if (tool !== "write_agent" || typeof message !== "string") return [];

  // With neither ID, the message goes to a whole group.
  const ids = input.agent_id ? [input.agent_id] : input.agent_ids;
  const readers = (await subagents()).filter(
    ({ id, inBackground }) => ids?.includes(id) ?? inBackground,
  );
  const unreadable = readers.length > 1 ? ONE_AT_A_TIME : undefined;
  return readers.map(({ thread }) => ({
    kind: "follow-up",
    thread,
    prompt: message,
    caller,
    unreadable,
  }));
}

function overrideOf(input: TaskArguments): string | undefined {
  const key = (["model", "reasoning_effort"] as const).find((name) => input[name]);
  return key && `${key}: ${input[key]}`;
}

function replies(payload: CopilotPayload, subagents: CopilotSubagent[]): HookEvent[] {
  const { agent_id: id = "", agent_type: agent = "", last_assistant_message: text = "" } = payload;
  const { thread = id, model, tokens } = subagents.find((subagent) => subagent.id === id) ?? {};

  return [{ kind: "reply", thread, agent, text, model, tokens }];
}

function failedCall(
  { tool_input: input = {}, error }: CopilotPayload,
  subagents: CopilotSubagent[],
): HookEvent {
  const thread = threadOf(input);
  const { model, tokens } = subagents.findLast((subagent) => subagent.thread === thread) ?? {};

  return { kind: "failure", thread, reason: error ?? "It failed.", model, tokens };
}

function afterReading(id: string | undefined, subagents: CopilotSubagent[]): HookEvent[] {
  const read = subagents.find((subagent) => subagent.id === id);
  const delivered: HookEvent[] =
    read && !read.isWorking ? [{ kind: "delivered", thread: read.thread }] : [];

  return [...backgroundFailures(subagents), ...delivered];
}

function atStop(subagents: CopilotSubagent[]): HookEvent[] {
  const busy = subagents.some(({ inBackground, isWorking }) => inBackground && isWorking);
  return [...backgroundFailures(subagents), { kind: "stop", busy }];
}

/** A background subagent that fails fires no hook. A call that was made again shares its thread, and speaks for it. */
function backgroundFailures(subagents: CopilotSubagent[]): HookEvent[] {
  const latest = new Map(subagents.map((subagent) => [subagent.thread, subagent]));

  return [...latest.values()].flatMap(({ thread, inBackground, error, model, tokens }) =>
    inBackground && error ? { kind: "failure", thread, reason: error, model, tokens } : [],
  );
}
