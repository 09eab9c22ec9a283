import { explain, UsageError } from "../platform/errors.ts";
import { printable } from "../platform/text.ts";

/** A result, on stdout. */
export function print(text: string): void {
  process.stdout.write(`${printable(text)}\n`);
}

export function printJson(value: unknown): void {
  const json = JSON.stringify(value, null, process.stdout.isTTY ? 2 : undefined);
  process.stdout.write(`${json.replace(/[\x7f-\x9f]/g, (c) => `\\u00${c.charCodeAt(0).toString(16)}`)}\n`);
}

/** Progress, warnings and errors, on stderr. */
export function warn(text: string): void {
  process.stderr.write(`${printable(text)}\n`);
}

/** The one place where an error becomes a message and an exit code. */
export function fail(error: unknown): void {
  warn(process.env.FOUR_POWERS_DEBUG && error instanceof Error ? `${error.stack}` : explain(error));
  process.exitCode = error instanceof UsageError ? 2 : 1;
}
