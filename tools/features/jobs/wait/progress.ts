import { parseJsonc } from "../../../platform/jsonc.ts";
import { readEnd } from "../logs/lines.ts";

export type Progress = Record<string, unknown>;

const PHASE_KEYS = ["phase", "stage", "step"];
const MAX_BYTES = 2 ** 20;
/** A string, a comment, or one of the words that Python writes bare and JSON does not allow. */
const TOKEN = /"(?:[^"\\]|\\.)*"?|(?:\/\/|#).*|\/\*[\s\S]*?(?:\*\/|$)|(NaN|-?Infinity)/g;

/** A job's progress file: one JSON object, or one a line. Undefined while it is absent or half-written. */
export async function readProgress(path: string): Promise<Progress | undefined> {
  const text = readEnd(path, MAX_BYTES)?.trim() ?? "";
  const whole = await parseObject(text);
  if (whole) return whole;

  // An indented line is part of a larger object that is still being written.
  const [previous = "", last = ""] = text
    .split("\n")
    .filter((line) => !/^\s*(?:\/\/|#|$)/.test(line))
    .slice(-2);
  return last.startsWith("{") && /\}\s*(?:(?:\/\/|#).*)?$/s.test(previous)
    ? parseObject(last)
    : undefined;
}

/** Such as `phase "train", step 2`. Undefined if the progress names none of them. */
export function phaseOf(progress: Progress | undefined): string | undefined {
  const fields = new Map(
    Object.entries(progress ?? {}).map(([key, value]) => [key.toLowerCase(), value]),
  );
  const named = PHASE_KEYS.filter((key) => fields.has(key)).map(
    (key) => `${key} ${JSON.stringify(fields.get(key))}`,
  );
  return named.join(", ") || undefined;
}

async function parseObject(text: string): Promise<Progress | undefined> {
  const json = text.replace(TOKEN, (token: string, bare?: string) => {
    if (bare) return `"${bare}"`;
    return token.startsWith("#") ? "" : token;
  });
  if (!json.includes("{")) return undefined;

  try {
    const value = await parseJsonc(json.replace(/\},\s*$/, "}"), "progress");
    // Too deep a nesting fails here, and not later in the report.
    JSON.stringify(value);
    return typeof value === "object" && !Array.isArray(value) ? (value as Progress) : undefined;
  } catch {
    return undefined;
  }
}
