import { setMaxListeners } from "node:events";
import { type Context, logEntry } from "../../../core/gates/context.ts";
import { addTokens, type Entry, type Fields } from "../../../core/protocol/entry.ts";
import { chooseModel, modelProblem, type Tier } from "../../../core/protocol/models.ts";
import type { Client } from "../../../core/protocol/names.ts";
import { UsageError } from "../../../platform/errors.ts";
import { Budget, type Spend } from "./budget.ts";
import { type DriverLoaders, type Drivers, defaultClient, readyDriver } from "./clients.ts";
import { readDeadlines } from "./connection.ts";
import { orFailure, type SeatFailure } from "./failure.ts";
import { HIDDEN } from "./hidden.ts";
import type { Persona } from "./personas.ts";
import { Seat, type SeatAnswer, type SeatContext, type SeatPlan } from "./seat.ts";
import { type DiscussionThread, latestData } from "./thread.ts";

/** The command line's side of a debate or a panel. */
export interface Frontend {
  /** Aborts when the user interrupts, or when nobody reads the output any more. */
  signal: AbortSignal;
  /** One line of progress. */
  tell(line: string): void;
  /** How the user spells this command, without its arguments. */
  command: string;
  drivers: DriverLoaders;
}

export interface DiscussionConfig {
  client?: Client;
  /** Replaces the model of every strong seat on `client`. */
  model?: string;
  budget: number;
}

export interface SeatRole<T> extends Pick<SeatPlan<T>, "system" | "schema"> {
  tier?: Tier;
  tools?: SeatPlan<T>["tools"];
  among?: number;
  persona?: Pick<Persona, "client" | "model">;
  hidden?: string[];
}

/** One run of a debate or a panel: its seats, its money and its part of the archive. */
export class Discussion<Config extends DiscussionConfig = DiscussionConfig> {
  readonly config: Config & { client: Client };
  readonly budget: Budget;
  readonly tell: Frontend["tell"];
  /** Why each seat that failed is absent. It gets another chance when the thread is resumed. */
  readonly absent = new Map<string, string>();
  /** Whether the archive holds anything to resume from. */
  archived: boolean;
  private readonly shared: SeatContext;
  private readonly seats: Pick<Seat<unknown>, "close">[] = [];
  private readonly ending = new AbortController();

  constructor(
    config: Config,
    readonly id: string,
    /** What earlier runs archived. */
    readonly past: DiscussionThread | undefined,
    readonly context: Context,
    private readonly drivers: Drivers,
    { tell, temporary, ...frontend }: Frontend & Pick<SeatContext, "temporary">,
  ) {
    this.config = { ...config, client: config.client ?? defaultClient(drivers) };
    const problem = modelProblem(this.config.client, config);
    if (problem) throw new UsageError(problem);
    this.budget = new Budget(config.budget, latestData<Spend>(past, "spend"));
    this.tell = tell;
    this.archived = past !== undefined;
    const signal = AbortSignal.any([frontend.signal, this.ending.signal]);
    setMaxListeners(0, signal);
    this.shared = { budget: this.budget, asking: new Map(), deadlines: readDeadlines(), temporary, signal, tell };
  }

  /** The client and model that a seat would get. Throws if that client cannot run. */
  cast(persona: SeatRole<unknown>["persona"] = {}, tier: Tier = "strong") {
    const client = persona.client ?? this.config.client;
    const usual = chooseModel(this.context.settings, client, tier);
    const named = tier === "strong" && client === this.config.client ? this.config.model : undefined;
    // An agent file that was written for one client must not stop a seat on another.
    const own = modelProblem(client, persona) ? undefined : persona.model;
    return { client, driver: readyDriver(this.drivers, client), ...usual, model: named ?? own ?? usual.model };
  }

  seat<T>(name: string, { persona, tier, tools = "none", among = 1, hidden = HIDDEN, ...job }: SeatRole<T>): Seat<T> {
    const plan = { ...job, ...this.cast(persona, tier), tools, among, hidden, root: this.context.project.root };
    const seat = new Seat(name, plan, this.shared);
    this.seats.push(seat);
    return seat;
  }

  /** Archives one step. A closing entry also gets the tokens of the calls that have no entry, such as routing. */
  record(
    fields: Pick<Fields, "agent" | "type" | "summary" | "data">,
    message: string,
    by?: SeatAnswer<unknown>,
  ): Entry {
    const tokens = fields.type === "synthesis" ? this.budget.unrecorded : by?.tokens;
    this.budget.unrecorded = addTokens(this.budget.unrecorded, tokens, -1);
    const used = { model: by?.model, effort: by?.effort, tokens };
    const data = { ...fields.data, spend: this.budget.spend };
    const written = logEntry(this.context, { ...fields, ...used, data, origin: "manual", thread: this.id }, message);
    for (const failure of written.failures) this.tell(`The entry is archived, but not its ${failure}`);
    this.archived = true;
    return written.entry;
  }

  /** Puts these seats to work at once. One whose work fails is absent from then on. `when` is added to the reason. */
  async together(names: string[], work: (name: string) => Promise<void>, when = ""): Promise<void> {
    let spent: SeatFailure | undefined;
    const attend = async (name: string): Promise<void> => {
      const failure = await orFailure(work(name).then(() => undefined));
      if (failure?.kind === "budget") spent = failure;
      else if (failure) {
        this.absent.set(name, failure.message + when);
        this.record({ agent: name, type: "turn", data: { absent: failure.message } }, `Absent: ${failure.message}.`);
        this.tell(`${name} is absent: ${failure.message}.`);
      }
    };
    await Promise.all(names.map(attend));
    // Thrown only now, so that the answers that were paid for are kept.
    if (spent) throw spent;
  }

  refuseIfSpent(): void {
    if (this.budget.left > 0) return;
    throw new UsageError(`${this.id} has used ${this.budget}. Give a higher --budget to continue it.`);
  }

  /** What every result says about itself. */
  accounting(): { thread: string; cost: number; costEstimated: boolean; archive: string } {
    const { dollars, estimated } = this.budget.spend;
    return { thread: this.id, cost: dollars, costEstimated: estimated, archive: this.context.session.log };
  }

  async close(): Promise<void> {
    this.ending.abort(new Error("The discussion is over."));
    await Promise.all(this.seats.map((seat) => seat.close()));
  }
}
