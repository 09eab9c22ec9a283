import { setMaxListeners } from "node:events";
import { type Desk, record } from "../gates/record.ts";
import { UsageError } from "../platform/errors.ts";
import { addTokens, type Entry, type Fields } from "../protocol/entry.ts";
import { chooseModel, modelProblem, type Tier } from "../protocol/models.ts";
import type { Client } from "../protocol/words.ts";
import { type Drivers, defaultClient, readyDriver } from "./clients.ts";
import type { Failure } from "./failure.ts";
import { HIDDEN } from "./hidden.ts";
import { readDeadlines } from "./line.ts";
import type { Persona } from "./personas.ts";
import { Purse, type Spend } from "./purse.ts";
import { type Answer, Seat, type SeatPlan, type Venue } from "./seat.ts";
import { latestData, type Thread } from "./thread.ts";

/** The command line's side of a debate or a panel. */
export interface Audience {
  /** Aborts when the user interrupts, or when nobody reads the output any more. */
  signal: AbortSignal;
  /** One line of progress. */
  tell(line: string): void;
  /** How the user spells this command, without its arguments. */
  command: string;
}

export interface Terms {
  client?: Client;
  /** Replaces the model of every strong seat on `client`. */
  model?: string;
  budget: number;
}

export interface Job<T> extends Pick<SeatPlan<T>, "system" | "schema"> {
  tier?: Tier;
  tools?: SeatPlan<T>["tools"];
  among?: number;
  persona?: Pick<Persona, "client" | "model">;
  hidden?: string[];
}

/** One run of a debate or a panel: its seats, its money and its part of the archive. */
export class Sitting<Settled extends Terms = Terms> {
  readonly id: string;
  /** What earlier runs archived. */
  readonly past?: Thread;
  readonly desk: Desk;
  readonly purse: Purse;
  readonly client: Client;
  readonly tell: Audience["tell"];
  /** Whether the archive holds anything to resume from. */
  archived: boolean;
  private readonly drivers: Drivers;
  private readonly venue: Venue;
  private readonly seats: Pick<Seat<unknown>, "close">[] = [];
  private readonly ending = new AbortController();

  constructor(
    readonly terms: Settled,
    { id, past, desk, drivers, audience, temporary }: Setup,
  ) {
    this.id = id;
    this.past = past;
    this.desk = desk;
    this.drivers = drivers;
    this.client = terms.client ?? defaultClient(drivers);
    const problem = modelProblem(this.client, terms);
    if (problem) throw new UsageError(problem);
    this.purse = new Purse(terms.budget, latestData(past, "spend") as Spend | undefined);
    this.tell = audience.tell;
    this.archived = past !== undefined;
    const signal = AbortSignal.any([audience.signal, this.ending.signal]);
    setMaxListeners(0, signal);
    this.venue = {
      purse: this.purse,
      asking: new Map(),
      deadlines: readDeadlines(),
      temporary,
      signal,
      tell: this.tell,
    };
  }

  /** The client and model that a seat would get. Throws if that client cannot run. */
  cast(persona: Job<unknown>["persona"] = {}, tier: Tier = "strong") {
    const client = persona.client ?? this.client;
    const usual = chooseModel(this.desk.settings, client, tier);
    const named = tier === "strong" && client === this.client ? this.terms.model : undefined;
    // An agent file that was written for one client must not stop a seat on another.
    const own = modelProblem(client, persona) ? undefined : persona.model;
    return { client, driver: readyDriver(this.drivers, client), ...usual, model: named ?? own ?? usual.model };
  }

  seat<T>(name: string, { persona, tier, tools = "none", among = 1, hidden = HIDDEN, ...job }: Job<T>): Seat<T> {
    const plan = { ...job, ...this.cast(persona, tier), tools, among, hidden, root: this.desk.project.root };
    const seat = new Seat(name, plan, this.venue);
    this.seats.push(seat);
    return seat;
  }

  /** Archives one step. A closing entry also gets the tokens of the calls that have no entry, such as routing. */
  record(fields: Pick<Fields, "agent" | "type" | "summary" | "data">, message: string, by?: Answer<unknown>): Entry {
    const tokens = fields.type === "synthesis" ? this.purse.unrecorded : by?.tokens;
    this.purse.unrecorded = addTokens(this.purse.unrecorded, tokens, -1);
    const used = { model: by?.model, effort: by?.effort, tokens };
    const data = { ...fields.data, spend: this.purse.spend };
    const written = record(this.desk, { ...fields, ...used, data, origin: "manual", thread: this.id }, message);
    for (const failure of written.failures) this.tell(`The entry is archived, but not its ${failure}`);
    this.archived = true;
    return written.entry;
  }

  recordAbsence(name: string, { message }: Failure): void {
    this.record({ agent: name, type: "turn", data: { absent: message } }, `Absent: ${message}.`);
    this.tell(`${name} is absent: ${message}.`);
  }

  refuseIfSpent(): void {
    if (this.purse.left > 0) return;
    throw new UsageError(`${this.id} has used ${this.purse}. Give a higher --budget to continue it.`);
  }

  /** What every result says about itself. */
  receipt(): { thread: string; cost: number; costEstimated: boolean; archive: string } {
    const { dollars, estimated } = this.purse.spend;
    return { thread: this.id, cost: dollars, costEstimated: estimated, archive: this.desk.session.log };
  }

  async close(): Promise<void> {
    this.ending.abort(new Error("The sitting is over."));
    await Promise.all(this.seats.map((seat) => seat.close()));
  }
}

interface Setup {
  id: string;
  past?: Thread;
  desk: Desk;
  drivers: Drivers;
  audience: Audience;
  temporary: string;
}
