import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { GenericSchema } from "valibot";
import { addTokens, NO_TOKENS, type Tokens } from "../../../core/protocol/entry.ts";
import type { Driver, SeatReply, SeatSpec } from "../../../core/protocol/seat.ts";
import type { Budget } from "./budget.ts";
import { Connection, type Deadlines } from "./connection.ts";
import { BACK_OFF_MS, classify, orFailure, SeatFailure } from "./failure.ts";
import { jsonSchema, parseAnswer } from "./schema.ts";

const TRIES = 3;

/** Something that a seat must know. It is sent once to each conversation. */
export interface SeatNote {
  text: string;
  /** The seat's own earlier words, which only a new conversation needs. */
  own?: boolean;
}

export interface SeatAnswer<T> {
  value: T;
  model?: string;
  effort?: string;
  tokens: Tokens;
}

export interface SeatPlan<T> extends Pick<SeatSpec, "system" | "model" | "effort" | "tools" | "root" | "hidden"> {
  driver: Driver;
  client: string;
  schema: GenericSchema<T>;
  /** How many seats spend at the same time. Each may use its part of the money before it must come back for more. */
  among: number;
}

/** What the seats of one debate or panel share. */
export interface SeatContext {
  budget: Budget;
  /** The seats that owe an answer, each with its latest try. */
  asking: Map<unknown, Promise<SeatReply>>;
  deadlines: Deadlines;
  temporary: string;
  signal: AbortSignal;
  tell(connection: string): void;
}

/** One model conversation that gives typed answers. A conversation that breaks is replaced and told everything again. */
export class Seat<T> {
  readonly handouts: string;
  private connection?: Connection;

  constructor(
    public name: string,
    private readonly plan: SeatPlan<T>,
    private readonly shared: SeatContext,
  ) {
    this.handouts = mkdtempSync(join(shared.temporary, "handouts-"));
  }

  connect(among = this.plan.among): Connection {
    const { driver, schema, ...spec } = this.plan;
    this.shared.signal.throwIfAborted();
    this.connection ??= new Connection(driver, {
      ...spec,
      schema: jsonSchema(schema),
      handouts: this.handouts,
      scratch: mkdtempSync(join(this.shared.temporary, "client-")),
      maxCost: Math.max(0.0001, Number((this.shared.budget.left / among).toFixed(4))),
    });
    return this.connection;
  }

  /** Rejects with a `SeatFailure` if this seat cannot answer. `objection` says why an answer that fits is still of no use. */
  async ask(
    request: string,
    notes: SeatNote[] = [],
    objection?: (value: T) => string | undefined,
  ): Promise<SeatAnswer<T>> {
    const { budget, deadlines, signal, asking } = this.shared;
    const limit = new AbortController();
    const stop = (): void => limit.abort(signal.reason);
    const overdue = new SeatFailure("overdue", `no answer came within ${deadlines.total / 1000} s`);
    const timer = setTimeout(() => limit.abort(overdue), deadlines.total);
    signal.addEventListener("abort", stop);
    let tokens = NO_TOKENS;
    const attempt = async (last?: SeatFailure): Promise<SeatAnswer<T>> => {
      limit.signal.throwIfAborted();
      budget.require(0);
      const connection = this.connect(last?.kind === "budget" ? this.shared.asking.size : undefined);
      const first = !connection.used;
      const repeat =
        connection.used && last && `That reply could not be used: ${last.message}. Send the whole answer again.`;
      const paying = connection
        .send(repeat || prompt(connection, notes, request), deadlines, limit.signal)
        .then((reply) => budget.pay(reply, first));
      asking.set(this, paying);
      const reply = await paying;
      tokens = addTokens(tokens, reply.tokens);
      if (reply.error) throw classify(reply.error);
      const value = parseAnswer(this.plan.schema, reply.answer);
      const problem = objection?.(value);
      if (problem) throw new SeatFailure("unusable", problem);
      return { value, tokens, model: reply.model ?? this.plan.model, effort: this.plan.effort };
    };
    try {
      let result = await orFailure(attempt());
      for (let tries = 1; result instanceof SeatFailure; tries++) {
        await this.recover(result, tries, limit.signal);
        result = await orFailure(attempt(result));
      }
      return result;
    } finally {
      asking.delete(this);
      clearTimeout(timer);
      signal.removeEventListener("abort", stop);
    }
  }

  /** For a seat with one job: its answer or its failure, after which its client ends. */
  askOnce(...question: Parameters<Seat<T>["ask"]>): Promise<SeatAnswer<T> | SeatFailure> {
    return orFailure(this.ask(...question)).finally(() => void this.close());
  }

  async close(): Promise<void> {
    const { connection } = this;
    await connection?.close();
    if (this.connection === connection) this.connection = undefined;
  }

  /** Makes ready for another try, or throws. */
  private async recover(failure: SeatFailure, tries: number, signal: AbortSignal): Promise<void> {
    const { client, driver } = this.plan;
    if (failure.kind === "login") throw new Error(`${client} is not logged in (${failure.message}). ${driver.login}`);
    const shareUsed = failure.kind === "budget" && this.plan.among > 1 && this.shared.budget.left > 0;
    const wait = shareUsed ? 0 : BACK_OFF_MS[failure.kind];
    const last = wait === undefined || tries === TRIES;
    if (last || failure.kind !== "unusable") await this.close();
    if (last) throw failure;
    // What is left is known only once the answers under way have been paid for.
    if (shareUsed) await Promise.allSettled(this.shared.asking.values());
    else this.shared.tell(`${this.name}: ${failure.message}. Try ${tries + 1} of ${TRIES}.`);
    // The jitter keeps seats that failed together from coming back together. The next try reports an abort.
    await sleep(wait * 4 ** (tries - 1) * (0.75 + Math.random() / 2), undefined, { signal }).catch(() => {});
  }
}

/** Starts these seats' clients ahead of their first question. */
export function prepare(seats: Pick<Seat<unknown>, "connect">[]): void {
  try {
    for (const seat of seats) seat.connect();
  } catch {
    // The first question meets the same error, and reports it.
  }
}

function prompt({ seen, used }: Connection, notes: SeatNote[], request: string): string {
  const unseen = notes.filter(({ text, own }) => !seen.has(text) && !(own && used));
  for (const { text } of notes) seen.add(text);
  return [...unseen.map(({ text }) => text), request].join("\n\n");
}
