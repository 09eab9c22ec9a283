import { addTokens, NO_TOKENS, type Tokens } from "../../core/protocol/entry.ts";
import type {
  ClientProcess,
  ProviderRetry,
  SeatConversation,
  SeatReply,
  SeatUsage,
} from "../../core/protocol/seat.ts";

type ApiUsage = Record<string, number | null | undefined>;

/** The fields that we use of the client's `stream-json` events. */
interface StreamEvent {
  type: string;
  subtype?: string;
  model?: string;
  /** Of a `stream_event`: the provider's own. */
  event?: { type: string; message?: { usage?: ApiUsage }; usage?: ApiUsage };
  /** Of an `api_retry`. */
  attempt?: number;
  retry_delay_ms?: number;
  error_status?: number | null;
  error?: string;
  usage_limit?: { resets_at?: number };
  /** Of a `result`. */
  is_error?: boolean;
  api_error_status?: number | null;
  result?: string;
  errors?: string[];
  structured_output?: unknown;
  total_cost_usd?: number;
  usage?: ApiUsage;
}

/** One running client, which takes prompt after prompt. */
export class StreamConversation implements SeatConversation {
  /** The client's running total, of which each reply gets its own part. */
  private paid = 0;
  /** One for each request since the last result. */
  private requests: ApiUsage[] = [];
  private readonly child: ClientProcess;

  constructor(child: ClientProcess) {
    this.child = child;
  }

  async ask(prompt: string, onRetry: (retry: ProviderRetry) => void): Promise<SeatReply> {
    const { child } = this;
    child.write(
      `${JSON.stringify({ type: "user", message: { role: "user", content: prompt } })}\n`,
    );

    let model: string | undefined;
    for (
      let event = await child.next<StreamEvent>();
      event;
      event = await child.next<StreamEvent>()
    ) {
      model = event.model ?? model;
      if (event.type === "result") return { model, ...this.reply(event) };

      if (event.subtype === "api_retry") onRetry(retryOf(event));
      else this.countRequest(event);
    }
    return { error: { message: await child.exitReport() } };
  }

  unreported(): SeatUsage {
    if (this.requests.length === 0) return {};
    return {
      tokens: this.requests.reduce(
        (sum: Tokens, usage) => addTokens(sum, tokensOf(usage)),
        NO_TOKENS,
      ),
    };
  }

  private countRequest({ event }: StreamEvent): void {
    if (event?.type === "message_start") this.requests.push({ ...event.message?.usage });

    const current = this.requests.at(-1);
    if (event?.type !== "message_delta" || !current) return;
    for (const [kind, count] of Object.entries(event.usage ?? {}))
      current[kind] = count || current[kind];
  }

  private reply(result: StreamEvent): SeatReply {
    const { usage = {}, total_cost_usd: total = this.paid } = result;
    const used = { tokens: tokensOf(usage), cost: Math.max(0, total - this.paid) };
    this.paid = total;
    this.requests = [];

    // A failure of the API has the subtype "success" too.
    if (!result.is_error && result.subtype === "success")
      return { ...used, answer: result.structured_output };

    const message = result.result || result.errors?.join(" ") || `${result.subtype}`;
    return { ...used, error: { message, status: result.api_error_status ?? undefined } };
  }
}

function retryOf(event: StreamEvent): ProviderRetry {
  const { attempt = 1, retry_delay_ms: waitMs, error = "error", usage_limit: limit } = event;
  const status = event.error_status ?? undefined;

  if (limit) {
    const resetMs = limit.resets_at ? limit.resets_at * 1000 - Date.now() : waitMs;
    return { message: "the plan's usage limit is used up", status, attempt, waitMs: resetMs };
  }
  const message = status
    ? `the provider answered ${status}, ${error.replaceAll("_", " ")}`
    : "the provider cannot be reached";
  return { message, status, attempt, waitMs };
}

function tokensOf(usage: ApiUsage): Tokens {
  return {
    input: usage.input_tokens ?? 0,
    output: usage.output_tokens ?? 0,
    cacheRead: usage.cache_read_input_tokens ?? 0,
    cacheWrite: usage.cache_creation_input_tokens ?? 0,
  };
}
