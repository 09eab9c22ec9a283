import { setMaxListeners } from "node:events";
import { type Context, logEntry } from "../../../core/gates/context.ts";
import { addTokens, type Entry, type Fields } from "../../../core/protocol/entry.ts";
import { chooseModel, modelProblem, type Tier } from "../../../core/protocol/models.ts";
import type { Client } from "../../../core/protocol/names.ts";
import type { SeatSetup, WebAccess } from "../../../core/protocol/seat.ts";
import { UsageError } from "../../../platform/errors.ts";
import { needsApproval, type SeatAccess } from "./access.ts";
import { Budget } from "./budget.ts";
import { type DriverLoaders, type Drivers, readyDriver } from "./clients.ts";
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
  /** The command may be running with nobody's approval. */
  preApproved: boolean;
  drivers: DriverLoaders;
}

export interface DiscussionConfig {
  client?: Client;
  /** Replaces the model of every strong seat on `client`. */
  model?: string;
  budget: number;
}

export interface DiscussionParts<Config> extends Pick<Frontend, "signal" | "tell"> {
  id: string;
  config: Config & { client: Client };
  past?: DiscussionThread;
  context: Context;
  drivers: Drivers;
  access: SeatAccess;
  web: WebAccess;
  temporary: string;
}

export interface SeatRole<T> extends Pick<SeatPlan<T>, "system" | "schema"> {
  tier?: Tier;
  tools?: SeatPlan<T>["tools"];
  among?: number;
  persona?: Pick<Persona, "client" | "model" | "file" | "byPath">;
  hidden?: string[];
}

/** One run of a debate or a panel: its seats, its money and its part of the archive. */
export class Discussion<Config extends DiscussionConfig = DiscussionConfig> {
  readonly id: string;
  readonly config: Config & { client: Client };
  /** What earlier runs archived. */
  readonly past?: DiscussionThread;
  readonly context: Context;
  readonly access: SeatAccess;
  readonly web: WebAccess;
  readonly budget: Budget;
  readonly tell: Frontend["tell"];
  /** Why each seat that failed is absent. It gets another chance when the thread is resumed. */
  readonly absent = new Map<string, string>();
  /** The dollars that the archive knows of. Undefined while it holds nothing to resume from. */
  archivedDollars?: number;
  private readonly drivers: Drivers;
  private readonly shared: SeatContext;
  private readonly seats: Pick<Seat<unknown>, "close">[] = [];
  private readonly ending = new AbortController();

  constructor(parts: DiscussionParts<Config>) {
    const { config, past, drivers, tell, temporary } = parts;
    const problem = modelProblem(config.client, config);
    if (problem) throw new UsageError(problem);

    this.id = parts.id;
    this.config = config;
    this.past = past;
    this.context = parts.context;
    this.access = parts.access;
    this.web = parts.web;
    this.drivers = drivers;
    this.tell = tell;
    this.budget = new Budget(config.budget, past && latestData(past, past.kind, "spend"));
    this.archivedDollars = past && this.budget.spend.dollars;

    const signal = AbortSignal.any([parts.signal, this.ending.signal]);
    setMaxListeners(0, signal);
    const [sandboxAdvice] = [...drivers.values()].flatMap(
      (driver) => driver.sandboxAdvice?.() ?? [],
    );
    const deadlines = readDeadlines();
    this.shared = {
      budget: this.budget,
      asking: new Map(),
      deadlines,
      sandboxAdvice,
      temporary,
      signal,
      tell,
    };
  }

  /** The client and model that a seat would get. Throws if there can be no such seat. */
  cast(persona: SeatRole<unknown>["persona"] = {}, tier: Tier = "strong") {
    const client = persona.client ?? this.config.client;
    const driver = readyDriver(this.drivers, client);
    const setup = this.access.admit(client);
    if (persona.byPath && persona.file) this.access.requireReadable(persona.file);

    const { settings } = this.context;
    const usual = chooseModel(settings, client, tier);
    const chosen =
      this.namedModel(client, tier, setup) ??
      personaModel(persona, client, setup) ??
      settings.models[client]?.[tier]?.model ??
      setup.model(tier);
    const model = chosen ?? usual.model;

    const obstacle = setup.obstacle(model);
    if (obstacle) throw new UsageError(`${obstacle.problem} ${obstacle.fix}`);

    return { client, driver, setup, model, effort: usual.effort };
  }

