import { UsageError } from "./errors.ts";

/** Parses JSON as people keep it, with comments and trailing commas. An empty file is an empty object. */
export async function parseJsonc(text: string, file: string): Promise<unknown> {
  const { parse, printParseErrorCode } = await import("jsonc-parser");
  const errors: import("jsonc-parser").ParseError[] = [];
  let value: unknown;

  try {
    value = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  } catch {
    // The parser collects every error but that of its own recursion.
    throw new UsageError(`${file} is nested too deeply. Repair it and try again.`);
  }

  const [first] = errors;
  if (!first) return value ?? {};

  const cause = printParseErrorCode(first.error)
    .replace(/\B[A-Z]/g, " $&")
    .toLowerCase();
  throw new UsageError(
    `${file}:${lineAt(text, first.offset)}: not valid JSON (${cause}). Repair it and try again.`,
  );
}

export function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split("\n").length;
}
