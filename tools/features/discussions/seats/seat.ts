import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { GenericSchema } from "valibot";
import { addTokens, NO_TOKENS, type Tokens } from "../../../core/protocol/entry.ts";
import type { Driver, Reply, SeatSpec } from "../../../core/protocol/seat.ts";
import { BACK_OFF_MS, classify, Failure, orFailure } from "./failure.ts";
import { type Deadlines, Line } from "./line.ts";
import type { Purse } from "./purse.ts";
import { jsonSchema, parseAnswer } from "./schema.ts";

const TRIES = 3;

/** Something that a seat must know. It is sent once to each conversation. */
export interface Note {
  text: string;
  /** The seat's own earlier words, which only a new conversation needs. */
  own?: boolean;
}

export interface Answer<T> {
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
export interface Venue {
  purse: Purse;
  /** The seats that owe an answer, each with its latest try. */
  asking: Map<unknown, Promise<Reply>>;
  deadlines: Deadlines;
  temporary: string;
  signal: AbortSignal;
  tell(line: string): void;
}

/** One model conversation that gives typed answers. A conversation that breaks is replaced and told everything again. */
export class Seat<T> {
  readonly handouts: string;
  private line?: Line;

  constructor(
    public name: string,
    private readonly plan: SeatPlan<T>,
    private readonly venue: Venue,
  ) {
    this.handouts = mkdtempSync(join(venue.temporary, "handouts-"));
  }

  connect(among = this.plan.among): Line {
    const { driver, schema, ...spec } = this.plan;
    this.venue.signal.throwIfAborted();
    this.line ??= new Line(driver, {
      ...spec,
      schema: jsonSchema(schema),
      handouts: this.handouts,
      scratch: mkdtempSync(join(this.venue.temporary, "client-")),
      maxCost: Math.max(0.0001, Number((this.venue.purse.left / among).toFixed(4))),
    });
    return this.line;
  }

  /** Rejects with a `Failure` if this seat cannot answer. `objection` says why an answer that fits is still of no use. */
  async ask(request: string, notes: Note[] = [], objection?: (value: T) => string | undefined): Promise<Answer<T>> {
    const { purse, deadlines, signal, asking } = this.venue;
    const limit = new AbortController();
    const stop = (): void => limit.abort(signal.reason);
    const overdue = new Failure("overdue", `no answer came within ${deadlines.total / 1000} s`);
    const timer = setTimeout(() => limit.abort(overdue), deadlines.total);
    signal.addEventListener("abort", stop);
    let tokens = NO_TOKENS;
    const attempt = async (last?: Failure): Promise<Answer<T>> => {
      limit.signal.throwIfAborted();
      purse.require(0);
      const line = this.connect(last?.kind === "budget" ? this.venue.asking.size : undefined);
      const first = !line.used;
      const repeat = line.used && last && `That reply could not be used: ${last.message}. Send the whole answer again.`;
      const paying = line
        .send(repeat || prompt(line, notes, request), deadlines, limit.signal)
        .then((reply) => purse.pay(reply, first));
      asking.set(this, paying);
      const reply = await paying;
      tokens = addTokens(tokens, reply.tokens);
      if (reply.error) throw classify(reply.error);
      const value = parseAnswer(this.plan.schema, reply.answer);
      const problem = objection?.(value);
      if (problem) throw new Failure("unusable", problem);
      return { value, tokens, model: reply.model ?? this.plan.model, effort: this.plan.effort };
    };
    try {
      let result = await orFailure(attempt());
      for (let tries = 1; result instanceof Failure; tries++) {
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
  askOnce(...question: Parameters<Seat<T>["ask"]>): Promise<Answer<T> | Failure> {
    return orFailure(this.ask(...question)).finally(() => void this.close());
  }

  async close(): Promise<void> {
    const { line } = this;
    await line?.close();
    if (this.line === line) this.line = undefined;
  }

  /** Makes ready for another try, or throws. */
  private async recover(failure: Failure, tries: number, signal: AbortSignal): Promise<void> {
    const { client, driver } = this.plan;
    if (failure.kind === "login") throw new Error(`${client} is not logged in (${failure.message}). ${driver.login}`);
    const shareUsed = failure.kind === "budget" && this.plan.among > 1 && this.venue.purse.left > 0;
    const wait = shareUsed ? 0 : BACK_OFF_MS[failure.kind];
    const last = wait === undefined || tries === TRIES;
    if (last || failure.kind !== "unusable") await this.close();
    if (last) throw failure;
    // What is left is known only once the answers under way have been paid for.
    if (shareUsed) await Promise.allSettled(this.venue.asking.values());
    else this.venue.tell(`${this.name}: ${failure.message}. Try ${tries + 1} of ${TRIES}.`);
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

function prompt({ seen, used }: Line, notes: Note[], request: string): string {
  const unseen = notes.filter(({ text, own }) => !seen.has(text) && !(own && used));
  for (const { text } of notes) seen.add(text);
  return [...unseen.map(({ text }) => text), request].join("\n\n");
}
