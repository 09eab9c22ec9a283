import { constants } from "node:os";
import type { JobEnd } from "../../core/protocol/run.ts";
import { oneLine } from "../../platform/text.ts";

/** How a job ended. */
export interface Ending extends JobEnd {
  /** Where and when a scheduler ran it, and the logs that it named. */
  hosts?: string[];
  began?: string;
  logs?: string[];
  /** Better news may still come, so this end is reported and never archived. */
  provisional?: boolean;
}

export function exited(status: number): Ending {
  const signal = signalName(status - 128);
  return {
    ok: status === 0,
    status,
    text: `exit status ${status}${signal ? ` (as after ${signal})` : ""}`,
  };
}

export function signalled(signal: string): Ending {
  return { ok: false, status: null, signal, text: `signal ${signal}` };
}

export function unknownEnd(cause: string): Ending {
  return { ok: false, status: null, text: `status unknown (${cause})` };
}

export function signalName(number: number): string | undefined {
  return Object.entries(constants.signals).find(([, value]) => value === number)?.[0];
}

/** What an exit file says: `7`, `exit=7` or `{"exit_code": 7}`. An empty one is still being written. */
export function parseExitFile(content: string): Ending | undefined {
  const text = oneLine(content);
  if (!text) return undefined;
  const label =
    /(?:(?:exit(?:ed)?|return)[ _-]?(?:with )?(?:code|status)?|status|code|rc)"? ?[:=]? ?/.source;
  const status = new RegExp(`^(?:\\{ ?")?(?:${label})?(-?\\d{1,10})(?: ?\\})?$`, "i").exec(
    text,
  )?.[1];
  return status
    ? exited(Number(status))
    : unknownEnd(`the exit file holds "${oneLine(text, 60)}", not one number`);
}
