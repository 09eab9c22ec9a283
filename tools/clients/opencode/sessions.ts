import { addTokens, NO_TOKENS, type Tokens } from "../../core/protocol/entry.ts";

/** The part that we use of the API that OpenCode hands to a plugin. */
export interface Api {
  session: {
    get(request: ApiRequest): Promise<{ data?: { parentID?: string } }>;
    messages(request: ApiRequest): Promise<{ data?: SessionMessage[] }>;
    prompt(request: ApiRequest): Promise<unknown>;
    promptAsync(request: ApiRequest): Promise<unknown>;
  };
  tui: { showToast(request: { body: { message: string; variant: "warning" } }): Promise<unknown> };
}

interface ApiRequest {
  path: { id: string };
  query?: { limit: number };
  body?: object;
}

interface SessionMessage {
  info: {
    role: string;
    agent?: string;
    providerID?: string;
    modelID?: string;
    variant?: string;
    tokens?: OpenCodeUsage;
    error?: { name: string; data?: { message?: string } };
  };
  parts: MessagePart[];
}

export interface MessagePart {
  id: string;
  type: string;
  text?: string;
  sessionID: string;
  tool?: string;
  callID: string;
  state?: {
    status: string;
    error?: string;
    input?: { subagent_type?: string };
    metadata?: { sessionId?: string };
  };
}

export interface OpenCodeUsage {
  input: number;
  output: number;
  reasoning: number;
  cache: { read: number; write: number };
}

interface SessionResult {
  /** The last message, whole. The tool's own output is cut when it is long. */
  text: string;
  error?: string;
  model?: string;
  effort?: string;
  tokens?: Tokens;
  /** Who answered, in the form that a new prompt takes. */
  speaker: object;
}

/** What a session said last, and what it has used in all. */
export async function resultOf(api: Api, id: string, limit?: number): Promise<SessionResult> {
  const { data = [] } = await api.session.messages({
    path: { id },
    ...(limit && { query: { limit } }),
  });
  const answers = data.filter(({ info }) => info.role === "assistant");
  const { info, parts = [] } = answers.at(-1) ?? {};
  const { agent, providerID, modelID, variant, error } = info ?? {};

  return {
    text: parts.flatMap(({ type, text }) => (type === "text" && text) || []).join("\n"),
    error: error && (error.data?.message || error.name),
    model: modelID && `${providerID}/${modelID}`,
    effort: variant,
    tokens:
      info &&
      answers.reduce(
        (sum, { info }) => addTokens(sum, info.tokens && tokensOf(info.tokens)),
        NO_TOKENS,
      ),
    speaker: { agent, model: { providerID, modelID }, variant },
  };
}

/** Every call of the task tool in a session. */
export async function taskCalls(api: Api, id: string): Promise<MessagePart[]> {
  const { data = [] } = await api.session.messages({ path: { id } });
  return data.flatMap(({ parts }) => parts).filter(({ tool }) => tool === "task");
}

/** OpenCode counts reasoning apart from other output. */
export function tokensOf({ input, output, reasoning, cache }: OpenCodeUsage): Tokens {
  return { input, output: output + reasoning, cacheRead: cache.read, cacheWrite: cache.write };
}
