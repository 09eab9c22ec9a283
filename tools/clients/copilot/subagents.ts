import { setTimeout } from "node:timers/promises";
import { withoutBrief } from "../../core/gates/brief.ts";
import { addTokens, NO_TOKENS, type Tokens } from "../../core/protocol/entry.ts";
import { copilotEventLog } from "../../platform/copilot-session.ts";
import { readText, sha256 } from "../../platform/files.ts";

/** The arguments of Copilot's `task` tool, which hooks know as `Agent`. */
export interface TaskArguments {
  agent_type?: string;
  name?: string;
  description?: string;
  prompt?: string;
  mode?: string;
  model?: string;
  reasoning_effort?: string;
}

/** What a conversation's event log tells of one subagent. */
export interface CopilotSubagent {
  id: string;
  thread: string;
  inBackground: boolean;
  isWorking: boolean;
  /** Why its last turn failed. */
  error?: string;
  model?: string;
  tokens?: Tokens;
}

interface LoggedEvent {
  type: string;
  timestamp: string;
  agentId?: string;
  data: {
    toolCallId?: string;
    arguments?: TaskArguments;
    executionMode?: string;
    toolRequests?: unknown[];
    message?: string;
    error?: string;
    usage?: { model?: string } & Record<
      `${"input" | "output" | "cacheRead" | "cacheWrite"}Tokens`,
      number | undefined
    >;
  };
}

const MAX_LAG_MS = 3000;
const LOOK_MS = 40;
const WANTED =
  /^\{"type":"(?:subagent\.|tool\.execution_start|session\.(?:usage_record|error)|(?:user|assistant)\.message")/;

/** A hook is given no ID for a tool call, so the call's own words stand for it. */
export function threadOf({
  agent_type: agent,
  name,
  description,
  prompt = "",
}: TaskArguments): string {
  const words = [agent, name, description, withoutBrief(prompt)];
  return `copilot-${sha256(JSON.stringify(words)).slice(0, 24)}`;
}

/** The subagents of a conversation, as they are at the time of a hook. */
export async function readSubagents(
  conversation: string,
  time: string,
): Promise<CopilotSubagent[]> {
  const calls = new Map<string | undefined, TaskArguments | undefined>();
  const subagents = new Map<string | undefined, CopilotSubagent>();

  for (const event of await readEvents(conversation, time)) {
    const { type, agentId: id, data } = event;
    if (type === "tool.execution_start") calls.set(data.toolCallId, data.arguments);

    if (type === "subagent.started" && id && !subagents.has(id)) {
      const thread = threadOf(calls.get(data.toolCallId) ?? {});
      subagents.set(id, {
        id,
        thread,
        inBackground: data.executionMode === "background",
        isWorking: true,
      });
    }

    const subagent = subagents.get(id);
    if (subagent) Object.assign(subagent, changeOf(event, subagent));
  }

  return [...subagents.values()];
}

function changeOf(
  { type, data }: LoggedEvent,
  { tokens }: CopilotSubagent,
): Partial<CopilotSubagent> {
  if (type === "user.message") return { isWorking: true, error: undefined };
  if (type === "assistant.message")
    return { isWorking: Boolean(data.toolRequests?.length), error: undefined };
  if (type === "subagent.failed" || type === "session.error")
    return { isWorking: false, error: data.error ?? data.message ?? "It failed." };
  if (!data.usage) return {};

  // Copilot's input count includes what was read from the cache and written to it.
  const { model, inputTokens = 0, outputTokens: output = 0 } = data.usage;
  const { cacheReadTokens: cacheRead = 0, cacheWriteTokens: cacheWrite = 0 } = data.usage;
  const input = Math.max(0, inputTokens - cacheRead - cacheWrite);
  return {
    model,
    tokens: addTokens(tokens ?? NO_TOKENS, { input, output, cacheRead, cacheWrite }),
  };
}

/** Copilot writes its log about 100 ms late. The start of this very hook is an event in it, and shows that all is there. */
async function readEvents(conversation: string, time: string): Promise<LoggedEvent[]> {
  const path = copilotEventLog(conversation);
  const deadline = Date.now() + MAX_LAG_MS;

  for (;;) {
    const wholeLines = (readText(path) ?? "").split("\n").slice(0, -1);
    const isCurrent = (parseLine(wholeLines.at(-1) ?? "")[0]?.timestamp ?? "") >= time;
    const isLate = Date.now() > deadline;

    if (isLate && wholeLines.length === 0)
      throw new Error(
        `Copilot CLI's event log ${path} is missing, so no reply can be tied to its task.`,
      );
    if (isCurrent || isLate)
      return wholeLines.filter((line) => WANTED.test(line)).flatMap(parseLine);

    await setTimeout(LOOK_MS);
  }
}

/** A client that was killed can leave a torn line. */
function parseLine(line: string): LoggedEvent[] {
  try {
    return [JSON.parse(line)];
  } catch {
    return [];
  }
}
