import { addTokens, NO_TOKENS, type Tokens } from "../../../core/protocol/entry.ts";
import type { SeatUsage } from "../../../core/protocol/seat.ts";
import { SeatFailure } from "./failure.ts";

/** Dollars for a million tokens of a strong model. They stand in where a client names no price, so the budget holds. */
const NOMINAL: Tokens = { input: 5, output: 25, cacheRead: 0.5, cacheWrite: 6.25 };

export interface Spend {
  dollars: number;
  /** Some of it was worked out from tokens. */
  estimated: boolean;
}

/** The money of one debate or panel, over all its seats and all its runs. */
export class Budget {
  /** Tokens that no archived entry accounts for yet. */
  unrecorded = NO_TOKENS;
  private recent: number[] = [];
  readonly limit: number;
  spend: Spend;

  constructor(limit: number, spend: Spend = { dollars: 0, estimated: false }) {
    this.limit = limit;
    this.spend = spend;
  }

  get left(): number {
    return this.limit - this.spend.dollars;
  }

  /** A conversation's first answer pays for its reading, so later ones are expected to cost half as much. */
  pay(reply: SeatUsage, first: boolean): void {
    const price = this.charge(reply);
    this.recent = [...this.recent.slice(-2), first ? price / 2 : price];
  }

  /** Counts what was used, and gives its price. Alone, it is for requests that led to no reply. */
  charge({ cost, tokens = NO_TOKENS }: SeatUsage): number {
    const price = cost ?? nominalCost(tokens);
    const dollars = Number((this.spend.dollars + price).toFixed(6));
    const estimated = this.spend.estimated || (cost === undefined && price > 0);

    this.spend = { dollars, estimated };
    this.unrecorded = addTokens(this.unrecorded, tokens);
    return price;
  }

  /** Refuses unless this many more answers fit, going by the dearest recent one. */
  require(answers: number): void {
    if (this.left > 0 && this.left >= answers * Math.max(0, ...this.recent)) return;
    throw new SeatFailure(
      "budget",
      `the budget of ${money(this.limit)} would not cover the next step`,
    );
  }

  toString(): string {
    return `${this.spend.estimated ? "about " : ""}${money(this.spend.dollars)} of ${money(this.limit)}`;
  }
}

export function nominalCost(tokens: Tokens): number {
  const kinds = Object.keys(NOMINAL) as (keyof Tokens)[];
  return kinds.reduce((sum, kind) => sum + (tokens[kind] * NOMINAL[kind]) / 1e6, 0);
}

export function money(dollars: number): string {
  return `$${dollars.toFixed(dollars > 0 && dollars < 0.1 ? 3 : 2)}`;
}
