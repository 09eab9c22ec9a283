import { UsageError } from "../../platform/errors.ts";
import { findBlock, gapAfter, withBlock, withoutBlock } from "./block.ts";
import type { InstallItem, JsonEntry, MarkedBlock, OwnFile } from "./client.ts";
import { digest } from "./content.ts";
import { settleEntries } from "./json-entries.ts";
import { isCopyOf } from "./likeness.ts";
import type { Trace } from "./manifest.ts";
import { mergeTexts } from "./text-merge.ts";

/** What happens to one file. A text that is undefined stands for no file. */
export interface FilePlan {
  path: string;
  before?: string;
  after?: string;
  executable?: boolean;
  /** What the manifest says of the file afterwards. */
  trace?: Trace;
  /** Set if the user's text stays in place of ours. */
  kept?: KeptText;
  /** Set if the kit's changes since this text are merged into the user's. */
  mergedFrom?: string;
  /** Set if text that we did not write is replaced. */
  backup?: boolean;
}

export interface KeptText {
  /** `theirs`: the kit never wrote it. `conflict`: the user and the kit changed the same lines of `base`. */
  why: "theirs" | "edited" | "conflict";
  isBlock: boolean;
  theirs: string;
  ours?: string;
  base?: string;
}

type Change = Partial<FilePlan>;

/**
 * Brings one file to `item`, or with no item takes out what `trace` says was added. `base` is the text that the kit
 * last wrote there. It touches none of the project's files.
 */
export async function planFile(
  path: string,
  before: string | undefined,
  item?: InstallItem,
  trace?: Trace,
  base?: string,
): Promise<FilePlan> {
  const kind = item?.kind ?? trace?.kind;
  const known = trace?.kind === kind ? trace : undefined;
  const unchanged = { path, before, after: before };

  if (item?.kind === "file") return { ...unchanged, ...(await putFile(item, before, known, base)) };
  if (item?.kind === "block")
    return { ...unchanged, ...(await putBlock(item, before, known, base)) };
  if (kind === "json")
    return { ...unchanged, ...(await settleJson(path, before, item?.entries ?? [], known)) };
  if (before === undefined) return unchanged;
  return {
    ...unchanged,
    ...(kind === "file" ? takeFile(before, known) : takeBlock(path, before, known)),
  };
}

async function putFile(
  item: OwnFile,
  before?: string,
  trace?: Trace,
  base?: string,
): Promise<Change> {
  const { path, content, executable, generated } = item;
  const written: Trace = { kind: "file", digests: [digest(content)] };
  if (before === undefined) return { executable, trace: written, after: content };

  if (!trace && !generated) return adoptFile(item, before, base ?? content);
  const ours = { executable, trace: { ...written, copied: trace?.copied } };

  const isBrokenScript = executable && before.includes("\r\n");
  const isSame = before === content || (!isBrokenScript && digest(before) === digest(content));
  if (isSame) return ours;
  if (isUnedited(before, trace)) return { ...ours, after: content };

  if (!trace)
    throw new UsageError(
      `${path} is in the way: the kit needs that name, and did not write it. Move it and try again.`,
    );

  return generated
    ? { ...ours, after: content, backup: true }
    : mergeEdits(before, content, trace, base);
}

/** A file that `init` did not write. If it was copied from the kit's text, it is from now on an edit of that text. */
async function adoptFile(item: OwnFile, before: string, base: string): Promise<Change> {
  const isCopy = [base, item.content].some(
    (text) => digest(before) === digest(text) || isCopyOf(before, text),
  );
  if (!isCopy)
    return { kept: { why: "theirs", isBlock: false, theirs: before, ours: item.content } };

  return putFile(item, before, { kind: "file", digests: [digest(base)], copied: true }, base);
}

async function putBlock(
  item: MarkedBlock,
  before?: string,
  trace?: Trace,
  base?: string,
): Promise<Change> {
  const { path, content, first } = item;
  const text = before ?? "";
  const found = findBlock(text, path);

  const placed = found
    ? trace
    : { created: before === undefined || undefined, gap: first ? "" : gapAfter(text) };
  const ours: Trace = {
    kind: "block",
    digests: [digest(content)],
    created: placed?.created,
    gap: placed?.gap,
  };
  if (found && digest(found.content) === digest(content)) return { trace: ours };
  // The whole file is a copy that was made by hand, so a block would say everything twice.
  if (!found && digest(text) === digest(content)) return {};
  if (!found && base && digest(text) === digest(base)) return { after: content };
  if (!found || isUnedited(found.content, trace))
    return { trace: ours, after: withBlock(text, path, content, first) };

  const { after, ...change } = await mergeEdits(
    found.content,
    content,
    trace ?? { kind: "block" },
    base,
  );
  return after === undefined ? change : { ...change, after: withBlock(text, path, after, first) };
}

/** Brings the kit's changes into a text that the user has edited. On a conflict the user's text stays whole. */
async function mergeEdits(
  theirs: string,
  ours: string,
  trace: Trace,
  written?: string,
): Promise<Change> {
  const base = trace.base ?? written;
  const kept: KeptText = { why: "edited", isBlock: trace.kind === "block", theirs, ours };
  if (base === undefined) return { trace, kept };

  const upToDate: Trace = {
    ...trace,
    digests: [digest(ours)],
    base: undefined,
    conflict: undefined,
  };
  if (digest(base) === digest(ours)) return { trace: upToDate, kept };

  const { text, hasConflict } = await mergeTexts(base, theirs, ours);
  const lacksNothing = digest(text) === digest(theirs);
  if (!hasConflict)
    return lacksNothing
      ? { trace: upToDate, kept }
      : { trace: upToDate, after: text, mergedFrom: base };

  // The user has seen this conflict, and has since brought in every change but those to their own lines.
  const isSettled =
    lacksNothing && trace.conflict !== undefined && trace.conflict !== digest(theirs);
  if (isSettled) return { trace: upToDate, kept };

  return {
    trace: { ...trace, base, conflict: digest(theirs) },
    kept: { ...kept, why: "conflict", base },
  };
}

function takeFile(before: string, trace?: Trace): Change {
  if (trace?.copied) return {};
  return isUnedited(before, trace)
    ? { after: undefined }
    : { kept: { why: "edited", isBlock: false, theirs: before } };
}

function takeBlock(path: string, before: string, trace?: Trace): Change {
  const found = findBlock(before, path);
  if (!found) return {};
  if (!isUnedited(found.content, trace))
    return { kept: { why: "edited", isBlock: true, theirs: found.content } };

  const after = withoutBlock(before, found, trace?.gap);
  return { after: trace?.created && !after ? undefined : after };
}

async function settleJson(
  path: string,
  before: string | undefined,
  wanted: JsonEntry[],
  trace?: Trace,
): Promise<Change> {
  const { text, entries, empty } = await settleEntries(before ?? "", path, wanted, trace);
  const created = before === undefined || trace?.created;

  if (wanted.length === 0) return { after: created && !text ? undefined : text };
  return { after: text, trace: { kind: "json", created, entries, empty } };
}

/** Text of ours that has been emptied holds nothing of the user's to lose. */
function isUnedited(text: string, trace?: Trace): boolean {
  return trace !== undefined && (!text.trim() || (trace.digests ?? []).includes(digest(text)));
}
