import { UsageError } from "../../platform/errors.ts";
import { findBlock, gapAfter, withBlock, withoutBlock } from "./block.ts";
import type { InstallItem, JsonEntry, MarkedBlock, OwnFile } from "./client.ts";
import { digest } from "./content.ts";
import { settleEntries } from "./json-entries.ts";
import type { Trace } from "./manifest.ts";

/** What happens to one file. A text that is undefined stands for no file. */
export interface FilePlan {
  path: string;
  before?: string;
  after?: string;
  executable?: boolean;
  /** What the manifest says of the file afterwards. */
  trace?: Trace;
  /** Set if the user's text stays in place of ours. */
  kept?: { why: "edited" | "theirs" | "block"; theirs: string; ours?: string };
  /** Set if text that we did not write is replaced. */
  backup?: boolean;
}

/** Brings one file to `item`, or with no item takes out what `trace` says was added. It reads and writes nothing. */
export async function planFile(
  path: string,
  before: string | undefined,
  item?: InstallItem,
  trace?: Trace,
): Promise<FilePlan> {
  const kind = item?.kind ?? trace?.kind;
  const known = trace?.kind === kind ? trace : undefined;
  const step = { path, before, after: before };
  if (item?.kind === "file") return { ...step, ...putFile(item, before, known) };
  if (item?.kind === "block") return { ...step, ...putBlock(item, before, known) };
  if (kind === "json") return { ...step, ...(await settleJson(path, before, item?.entries ?? [], known)) };
  if (before === undefined) return step;
  return { ...step, ...(kind === "file" ? takeFile(before, known) : takeBlock(path, before, known)) };
}

function putFile({ path, content, executable, generated }: OwnFile, before?: string, trace?: Trace): Partial<FilePlan> {
  const ours = { executable, trace: { kind: "file", digests: [digest(content)] } satisfies Trace };
  if (before === undefined) return { ...ours, after: content };
  const isBrokenScript = executable && before.includes("\r\n");
  const isSame = before === content || (!isBrokenScript && digest(before) === digest(content));
  // A copy that the user made by hand is right as it is, and is not ours to remove.
  if (isSame) return trace || generated ? ours : {};
  if (isUnedited(before, trace)) return { ...ours, after: content };
  if (!generated) return { trace, kept: { why: trace ? "edited" : "theirs", theirs: before, ours: content } };
  if (trace) return { ...ours, after: content, backup: true };
  throw new UsageError(`${path} is in the way: the kit needs that name, and did not write it. Move it and try again.`);
}

function takeFile(before: string, trace?: Trace): Partial<FilePlan> {
  return isUnedited(before, trace) ? { after: undefined } : { kept: { why: "edited", theirs: before } };
}

function putBlock({ path, content, first }: MarkedBlock, before?: string, trace?: Trace): Partial<FilePlan> {
  const text = before ?? "";
  const found = findBlock(text, path);
  const placed = found ? trace : { created: before === undefined || undefined, gap: first ? "" : gapAfter(text) };
  const ours: Trace = { kind: "block", digests: [digest(content)], created: placed?.created, gap: placed?.gap };
  if (found && digest(found.content) === digest(content)) return { trace: ours };
  if (!found && digest(text) === digest(content)) return {};
  if (!found || isUnedited(found.content, trace)) return { trace: ours, after: withBlock(text, path, content, first) };
  return { trace: trace ?? { kind: "block" }, kept: { why: "block", theirs: found.content, ours: content } };
}

function takeBlock(path: string, before: string, trace?: Trace): Partial<FilePlan> {
  const found = findBlock(before, path);
  if (!found) return {};
  if (!isUnedited(found.content, trace)) return { kept: { why: "block", theirs: found.content } };
  const after = withoutBlock(before, found, trace?.gap);
  return { after: trace?.created && !after ? undefined : after };
}

async function settleJson(path: string, before: string | undefined, wanted: JsonEntry[], trace?: Trace) {
  const { text, entries, empty } = await settleEntries(before ?? "", path, wanted, trace);
  const created = before === undefined || trace?.created;
  if (wanted.length === 0) return { after: created && !text ? undefined : text };
  return { after: text, trace: { kind: "json", created, entries, empty } satisfies Trace };
}

/** Text of ours that has been emptied holds nothing of the user's to lose. */
function isUnedited(text: string, trace?: Trace): boolean {
  return trace !== undefined && (!text.trim() || (trace.digests ?? []).includes(digest(text)));
}
