import { statSync } from "node:fs";
import { dirname, join } from "node:path";
import { addTokens, NO_TOKENS, type Tokens } from "../../core/protocol/entry.ts";
import { listFolder, readText } from "../../platform/files.ts";

/** What the client notes of a subagent, in a file beside its transcript. */
export interface Subagent {
  /** The ID of the tool call that started it, which is the only ID that its delegation's hook gets. */
  thread: string;
  name?: string;
  transcript: string;
}

export interface ClaudeTranscript {
  raw: string;
  model?: string;
  /** The sum over all requests. The client's own total covers only the last. */
  tokens?: Tokens;
  /** Every text block of the last message, untrimmed. */
  lastText: string;
}

interface AssistantMessage {
  id: string;
  model: string;
  content: { type: string; text?: string }[];
  usage?: Record<string, number | undefined>;
}

const LAG_MS = 500;
const LOOK_MS = 25;

export function subagentAt(transcript: string): Subagent {
  const { toolUseId, name } = JSON.parse(
    readText(transcript.replace(/\.jsonl$/, ".meta.json")) ?? "{}",
  );
  const id = transcript.replace(/^.*[\\/]agent-|\.jsonl$/g, "");
  return { thread: toolUseId ?? teammateCall(transcript, id) ?? id, name, transcript };
}

/** The subagent of a conversation that has this agent ID, name or thread. */
export function findSubagent(conversation: string, key: string): Subagent | undefined {
  const folder = join(conversation.replace(/\.jsonl$/, ""), "subagents");
  const files = listFolder(folder).filter((file) => file.endsWith(".meta.json"));
  const read = (file: string): Subagent =>
    subagentAt(join(folder, file.replace(/meta\.json$/, "jsonl")));
  if (files.includes(`agent-${key}.meta.json`)) return read(`agent-${key}.meta.json`);

  // A name that is used again means the newest agent that has it.
  const age = (file: string): number => statSync(join(folder, file)).mtimeMs;
  return files
    .sort((a, b) => age(b) - age(a))
    .map(read)
    .find(({ name, thread }) => name === key || thread === key);
}

export function readTranscript(path: string): ClaudeTranscript {
  const raw = readText(path) ?? "";
  const rows: AssistantMessage[] = raw
    .slice(0, raw.lastIndexOf("\n") + 1)
    .split("\n")
    .filter((line) => line.includes('"type":"assistant"'))
    .map((line) => JSON.parse(line))
    .flatMap(({ type, message }) =>
      type === "assistant" && message.model !== "<synthetic>" ? message : [],
    );
  const last = rows.at(-1);

  // Each block of a message has a row of its own, and each of these repeats the message's usage.
  const usages = [...new Map(rows.map(({ id, usage }) => [id, usage])).values()];
  const blocks = rows.flatMap(({ id, content }) => (id === last?.id ? content : []));
  return {
    raw,
    model: last?.model,
    tokens: last && usages.map(tokensOf).reduce((sum, tokens) => addTokens(sum, tokens), NO_TOKENS),
    lastText: blocks.flatMap(({ text }) => text ?? []).join("\n"),
  };
}

/**
 * The client reports a failure about 100 ms before it writes the transcript's last rows. An API error is the last of
 * them. A kill or a turn limit has no such row, so it takes the whole wait.
 */
export async function settled(path: string): Promise<void> {
  const lastRow = (): string => readText(path)?.split("\n").at(-2) ?? "";
  const deadline = Date.now() + LAG_MS;

  while (Date.now() < deadline && !lastRow().includes('"isApiErrorMessage":true'))
    await new Promise((resolve) => setTimeout(resolve, LOOK_MS));
}

/** The note on a teammate lacks its tool call. The conversation's own transcript has the result of that call. */
function teammateCall(transcript: string, id: string): string | undefined {
  const rows = readText(`${dirname(dirname(transcript))}.jsonl`)?.split("\n");
  const spawn = rows?.find(
    (row) => row.includes('"status":"teammate_spawned"') && row.includes(`"agentId":"${id}"`),
  );
  return /"tool_use_id":"([^"]+)"/.exec(spawn ?? "")?.[1];
}

export function tokensOf(usage: AssistantMessage["usage"] = {}): Tokens {
  return {
    input: usage.input_tokens ?? 0,
    output: usage.output_tokens ?? 0,
    cacheRead: usage.cache_read_input_tokens ?? 0,
    cacheWrite: usage.cache_creation_input_tokens ?? 0,
  };
}
