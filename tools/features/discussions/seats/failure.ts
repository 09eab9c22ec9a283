import type { ProviderError } from "../../../core/protocol/seat.ts";
import { oneLine } from "../../../platform/text.ts";

export type FailureKind =
  /** The client is logged out. No seat on it can work, so this ends the command. */
  | "login"
  /** The account has used up its allowance. That ends the command too. */
  | "limit"
  | "budget"
  /** The provider does not serve this model. */
  | "model"
  /** The request itself is at fault, so it would fail again. */
  | "refused"
  | "overdue"
  | "busy"
  | "silent"
  | "broken"
  /** The model replied, but with nothing that fits the schema. */
  | "unusable";

/** Why a seat gave no answer. */
export class SeatFailure extends Error {
  readonly kind: FailureKind;

  constructor(kind: FailureKind, message: string) {
    super(oneLine(message, 400).replace(/\.$/, ""));
    this.kind = kind;
  }
}

/** No seat on a client can work until the user does something, so the whole command ends. */
export class ClientUnavailable extends Error {
  readonly kind: FailureKind;

  constructor(kind: FailureKind, message: string) {
    super(message);
    this.kind = kind;
  }
}

const LOGIN =
  /not logged in|(refresh|access|oauth) token.{0,40}(expired|revoked|already used|could not be refreshed)|token refresh failed|(sign|log) in again/i;
const LIMIT =
  /usage.?limit|(hit|reached) your .{0,30}limit|spend(ing)? (limit|cap)|credit balance|out of credits|insufficient.(quota|credits|balance)|exceeded your current quota|quota exceeded|budget has been exceeded/i;
/** Some providers call a limit on requests a minute a quota. That one passes by itself. */
const SHORT_LIMIT = /per.min|not your usage limit/i;
const UNKNOWN_MODEL =
  /selected model|(invalid|unknown|unsupported) model|model.{0,80}(not.found|not exist|not supported|not allowed|not available|is invalid)/i;
const OVERLOAD = /rate.?limit|overloaded|too many requests|high demand|at capacity/i;

/** Words decide first where one status has several causes: a 429 may pass in seconds, or last until next week. */
export function classify({ message, status }: ProviderError): SeatFailure {
  if (LOGIN.test(message)) return new SeatFailure("login", message);
  if (LIMIT.test(message) && !SHORT_LIMIT.test(message)) return new SeatFailure("limit", message);

  const kind = status ? byStatus(status) : byWords(message);
  const isUnknownModel = (kind === "refused" || kind === "broken") && UNKNOWN_MODEL.test(message);
  return new SeatFailure(isUnknownModel ? "model" : kind, message);
}

/** The answer, or the failure of one seat. Any other error concerns the whole command, and goes on up. */
export async function orFailure<T>(asking: Promise<T>): Promise<T | SeatFailure> {
  try {
    return await asking;
  } catch (error) {
    if (error instanceof SeatFailure) return error;
    throw error;
  }
}

function byStatus(status: number): FailureKind {
  if (status === 401) return "login";
  if (status === 402) return "limit";
  return status === 408 || status === 429 || status >= 500 ? "busy" : "refused";
}

function byWords(message: string): FailureKind {
  if (/\/login\b|unauthorized|(invalid|missing|incorrect) api key/i.test(message)) return "login";
  if (/maximum budget/i.test(message)) return "budget";
  if (/structured output/i.test(message)) return "unusable";
  return OVERLOAD.test(message) ? "busy" : "broken";
}
