const ENTITIES: Record<string, string> = { "&lt;": "<", "&gt;": ">", "&quot;": '"', "&amp;": "&" };
const DRAWING = /<svg.*?<\/svg>/gs;
const BLOCK_END = /<\/(?:p|pre|li|d[dt]|h\d|t[dh]|summary|div)>/g;

/** A card's words, as a reader sees them. */
export interface CardText {
  name: string;
  summary: string;
  body: string;
}

export const cards = [...document.querySelectorAll<HTMLDetailsElement>(".card")];

const texts = new Map<Element, CardText>();

/** Builds a card's body. Its markup was escaped with the rest of the page, and only waited to be parsed. */
export function unpack(card: Element): void {
  const packed = card.querySelector("noscript");
  if (!packed) return;

  textOf(card);
  packed.outerHTML = packed.textContent ?? "";
  for (const [i, fold] of card.querySelectorAll(".more").entries())
    fold.id = `${card.id}/more-${i}`;
}

/** Reads a card without building it, once, before a search adds anything to it. */
export function textOf(card: Element): CardText {
  const text = texts.get(card) ?? {
    name: card.querySelector(".name")?.textContent ?? "",
    summary: card.firstElementChild?.textContent ?? "",
    body: plainText(card.querySelector("noscript")?.textContent ?? ""),
  };
  texts.set(card, text);
  return text;
}

/** The element that an address names, even inside a card that is not yet built. Task IDs ignore case. */
export function elementAt(address: string): HTMLElement | null {
  const id = address.replace(/(?<=^task-)[^/]*/, (task) => task.toUpperCase());
  const card = document.getElementById(id.replace(/\/[^/]*$/, ""));
  if (card?.matches(".card")) unpack(card);

  return document.getElementById(id) ?? card;
}

/** Opens an element, and each that holds it. */
export function open(element: Element): void {
  for (
    let fold = element.closest("details");
    fold;
    fold = fold.parentElement?.closest("details") ?? null
  ) {
    fold.open = true;
    fold.hidden = false;
    if (fold.matches(".card")) unpack(fold);
  }
}

export function opened(): HTMLDetailsElement[] {
  return [...document.querySelectorAll<HTMLDetailsElement>("details[id][open]")];
}

function plainText(markup: string): string {
  const lines = markup.replace(DRAWING, "").replace(BLOCK_END, "\n");
  return lines.replace(/<[^>]*>/g, "").replace(/&\w+;/g, (entity) => ENTITIES[entity] ?? entity);
}
