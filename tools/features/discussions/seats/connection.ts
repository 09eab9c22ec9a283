import type { Conversation, Driver, SeatReply, SeatSpec } from "../../../core/protocol/seat.ts";
import { UsageError } from "../../../platform/errors.ts";
import { SeatFailure } from "./failure.ts";
import { type RunningClient, start } from "./processes.ts";

const VARIABLE = "FOUR_POWERS_SEAT_SECONDS";

/** Milliseconds until a client's first event, between its events, and for one answer with all its tries. */
export interface Deadlines {
  first: number;
  idle: number;
  total: number;
}

export function readDeadlines(): Deadlines {
  const given = (process.env[VARIABLE] || "60,180,600").split(",").map((seconds) => Number(seconds) * 1000);
  const [first = 0, idle = 0, total = 0] = given;
  if (given.length === 3 && given.every((ms) => ms > 0 && ms <= 86_400_000)) return { first, idle, total };
  throw new UsageError(`${VARIABLE} takes the seconds to the first event, between events and in all: 60,180,600.`);
}

/** One conversation with a client, with the processes behind it and the watch on their silence. */
export class Connection {
  /** The notes that this conversation has been sent. */
  readonly seen = new Set<string>();
  used = false;
  private readonly conversation: Conversation;
  private readonly children: RunningClient[] = [];
  private closed = false;
  private onEvent = (): void => {};

  constructor(
    private readonly driver: Driver,
    spec: SeatSpec,
  ) {
    this.conversation = driver.open(spec, (args, env) => {
      if (this.closed) throw new Error("The conversation is closed.");
      const child = start(driver.program, args, { cwd: spec.root, env, onEvent: () => this.onEvent() });
      this.children.push(child);
      return child;
    });
  }

  /** Rejects with a failure when the client falls silent, and with the signal's reason when that aborts. */
  send(prompt: string, { first, idle }: Deadlines, signal: AbortSignal): Promise<SeatReply> {
    this.used = true;
    let timer: NodeJS.Timeout | undefined;
    let abort = (): void => {};
    return new Promise<SeatReply>((resolve, reject) => {
      const allow = (ms: number, what: string): void => {
        clearTimeout(timer);
        const giveUp = (): void => reject(new SeatFailure("silent", `${what} for ${ms / 1000} s`));
        if (this.driver.streams) timer = setTimeout(giveUp, ms);
      };
      allow(first, "the client did not respond");
      this.onEvent = () => allow(idle, "the client fell silent");
      abort = () => reject(signal.reason);
      signal.addEventListener("abort", abort);
      this.conversation.ask(prompt).then(resolve, reject);
    }).finally(() => {
      clearTimeout(timer);
      this.onEvent = () => {};
      signal.removeEventListener("abort", abort);
    });
  }

  async close(): Promise<void> {
    this.closed = true;
    await Promise.all(this.children.map((child) => child.stop()));
  }
}
