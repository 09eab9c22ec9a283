import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { GenericSchema } from "valibot";
import { addTokens, NO_TOKENS, type Tokens } from "../../../core/protocol/entry.ts";
import type { Driver, SeatReply, SeatSetup, SeatSpec } from "../../../core/protocol/seat.ts";
import type { Budget } from "./budget.ts";
import { Connection, type Deadlines, type SendOptions } from "./connection.ts";
import { classify, orFailure, SeatFailure } from "./failure.ts";
import { Retries, TRIES } from "./retries.ts";
import { jsonSchema, parseAnswer } from "./schema.ts";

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

export interface SeatPlan<T> extends Omit<SeatSpec, "schema" | "handouts" | "scratch" | "maxCost"> {
  driver: Driver;
  setup: SeatSetup;
  client: string;
  schema: GenericSchema<T>;
  /** Takes the place of a `model` that nobody chose, if the provider does not serve that one. */
  fallbackModel?: string;
  /** How many seats spend at the same time. Each may use its part of the money before it must come back for more. */
  among: number;
}

/** What the seats of one debate or panel share. */
export interface SeatContext {
  budget: Budget;
  /** The seats that owe an answer, each with its latest try. */
  asking: Map<unknown, Promise<SeatReply>>;
  deadlines: Deadlines;
  /** Present inside a sandbox that may keep a client from its provider. */
  sandboxAdvice?: string;
  temporary: string;
  signal: AbortSignal;
  tell(line: string): void;
}

/** One model conversation that gives typed answers. A conversation that breaks is replaced and told everything again. */
export class Seat<T> {
  readonly handouts: string;
  private connection?: Connection;
  name: string;
  private plan: SeatPlan<T>;
  private readonly shared: SeatContext;

  constructor(name: string, plan: SeatPlan<T>, shared: SeatContext) {
    this.name = name;
    this.plan = plan;
    this.shared = shared;

    this.handouts = mkdtempSync(join(shared.temporary, "handouts-"));
  }

  connect(among = this.plan.among): Connection {
    const { driver, setup, schema, ...spec } = this.plan;
    this.shared.signal.throwIfAborted();

    this.connection ??= new Connection(driver, setup, {
      ...spec,
      schema: jsonSchema(schema),
      handouts: this.handouts,
      scratch: mkdtempSync(join(this.shared.temporary, "client-")),
      maxCost: Math.max(0.0001, Number((this.shared.budget.left / among).toFixed(4))),
    });
    return this.connection;
  }

  /** Rejects with a `SeatFailure` if this seat cannot answer. `objection` says why an answer that fits is of no use. */
  async ask(
    request: string,
    notes: SeatNote[] = [],
    objection?: (value: T) => string | undefined,
  ): Promise<SeatAnswer<T>> {
    const { budget, deadlines, signal, asking } = this.shared;
    const retries = new Retries(this.name, this.plan, this.shared);
    const limit = new AbortController();
    const stop = (): void => limit.abort(signal.reason);
    const timer = setTimeout(
      () => limit.abort(overdue(deadlines, retries.complaint)),
      deadlines.total,
    );
    const options: SendOptions = {
      deadlines,
      signal: limit.signal,
      onRetry: (retry) => retries.onClientRetry(retry),
    };
    let tokens = NO_TOKENS;

    const attempt = async (last?: SeatFailure): Promise<SeatAnswer<T>> => {
      limit.signal.throwIfAborted();
      budget.require(0);

      const connection = this.connect(last?.kind === "budget" ? asking.size : undefined);
      const isRepeat = connection.used && last;
      const text = isRepeat ? repeatRequest(last) : prompt(connection, notes, request);
      const paying = this.sendAndPay(connection, text, options);
      asking.set(this, paying);

      const reply = await paying;
      tokens = addTokens(tokens, reply.tokens);
      if (reply.error) throw classify(reply.error);

      const value = parseAnswer(this.plan.schema, reply.answer);
      const problem = objection?.(value);
      if (problem) throw new SeatFailure("unusable", problem);

      return { value, tokens, model: reply.model ?? this.plan.model, effort: this.plan.effort };
    };

    signal.addEventListener("abort", stop);
    try {
      let result = await orFailure(attempt());
      while (result instanceof SeatFailure) {
        await this.recover(result, retries, limit.signal);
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

  private async sendAndPay(
    connection: Connection,
    text: string,
    options: SendOptions,
  ): Promise<SeatReply> {
    const isFirst = !connection.used;
    try {
      const reply = await connection.send(text, options);
      this.shared.budget.pay(reply, isFirst);
      return reply;
    } catch (error) {
      this.shared.budget.charge(connection.unanswered());
      throw error;
    }
  }

  /** Makes ready for another try, or throws. */
  private async recover(
    failure: SeatFailure,
    retries: Retries,
    signal: AbortSignal,
  ): Promise<void> {
    const { budget, asking } = this.shared;
    retries.refuseIfHopeless(failure);
    if (failure.kind !== "unusable") await this.close();
    if (failure.kind === "model") return this.changeModel(failure);

    const hasUsedItsShare = failure.kind === "budget" && this.plan.among > 1 && budget.left > 0;
    if (hasUsedItsShare && ++retries.tries < TRIES) {
      // What is left is known only once the answers under way have been paid for.
      await Promise.allSettled(asking.values());
      return;
    }

    const wait = retries.nextWait(failure);
    if (wait === undefined) {
      await this.close();
      throw failure;
    }

    // The next try reports an abort.
    await sleep(wait, undefined, { signal }).catch(() => {});
  }

  private changeModel({ message }: SeatFailure): void {
    const { model, fallbackModel } = this.plan;
    const missing = `the provider does not serve ${model ?? "the default model"}`;
    if (!fallbackModel || fallbackModel === model) {
      const remedy = 'Name one that it does with --model, or under "models" in four-powers.json';
      throw new SeatFailure("model", `${missing}. ${remedy}. It said: ${message}`);
    }

    this.shared.tell(`${this.name}: ${missing}. Using ${fallbackModel}.`);
    this.plan = { ...this.plan, model: fallbackModel };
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

function repeatRequest({ message }: SeatFailure): string {
  return `That reply could not be used: ${message}. Send the whole answer again.`;
}

function overdue({ total }: Deadlines, complaint?: string): SeatFailure {
  const cause = complaint ? ` (${complaint})` : "";
  return new SeatFailure("overdue", `no answer came within ${total / 1000} s${cause}`);
}
