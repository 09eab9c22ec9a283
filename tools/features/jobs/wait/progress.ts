import { readEnd } from "../logs/lines.ts";

export type Progress = Record<string, unknown>;

const PHASE_KEYS = ["phase", "stage", "step"];
const MAX_BYTES = 2 ** 20;

/** A job's progress file: one JSON object, or one a line. Undefined while it is absent or half-written. */
export function readProgress(path: string): Progress | undefined {
  const text = readEnd(path, MAX_BYTES)?.trim() ?? "";
  const lastLine = text.slice(text.lastIndexOf("\n") + 1);
  // An indented line is part of a larger object that is still being written.
  return (
    parseObject(text) ?? (/^\{/.test(lastLine) && /\}\r?\n\{[^\n]*$/.test(text) ? parseObject(lastLine) : undefined)
  );
}

/** Such as `phase "train", step 2`. Undefined if the progress names none of them. */
export function phaseOf(progress: Progress | undefined): string | undefined {
  const fields = new Map(Object.entries(progress ?? {}).map(([key, value]) => [key.toLowerCase(), value]));
  const named = PHASE_KEYS.filter((key) => fields.has(key)).map((key) => `${key} ${JSON.stringify(fields.get(key))}`);
  return named.join(", ") || undefined;
}

function parseObject(text: string): Progress | undefined {
  try {
    // Python writes NaN and Infinity bare, which JSON does not allow.
    const json = text.replace(/"(?:[^"\\]|\\.)*"?|(NaN|-?Infinity)/g, (all, bare) => (bare ? `"${bare}"` : all));
    const value: unknown = JSON.parse(json);
    // Too deep a nesting fails here, and not later in the report.
    JSON.stringify(value);
    return typeof value === "object" && value !== null && !Array.isArray(value) ? (value as Progress) : undefined;
  } catch {
    return undefined;
  }
}
