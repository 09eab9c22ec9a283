import matter from "gray-matter";
import { UsageError } from "./errors.ts";

export interface FrontMatter {
  data: Record<string, unknown>;
  /** The text under the front matter, trimmed, with LF line ends. */
  body: string;
}

/** Reads an agent, skill or persona file as leniently as the clients do. Without front matter, `data` is empty. */
export function parseFrontMatter(source: string, file: string): FrontMatter {
  const text = source.replaceAll("\r\n", "\n").trim();
  const refuse = (cause: string): never => {
    throw new UsageError(
      `${file}: the front matter ${cause}. Write one "key: value" a line between two "---" lines.`,
    );
  };
  if (!/^---(?!-)/.test(text)) return { data: {}, body: text };
  // gray-matter would run a "---js" block as code, so it is only ever given a header that is marked as YAML here.
  if (!/^--- *(ya?ml)?[ \t]*(\n|$)/i.test(text)) refuse("is not YAML");
  const [opening = "", header = ""] =
    /^.*\n((?:.*\n)*?)---[ \t]*(?:\n|$)/.exec(text) ?? refuse("is never closed");
  const data = yaml(header) ?? fieldByField(header);
  if (header.trim() && Object.keys(data).length === 0) refuse("has no fields");
  return { data, body: text.slice(opening.length).trim() };
}

/** A file with these fields. Those that are undefined are left out. */
export function withFrontMatter(data: Record<string, unknown>, body: string): string {
  const fields = Object.fromEntries(
    Object.entries(data).filter(([, value]) => value !== undefined),
  );
  return matter.stringify({ content: `\n${body.trim()}\n` }, fields, { lineWidth: -1 } as object);
}

/** A field that may be a YAML list or words between commas, such as `tools`. */
export function listField(value: unknown): string[] {
  const items = Array.isArray(value) ? value : String(value ?? "").split(",");
  return items.map((item) => String(item).trim()).filter(Boolean);
}

function yaml(header: string): Record<string, unknown> | undefined {
  try {
    // Any options turn off gray-matter's cache, which remembers a failed parse as empty data.
    const { data } = matter(`---\n${header}\n---\n`, {});
    return typeof data === "object" && !Array.isArray(data) ? (data ?? undefined) : undefined;
  } catch {
    return undefined;
  }
}

/** Clients accept what YAML does not, above all ": " in a description. Such a field is taken as plain text. */
function fieldByField(header: string): Record<string, unknown> {
  const fields = header.split(/^(?=[\w-]+:(?:\s|$))/m).flatMap((field) => {
    const [, key, value = ""] = /^([\w-]+):(.*)$/s.exec(field) ?? [];
    return key ? [[key, yaml(field)?.[key] ?? value.trim()] as const] : [];
  });
  return Object.fromEntries(fields.reverse());
}
