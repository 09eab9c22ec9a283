import type { ProviderRetry } from "../../../core/protocol/seat.ts";
import { ClientUnavailable, classify, type FailureKind, SeatFailure } from "./failure.ts";
import type { SeatContext, SeatPlan } from "./seat.ts";

export const TRIES = 3;

/** The wait before the second try, for the failures that may pass. The third waits four times as long. */
const BACK_OFF_MS: Partial<Record<FailureKind, number>> = { silent: 250, broken: 250, unusable: 0 };
const FIRST_OVERLOAD_WAIT_MS = 2000;
const LAST_OVERLOAD_WAIT_MS = 20_000;
/** A client's own pauses stay below this, however short the deadline is set. */
const LONGEST_BACK_OFF_MS = 120_000;

/** The failures of one answer, and whether each is worth another try. */
export class Retries {
  /** The last thing that the provider said against this answer. */
  complaint?: string;
  tries = 0;
  private overloads = 0;
  private readonly name: string;
  private readonly plan: Pick<SeatPlan<unknown>, "client" | "driver">;
  private readonly shared: Pick<SeatContext, "deadlines" | "sandboxAdvice" | "tell">;

  constructor(
    name: string,
    plan: Pick<SeatPlan<unknown>, "client" | "driver">,
    shared: Pick<SeatContext, "deadlines" | "sandboxAdvice" | "tell">,
  ) {
    this.name = name;
    this.plan = plan;
    this.shared = shared;
  }

  /** A client that retries by itself keeps what its seat has read, so it is left to, unless that cannot help. */
  onClientRetry(retry: ProviderRetry): SeatFailure | undefined {
    const failure = classify(retry);
    const { attempt, waitMs = 0 } = retry;
    const isLongWait = waitMs > Math.max(this.shared.deadlines.total, LONGEST_BACK_OFF_MS);

    const isLimit = isLongWait || failure.kind === "limit";

    if (isLimit && waitMs > 0)
      return new SeatFailure("limit", `${failure.message}; it resets at ${clockTime(waitMs)}`);
    if (isLimit || this.isSandboxed(failure)) return failure;
    // The client's first retry may renew the login.
    if (failure.kind === "login") return attempt > 1 ? failure : undefined;

    this.tellWaiting(failure, waitMs);
    return undefined;
  }

  /** Throws if this failure would meet every seat of the client. */
  refuseIfHopeless(failure: SeatFailure): void {
    const { client, driver } = this.plan;
    const { kind, message } = failure;

    if (kind === "login")
      throw new ClientUnavailable(kind, `${client} is not logged in (${message}). ${driver.login}`);
    if (kind === "limit")
      throw new ClientUnavailable(
        kind,
        `${client} has reached a usage limit (${message}). Wait until it resets, or raise it.`,
      );
    if (this.isSandboxed(failure))
      throw new ClientUnavailable(
        kind,
        `${client} failed inside a sandbox (${message}). ${this.shared.sandboxAdvice}`,
      );
  }

  /** The milliseconds until the next try, or undefined if there is none. Only the deadline ends an overload. */
  nextWait(failure: SeatFailure): number | undefined {
    // The jitter keeps seats that failed together from coming back together.
    const jitter = 0.75 + Math.random() / 2;

    if (failure.kind === "busy") {
      const wait =
        Math.min(FIRST_OVERLOAD_WAIT_MS * 2 ** this.overloads++, LAST_OVERLOAD_WAIT_MS) * jitter;
      this.tellWaiting(failure, wait);
      return wait;
    }

    const wait = BACK_OFF_MS[failure.kind];
    if (wait === undefined || ++this.tries >= TRIES) return undefined;

    this.shared.tell(`${this.name}: ${failure.message}. Try ${this.tries + 1} of ${TRIES}.`);
    return wait * 4 ** (this.tries - 1) * jitter;
  }

  private isSandboxed({ kind, message }: SeatFailure): boolean {
    const isBlocked = kind === "broken" || (kind === "refused" && /\b403\b/.test(message));
    return isBlocked && this.shared.sandboxAdvice !== undefined;
  }

  private tellWaiting({ message }: SeatFailure, waitMs: number): void {
    this.complaint = message;
    const when = waitMs > 0 ? ` in ${Math.ceil(waitMs / 1000)} s` : "";
    this.shared.tell(`${this.name}: ${message}. Retrying${when}.`);
  }
}

/** The local time after this wait, with its date and zone, and the wait itself. */
function clockTime(waitMs: number): string {
  const format = {
    month: "short",
    day: "numeric",
    hour: "2-digit",
    minute: "2-digit",
    timeZoneName: "short",
  } as const;
  const time = new Date(Date.now() + waitMs).toLocaleString("en-GB", format);
  const minutes = Math.round(waitMs / 60_000);

  return `${time}, in ${minutes < 120 ? `${minutes} minutes` : `${Math.round(minutes / 60)} hours`}`;
}