  seat<T>(
    name: string,
    { persona, tier, tools = "none", among = 1, hidden = HIDDEN, ...role }: SeatRole<T>,
  ): Seat<T> {
    const { access, context, config } = this;
    const isUnchosenLight =
      tier === "light" && !context.settings.models[config.client]?.light?.model;
    const fallbackModel = isUnchosenLight ? this.cast().model : undefined;
    const cast = this.cast(persona, tier);
    const web = tools === "none" ? "off" : access.web(cast.client, this.web);
    const reach = { tools, web, hidden, root: access.root, denied: access.denied };

    const seat = new Seat(name, { ...role, ...cast, ...reach, among, fallbackModel }, this.shared);
    this.seats.push(seat);
    return seat;
  }

  /** Archives one step. A closing entry also gets the tokens of the calls that have no entry, such as routing. */
  record(
    fields: Pick<Fields, "agent" | "type" | "summary" | "data">,
    message: string,
    by?: Partial<SeatAnswer<unknown>>,
  ): Entry {
    const tokens = fields.type === "synthesis" ? this.budget.unrecorded : by?.tokens;
    this.budget.unrecorded = addTokens(this.budget.unrecorded, tokens, -1);

    const used = { model: by?.model, effort: by?.effort, tokens };
    const data = { ...fields.data, spend: this.budget.spend };
    const written = logEntry(
      this.context,
      { ...fields, ...used, data, origin: "manual", thread: this.id },
      message,
    );
    for (const failure of written.failures)
      this.tell(`The entry is archived, but not its ${failure}`);

    this.archivedDollars = this.budget.spend.dollars;
    return written.entry;
  }

  /** Puts these seats to work at once. One whose work fails is absent from then on. `when` is added to the reason. */
  async together(names: string[], work: (name: string) => Promise<void>, when = ""): Promise<void> {
    let spent: SeatFailure | undefined;
    const attend = async (name: string): Promise<void> => {
      const failure = await orFailure(work(name).then(() => undefined));
      if (failure?.kind === "budget") spent = failure;
      else if (failure) this.markAbsent(name, failure, when);
    };
    await Promise.all(names.map(attend));

    // Thrown only now, so that the answers that were paid for are kept.
    if (spent) throw spent;
  }

  refuseIfSpent(): void {
    if (this.budget.left > 0) return;
    throw new UsageError(
      `${this.id} has used ${this.budget}. Give a higher --budget to continue it.`,
    );
  }

  /** What every result says about itself. */
  accounting(): { thread: string; cost: number; costEstimated: boolean; archive: string } {
    const { dollars, estimated } = this.budget.spend;
    return {
      thread: this.id,
      cost: dollars,
      costEstimated: estimated,
      archive: this.context.session.log,
    };
  }

  /** Ends every client. Once it resolves, the budget holds what the answers under way had used. */
  async close(): Promise<void> {
    const underWay = [...this.shared.asking.values()];
    this.ending.abort(new Error("The discussion is over."));
    await Promise.allSettled(underWay);
    await Promise.all(this.seats.map((seat) => seat.close()));
  }

  private namedModel(client: Client, tier: Tier, setup: SeatSetup): string | undefined {
    const { model } = this.config;
    if (!model || client !== this.config.client) return undefined;

    const isOtherVendor = setup.isOwnProvider?.(model) === false;
    if (isOtherVendor && this.access.preApproved)
      throw needsApproval(`Showing the project to ${model}`);

    // The light seats hear everything too, so they follow to a vendor that the user names.
    const hasOwnLight = this.context.settings.models[client]?.light?.model;
    return tier === "strong" || (isOtherVendor && !hasOwnLight) ? model : undefined;
  }

  private markAbsent(name: string, { message }: SeatFailure, when: string): void {
    this.absent.set(name, message + when);
    this.record({ agent: name, type: "turn", data: { absent: message } }, `Absent: ${message}.`);
    this.tell(`${name} is absent: ${message}.`);
  }
}

/** A file that was written for one client must not stop a seat on another, and no file chooses a vendor. */
function personaModel(
  { model }: Pick<Persona, "model">,
  client: Client,
  setup: SeatSetup,
): string | undefined {
  if (!model || modelProblem(client, { model })) return undefined;
  return setup.isOwnProvider?.(model) === false ? undefined : model;
}
