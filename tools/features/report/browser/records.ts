const ENTITIES: Record<string, string> = { "&lt;": "<", "&gt;": ">", "&quot;": '"', "&amp;": "&" };

const texts = new Map<Element, string>();

/** Builds a record's body. Its markup was escaped with the rest of the page, and only waited to be parsed. */
export function unpack(record: Element): void {
  const packed = record.querySelector("noscript");
  if (packed) packed.outerHTML = packed.textContent ?? "";
}

/** A record's whole text, without building it, and as it was before any snippet was put in it. */
export function textOf(record: Element): string {
  const text = texts.get(record) ?? readText(record);
  texts.set(record, text);
  return text;
}

function readText(record: Element): string {
  const markup = record.querySelector("noscript")?.textContent;
  if (!markup) return record.textContent ?? "";
  const body = markup.replace(/<[^>]*>/g, "").replace(/&\w+;/g, (entity) => ENTITIES[entity] ?? entity);
  return `${record.firstElementChild?.textContent}${body}`;
}
