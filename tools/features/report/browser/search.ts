import { unpack } from "./records.ts";

const CONTEXT = 70;
const MAX_HIGHLIGHTS = 2000;

export interface Query {
  words: RegExp[];
  any: RegExp;
}

/** Words and "quoted phrases", as literal text in any case. */
export function queryOf(typed: string): Query | undefined {
  const sources = [...typed.matchAll(/["“]([^"”]+)["”]|(\S+)/g)]
    .map(([, phrase, word]) => (phrase ?? word ?? "").trim())
    .filter(Boolean)
    .map((term) => term.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replace(/\s+/g, "\\s+"));
  if (sources.length === 0) return undefined;
  return { words: sources.map((source) => new RegExp(source, "i")), any: new RegExp(sources.join("|"), "gi") };
}

/** The first match in a record's messages, with the words round it. */
export function snippet(record: Element, { any }: Query): HTMLElement {
  const element = Object.assign(document.createElement("span"), { className: "snippet" });
  unpack(record);
  for (const message of record.querySelectorAll(".step > pre")) {
    const text = message.textContent ?? "";
    const at = text.search(any);
    if (at < 0) continue;
    const from = Math.max(0, at - CONTEXT / 2);
    const to = at + 2 * CONTEXT;
    element.textContent = `${from > 0 ? "…" : ""}${text.slice(from, to)}${to < text.length ? "…" : ""}`;
    break;
  }
  return element;
}

/** Marks the matches that can be seen. It changes no element, so archived text is never parsed again. */
export function highlight(query: Query | undefined): void {
  // A browser without highlights must still search.
  if (!CSS.highlights) return;
  const marks = new Highlight();
  CSS.highlights.set("match", marks);
  if (!query) return;
  const visible = ".record:not([hidden]) > summary, .record[open]:not([hidden]) > .body";
  for (const root of document.querySelectorAll(visible)) {
    const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
    for (let node = walker.nextNode(); node; node = walker.nextNode()) {
      for (const { index, 0: match } of (node as Text).data.matchAll(query.any)) {
        if (marks.size >= MAX_HIGHLIGHTS) return;
        const offsets = { startOffset: index, endOffset: index + match.length };
        marks.add(new StaticRange({ startContainer: node, endContainer: node, ...offsets }));
      }
    }
  }
}
