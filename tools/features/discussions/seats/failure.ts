import type { SeatReply } from "../../../core/protocol/seat.ts";
import { oneLine } from "../../../platform/text.ts";

export type FailureKind =
  /** The client is logged out. No seat on it can work, so this ends the command. */
  | "login"
  | "budget"
  /** The request itself is at fault, as with an unknown model, so it would fail again. */
  | "refused"
  | "overdue"
  | "busy"
  | "silent"
  | "broken"
  /** The model replied, but with nothing that fits the schema. */
  | "unusable";

/** Why a seat gave no answer. */
export class SeatFailure extends Error {
  constructor(
    readonly kind: FailureKind,
    message: string,
  ) {
    super(oneLine(message, 400).replace(/\.$/, ""));
  }
}

/** The wait before the second try, for the failures that may pass. The third waits four times as long. */
export const BACK_OFF_MS: Partial<Record<FailureKind, number>> = { busy: 2000, silent: 250, broken: 250, unusable: 0 };

/** The status decides. The words count only where a client gives none. */
export function classify({ message, status }: NonNullable<SeatReply["error"]>): SeatFailure {
  return new SeatFailure(status ? byStatus(status) : byWords(message), message);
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
  return status === 408 || status === 429 || status >= 500 ? "busy" : "refused";
}

function byWords(message: string): FailureKind {
  if (/not logged in|\/login\b|unauthorized|(invalid|missing|incorrect) api key/i.test(message)) return "login";
  if (/maximum budget/i.test(message)) return "budget";
  if (/structured output/i.test(message)) return "unusable";
  return /rate.?limit|overloaded|too many requests/i.test(message) ? "busy" : "broken";
}
