import { NO_TOKENS } from "../../../core/protocol/entry.ts";
import type {
  Driver,
  ProviderRetry,
  SeatConversation,
  SeatReply,
  SeatSetup,
  SeatSpec,
  SeatUsage,
} from "../../../core/protocol/seat.ts";
import { UsageError } from "../../../platform/errors.ts";
import { SeatFailure } from "./failure.ts";
import { type RunningClient, start } from "./processes.ts";

const VARIABLE = "FOUR_POWERS_SEAT_SECONDS";
const CHARACTERS_A_TOKEN = 4;

/** Milliseconds until a client's first event, between its events, and for one answer with all its tries. */
export interface Deadlines {
  first: number;
  idle: number;
  total: number;
}

export interface SendOptions {
  deadlines: Deadlines;
  signal: AbortSignal;
  /** Hears of each retry that the client plans. It gives a failure if the wait would be in vain. */
  onRetry(retry: ProviderRetry): SeatFailure | undefined;
}

export function readDeadlines(): Deadlines {
  const given = (process.env[VARIABLE] || "60,180,600")
    .split(",")
    .map((seconds) => Number(seconds) * 1000);
  const [first = 0, idle = 0, total = 0] = given;
  if (given.length === 3 && given.every((ms) => ms > 0 && ms <= 86_400_000))
    return { first, idle, total };

  throw new UsageError(
    `${VARIABLE} takes the seconds to the first event, between events and in all: 60,180,600.`,
  );
}

/** One conversation with a client, with the processes behind it and the watch on their silence. */
export class Connection {
  /** The notes that this conversation has been sent. */
  readonly seen = new Set<string>();
  used = false;
  private readonly conversation: SeatConversation;
  private readonly children: RunningClient[] = [];
  private closed = false;
  /** The size of the prompt that the provider is working on, as far as we know. */
  private pendingCharacters = 0;
  private onEvent = (): void => {};
  private readonly driver: Driver;

  constructor(driver: Driver, setup: SeatSetup, spec: SeatSpec) {
    this.driver = driver;

    this.conversation = setup.open(spec, (args, env) => {
      if (this.closed) throw new Error("The conversation is closed.");

      const child = start(driver.program, args, {
        cwd: spec.root,
        env,
        onEvent: () => this.onEvent(),
      });
      this.children.push(child);
      return child;
    });
  }

  /** Rejects with a failure when the client falls silent, and with the signal's reason when that aborts. */
  async send(prompt: string, { deadlines, signal, onRetry }: SendOptions): Promise<SeatReply> {
    this.used = true;
    this.pendingCharacters = prompt.length;
    let timer: NodeJS.Timeout | undefined;
    let abort = (): void => {};

    const replying = new Promise<SeatReply>((resolve, reject) => {
      const allow = (ms: number, what: string): void => {
        clearTimeout(timer);
        const giveUp = (): void => reject(new SeatFailure("silent", `${what} for ${ms / 1000} s`));
        if (this.driver.streams) timer = setTimeout(giveUp, ms);
      };
      const retrying = (retry: ProviderRetry): void => {
        this.pendingCharacters = 0;
        const failure = onRetry(retry);
        if (failure) reject(failure);
        else allow(deadlines.idle + Math.round(retry.waitMs ?? 0), "the client fell silent");
      };

      allow(deadlines.first, "the client did not respond");
      this.onEvent = () => allow(deadlines.idle, "the client fell silent");
      abort = () => reject(signal.reason);
      signal.addEventListener("abort", abort);
      this.conversation.ask(prompt, retrying).then(resolve, reject);
    });

    try {
      const reply = await replying;
      return reply.tokens ? reply : { ...reply, ...this.conversation.unreported() };
    } finally {
      clearTimeout(timer);
      this.onEvent = () => {};
      signal.removeEventListener("abort", abort);
    }
  }

  /** What a prompt has used that got no reply. A provider bills a request that it took, even if it never answers. */
  unanswered(): SeatUsage {
    const usage = this.conversation.unreported();
    if (usage.tokens) return usage;

    return {
      tokens: { ...NO_TOKENS, input: Math.ceil(this.pendingCharacters / CHARACTERS_A_TOKEN) },
    };
  }

  async close(): Promise<void> {
    this.closed = true;
    await Promise.all(this.children.map((child) => child.stop()));
  }
}
