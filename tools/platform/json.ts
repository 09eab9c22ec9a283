import { readText } from "./files.ts";

/** The value in a JSON file. Undefined if the file is missing, unreadable or not valid. */
export function readJson<T>(path: string): T | undefined {
  try {
    return JSON.parse(readText(path) ?? "");
  } catch {
    return undefined;
  }
}
