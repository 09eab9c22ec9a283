import { addTokens, NO_TOKENS, type Tokens } from "../../core/protocol/entry.ts";
import { readText } from "../../platform/files.ts";

export interface CodexTranscript {
  /** The agent's name in multi-agent v2, such as `/root/review`. */
  path?: string;
  model?: string;
  effort?: string;
  /** The sum over the agent's own requests. */
  tokens?: Tokens;
  /** How the latest turn ended. Absent while it runs. */
  ending?: { turn: string; error?: string };
}

export interface CodexUsage {
  input_tokens?: number;
  cached_input_tokens?: number;
  cache_write_input_tokens?: number;
  output_tokens?: number;
}

interface Row {
  type: string;
  payload: {
    type?: string;
    id?: string;
    agent_path?: string;
    thread_id?: string;
    turn_id?: string;
    model?: string;
    effort?: string;
    usage?: CodexUsage;
    error?: { message: string };
  };
}

const WANTED =
  /"type":"(?:session_meta|turn_context|token_usage_record|task_started|task_complete|turn_aborted)"/;

export function readTranscript(file: string | null | undefined): CodexTranscript {
  const lines = ((file && readText(file)) || "").split("\n").slice(0, -1);
  const rows: Row[] = lines
    .filter((line) => WANTED.test(line.slice(0, 200)))
    .map((line) => JSON.parse(line));
  const all = (type: string): Row["payload"][] =>
    rows.flatMap((row) => (row.type === type ? row.payload : []));
  const [own] = all("session_meta");
  const { model, effort } = all("turn_context").at(-1) ?? {};

  // A forked agent's transcript begins with its parent's.
  const usages = all("token_usage_record").filter(({ thread_id: thread }) => thread === own?.id);
  const tokens = usages.reduce((sum, { usage }) => addTokens(sum, tokensOf(usage)), NO_TOKENS);
  const { type, turn_id: turn = "", error } = all("event_msg").at(-1) ?? { type: "task_started" };
  const ending = { turn, error: type === "turn_aborted" ? "It was stopped." : error?.message };

  return {
    path: own?.agent_path,
    model,
    effort,
    tokens: usages.length > 0 ? tokens : undefined,
    ending: type === "task_started" ? undefined : ending,
  };
}

/** Codex counts cached tokens as input too, and the archive counts each token once. */
export function tokensOf(usage: CodexUsage = {}): Tokens {
  const { input_tokens: input = 0, output_tokens: output = 0 } = usage;
  const { cached_input_tokens: cacheRead = 0, cache_write_input_tokens: cacheWrite = 0 } = usage;
  return { input: Math.max(0, input - cacheRead - cacheWrite), output, cacheRead, cacheWrite };
}
