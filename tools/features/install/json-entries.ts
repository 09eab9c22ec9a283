import { isDeepStrictEqual } from "node:util";
import type { Node } from "jsonc-parser";
import { UsageError } from "../../platform/errors.ts";
import { lineAt, parseJsonc } from "../../platform/jsonc.ts";
import type { JsonEntry } from "./client.ts";
import { lineEnd } from "./content.ts";
import {
  appendTo,
  depthOf,
  inside,
  members,
  nodeAt,
  removeFrom,
  treeOf,
  withInside,
} from "./json-text.ts";
import type { Trace } from "./manifest.ts";

const OUR_HOOK = /four-powers\.cjs\W+(args\W+)?hook\b/;
const MAX_DEPTH = 100;

type Nest = unknown[] | { [key: string]: Nest };

/** Makes a JSON file hold these entries of ours and no others. With none, it undoes what `trace` says was added. */
export async function settleEntries(
  source: string,
  path: string,
  wanted: JsonEntry[],
  trace?: Trace,
): Promise<{ text: string; entries: JsonEntry[]; empty: Record<string, string> }> {
  const mark = source.startsWith("\ufeff") ? "\ufeff" : "";
  let text = source.slice(mark.length);
  await validate(text, path, wanted);
  const added = trace?.entries ?? [];
  const empty = { ...trace?.empty };
  const missing = wanted.filter((entry) => !find(text, entry));
  const stale = added.filter((entry) => !has(wanted, entry));
  text = removeAll(addAll(text, missing, empty, added), stale, empty);
  const nextOld = () => source.includes("four-powers.cjs") && oldHook(text, wanted);

  for (let old = nextOld(); old; old = nextOld())
    text = prune(removeFrom(text, old.node), old.at, empty);

  const entries = wanted.filter(
    (entry) => has(missing, entry) || has(added, entry) || callsUs(entry.value),
  );
  return { text: mark + text, entries, empty };
}

async function validate(text: string, path: string, wanted: JsonEntry[]): Promise<void> {
  if (depthOf(text) > MAX_DEPTH)
    throw new UsageError(
      `${path} is nested over ${MAX_DEPTH} levels deep. Repair it and try again.`,
    );
  if (treeOf(text).errors.length > 0) await parseJsonc(text, path);

  const events = members(nodeAt(text, ["hooks"])).map(([event]) => ["hooks", event]);
  for (const keys of [...wanted.map(({ at }) => at), ...(wanted.length > 0 ? events : [])]) {
    for (let depth = 0; depth <= keys.length; depth++) {
      const node = nodeAt(text, keys.slice(0, depth));
      const [type, shape] =
        depth === keys.length ? ["array", "a list, in [ ]"] : ["object", "an object, in { }"];
      if (!node || node.type === type) continue;
      const name = keys.slice(0, depth).join(".") || "the file";
      throw new UsageError(
        `${path}:${lineAt(text, node.offset)}: ${name} must be ${shape}. Repair it and try again.`,
      );
    }
  }
}

/** Notes in `empty` each list or object that the user had left empty, since only those outlive their last member. */
function addAll(
  source: string,
  missing: JsonEntry[],
  empty: Record<string, string>,
  added: JsonEntry[],
): string {
  const isBlank = missing.length > 0 && !nodeAt(source, []);
  const text = isBlank ? source + blankEnding(source) : source;
  const additions = new Map<Node, Nest>();

  for (const { at, value } of missing) {
    const keys = at.filter((_, index) => nodeAt(text, at.slice(0, index + 1)));
    const parent = nodeAt(text, keys) as Node;
    const wasOurs = added.some((entry) => keys.every((key, index) => entry.at[index] === key));
    if (!isBlank && !wasOurs && parent.children?.length === 0) {
      const blank = inside(text, parent);
      empty[keys.join(".")] = blank.trim() ? "" : blank;
    }
    additions.set(parent, nest(additions.get(parent), at.slice(keys.length), value));
  }
  return lastFirst([...additions.keys()]).reduce(
    (done, node) => appendTo(done, node, additions.get(node) ?? []),
    text,
  );
}

function nest(into: Nest | undefined, [key, ...rest]: string[], value: unknown): Nest {
  if (key === undefined) return [...((into ?? []) as unknown[]), value];
  return { ...into, [key]: nest((into as Record<string, Nest> | undefined)?.[key], rest, value) };
}

function removeAll(text: string, stale: JsonEntry[], empty: Record<string, string>): string {
  const rest = lastFirst(stale.flatMap((entry) => find(text, entry) ?? [])).reduce(
    removeFrom,
    text,
  );
  return stale.reduce((done, { at }) => prune(done, at, empty), rest);
}

/** An edit moves only what follows it, so in this order one parse serves them all. */
function lastFirst(nodes: Node[]): Node[] {
  return [...new Set(nodes)].sort((a, b) => b.offset + b.length - (a.offset + a.length));
}

/** Drops the lists and objects round a removed entry, if they are now empty and we made them. */
function prune(text: string, keys: string[], empty: Record<string, string>): string {
  const node = nodeAt(text, keys);
  if (!node || !["array", "object"].includes(node.type) || inside(text, node).trim()) return text;

  const former = empty[keys.join(".")];
  if (former !== undefined) return withInside(text, node, former);
  if (keys.length > 0) return prune(removeFrom(text, node), keys.slice(0, -1), empty);

  const rest = text.slice(node.offset + node.length).replace(/^\r?\n/, "");
  return text.slice(0, node.offset).replace(/\r?\n$/, "") + rest;
}

function blankEnding(text: string): string {
  return `${text ? lineEnd(text) : ""}{}${lineEnd(text)}`;
}

/** A hook of ours that is not wanted as it stands. Where the user has put their own beside it, only ours goes. */
function oldHook(text: string, wanted: JsonEntry[]): { at: string[]; node: Node } | undefined {
  for (const [event, list] of members(nodeAt(text, ["hooks"]))) {
    const at = ["hooks", event];
    const current = wanted.flatMap((entry) =>
      entry.at.join() === at.join() ? [find(text, entry)?.offset] : [],
    );
    for (const group of list.type === "array" ? (list.children ?? []) : []) {
      const handlers = members(group).findLast(([key]) => key === "hooks")?.[1].children ?? [];
      const ours = handlers.filter((handler) => callsUs(plain(handler)));
      if (ours[0] && !current.includes(group.offset))
        return { at, node: ours.length === handlers.length ? group : ours[0] };
    }
  }
  return undefined;
}

function find(text: string, { at, value }: JsonEntry): Node | undefined {
  const list = nodeAt(text, at);
  return list?.type === "array"
    ? list.children?.find((node) => isDeepStrictEqual(plain(node), value))
    : undefined;
}

function plain(node: Node): unknown {
  if (node.type === "object")
    return Object.fromEntries(members(node).map(([key, value]) => [key, plain(value)]));
  return node.type === "array" ? node.children?.map(plain) : node.value;
}

function has(entries: JsonEntry[], entry: JsonEntry): boolean {
  return entries.some((other) => isDeepStrictEqual(other, entry));
}

function callsUs(value: unknown): boolean {
  return typeof value === "object" && OUR_HOOK.test(JSON.stringify(value));
}
