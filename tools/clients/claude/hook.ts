import { join } from "node:path";
import { agentName, roleOfAgent } from "../../core/protocol/agent-names.ts";
import type { FailureEvent, HookAdapter, HookEvent, ReplyEvent } from "../../core/protocol/hook.ts";
import { readText } from "../../platform/files.ts";
import { findProject } from "../../platform/project.ts";
import { isFromOtherClient, warnOtherClient } from "./other-clients.ts";
import { hookOutput } from "./output.ts";
import { findSubagent, readTranscript, type Subagent, settled, subagentAt } from "./transcript.ts";

interface Payload {
  hook_event_name: string;
  session_id: string;
  cwd: string;
  transcript_path: string;
  agent_id?: string;
  agent_type?: string;
  agent_transcript_path?: string;
  last_assistant_message?: string;
  model?: string;
  effort?: { level?: string };
  background_tasks?: { id: string; type: string }[];
  prompt?: string;
  error?: string;
  tool_name?: string;
  tool_use_id: string;
  tool_input?: Record<string, string | undefined>;
  tool_response?: { status?: string; turnLimit?: unknown };
}

export const adapter: HookAdapter = {
  async read(raw) {
    const payload = { transcript_path: "", ...raw } as Payload;
    const { session_id: conversation, cwd } = payload;
    if (typeof conversation !== "string" || typeof cwd !== "string" || isFromOtherClient(raw))
      return [];

    return (await eventsOf(payload)).map((event) => ({ conversation, cwd, event }));
  },

  write: (answer, raw) => (isFromOtherClient(raw) ? warnOtherClient(raw) : hookOutput(answer, raw)),
};

async function eventsOf(payload: Payload): Promise<HookEvent[]> {
  const {
    tool_name: tool,
    tool_use_id: thread,
    tool_response: response,
    agent_transcript_path: path,
  } = payload;
  switch (payload.hook_event_name) {
    case "SessionStart":
      return [{ kind: "start" }];
    case "Stop":
      return [
        { kind: "stop", busy: payload.background_tasks?.some(({ type }) => type === "subagent") },
      ];
    case "PreToolUse":
      return beforeTool(payload);
    case "PostToolUse":
      if (tool !== "Agent" || response?.status !== "completed") return [];
      return [
        response.turnLimit
          ? await failure(payload, thread, "It stopped at its turn limit.")
          : { kind: "delivered", thread },
      ];
    case "PostToolUseFailure":
      return tool === "Agent"
        ? [await failure(payload, thread, payload.error ?? "It failed.")]
        : [];
    case "SubagentStop":
      // Compaction ends like a subagent that has no type.
      return payload.agent_type
        ? [reply(payload, subagentAt(path ?? `agent-${payload.agent_id}`))]
        : [];
    case "UserPromptSubmit":
      return Promise.all(notifications(payload));
    default:
      return [];
  }
}

async function beforeTool(payload: Payload): Promise<HookEvent[]> {
  const {
    tool_name: tool,
    tool_use_id: thread,
    tool_input: input = {},
    transcript_path: conversation,
  } = payload;
  const caller = payload.agent_id && payload.agent_type;
  const { prompt, command, message, to = "", subagent_type: agent = "general-purpose" } = input;
  if (tool === "Agent" && typeof prompt === "string")
    return [
      {
        kind: "delegation",
        thread,
        agent,
        prompt,
        caller,
        override: await override(payload.cwd, input),
      },
    ];
  if (tool === "Bash") return caller && command ? [{ kind: "shell", agent: caller, command }] : [];
  if (typeof message !== "string") return [];

  const subagent = findSubagent(
    conversation,
    tool === "SendMessage" ? to : (payload.agent_id ?? ""),
  );
  if (subagent && tool === "SendMessage")
    return [{ kind: "follow-up", thread: subagent.thread, prompt: message, caller }];
  return subagent && tool === "SubagentHandback"
    ? [{ ...reply(payload, subagent), text: message, preview: true }]
    : [];
}

/** The caller's arguments beat the agent's file. Repeating the file's own choice overrides nothing. */
async function override(
  cwd: string,
  input: Record<string, string | undefined>,
): Promise<string | undefined> {
  const role = roleOfAgent(input.subagent_type);
  const asked = ["model", "effort"].filter((key) => input[key]);
  if (!role || asked.length === 0) return undefined;

  const { parseFrontMatter } = await import("../../platform/front-matter.ts");
  const file = join(findProject(cwd).home, `.claude/agents/${agentName(role)}.md`);
  const { data } = parseFrontMatter(readText(file) ?? "", file);
  const key = asked.find((name) => input[name] !== data[name]);

  return key && `${key}: ${input[key]}`;
}

function reply(payload: Payload, { thread, transcript }: Subagent): ReplyEvent {
  const { raw, lastText, tokens, model } = readTranscript(transcript);
  const lastBlock = payload.last_assistant_message ?? "";
  return {
    kind: "reply",
    thread,
    agent: payload.agent_type ?? "",
    // In auto mode the reply is a tool's argument, and only the payload has it as text.
    text: lastBlock && lastText.trim().endsWith(lastBlock) ? lastText : lastBlock,
    model: payload.model ?? model,
    effort: payload.effort?.level,
    tokens,
    waiting: payload.background_tasks?.some(({ id, type }) => type === "shell" && raw.includes(id)),
  };
}

async function failure(
  { transcript_path: conversation }: Payload,
  key: string,
  reason: string,
): Promise<FailureEvent> {
  const subagent = findSubagent(conversation, key);
  if (subagent) await settled(subagent.transcript);

  const { model, tokens } = readTranscript(subagent?.transcript ?? "");
  return { kind: "failure", thread: subagent?.thread ?? key, reason, model, tokens };
}

/** A background subagent that fails fires no hook of its own. The client tells the orchestrator in a prompt. */
function notifications(payload: Payload): (HookEvent | Promise<HookEvent>)[] {
  const notices =
    (payload.prompt ?? "").match(
      /^<task-notification>\n(?:<.*\n)+|^<agent-message from="[^"]+"/gm,
    ) ?? [];
  return notices.flatMap<HookEvent | Promise<HookEvent>>((notice) => {
    const field = (name: string): string | undefined =>
      new RegExp(`^<${name}>(.*?)(?:</|$)`, "m").exec(notice)?.[1];
    const id = field("task-id") ?? notice.split('"')[1] ?? "";
    const subagent = findSubagent(payload.transcript_path, id);
    if (!subagent) return [];
    const summary = field("summary") ?? "";
    const failed =
      /^(?:failed|killed)$/.test(field("status") ?? "") ||
      /" stopped at its \d+-turn limit/.test(summary);
    return [
      failed ? failure(payload, id, summary) : { kind: "delivered", thread: subagent.thread },
    ];
  });
}
