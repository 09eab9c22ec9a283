import { fstatSync, writeSync } from "node:fs";
import { errorCode, explain, UsageError } from "../platform/errors.ts";
import { printable } from "../platform/text.ts";

let stream: NodeJS.WriteStream | undefined;

/** A result, on stdout. */
export function print(text: string): void {
  write(`${printable(text)}\n`);
}

export function printJson(value: unknown): void {
  const json = JSON.stringify(value, null, isTerminal() ? 2 : undefined);
  write(`${json.replace(/[\x7f-\x9f]/g, (c) => `\\u00${c.charCodeAt(0).toString(16)}`)}\n`);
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

/** Setting up Node's stdout stream adds a fifth to its start-up, so a pipe or a file is written to directly. */
export function write(text: string): void {
  let rest = Buffer.from(text);
  try {
    while (!stream && !isTerminal() && rest.length > 0) rest = rest.subarray(writeSync(1, rest));
  } catch {
    // The stream waits for a pipe that is full, and reports any other error.
  }
  if (rest.length === 0) return;
  // A reader such as `head` may close the pipe early. That is no failure of the command.
  stream ??= process.stdout.on("error", (error) => errorCode(error) === "EPIPE" || fail(error));
  stream.write(rest);
}

function isTerminal(): boolean {
  return fstatSync(1).isCharacterDevice();
}
