import { cards, open, textOf } from "./cards.ts";
import { bestPattern, holds, type Query } from "./query.ts";

const CONTEXT = { before: 50, after: 150 };
const MAX_HIGHLIGHTS = 2000;

/** The cards that hold every term: the exact ID first, then the phrase, then the scattered words. */
export function find(query: Query): HTMLDetailsElement[] {
  const scored = cards.map((card) => ({ card, score: scoreOf(card, query) }));
  const found = scored.filter(({ score }) => score > 0);
  return found.sort((a, b) => b.score - a.score).map(({ card }) => card);
}

/** The best match with the words round it on its line, unless the closed card shows it already. */
export function addSnippet(card: Element, query: Query): void {
  const pattern = hiddenMatch(card, query);
  if (!pattern) return;

  const { body } = textOf(card);
  const at = body.search(pattern);
  const lineStart = body.lastIndexOf("\n", at) + 1;
  const lineEnd = `${body}\n`.indexOf("\n", at + (body.match(pattern)?.[0].length ?? 0));
  const from = Math.max(lineStart, at - CONTEXT.before);
  const to = Math.min(lineEnd, at + query.typed.length + CONTEXT.after);

  const textContent = `${from > lineStart ? "…" : ""}${body.slice(from, to)}${to < lineEnd ? "…" : ""}`;
  card
    .querySelector(".head")
    ?.after(Object.assign(document.createElement("span"), { className: "snippet", textContent }));
}

/** Opens what hides the best match in an open card, and brings it into view. */
export function landOnMatch(card: Element, query: Query): void {
  const match = firstMatch(card, query);
  if (!match?.startContainer.parentElement) return;

  open(match.startContainer.parentElement);
  const { top, bottom } = match.getBoundingClientRect();
  const bar = document.querySelector("nav")?.getBoundingClientRect().bottom ?? 0;
  if (top < bar || bottom > innerHeight) scrollBy(0, top - innerHeight / 2);
}

/** Marks the matches that can be seen. It changes no element, so archived text is never parsed again. */
export function highlight(query: Query | undefined): void {
  // A browser without highlights must still search.
  if (!CSS.highlights) return;

  const marks = new Highlight();
  CSS.highlights.set("match", marks);
  if (!query) return;

  for (const card of document.querySelectorAll("#results .card")) {
    const text = card.textContent ?? "";
    const patterns = holds(text, query.phrase) ? [query.phrase] : query.terms;
    for (const pattern of patterns) {
      for (const match of matchesIn(card, pattern)) {
        if (marks.size >= MAX_HIGHLIGHTS) return;
        marks.add(match);
      }
    }
  }
}

/** An open card hides the parts of its summary that its body repeats. */
function firstMatch(card: Element, query: Query): Range | undefined {
  const { summary, body } = textOf(card);
  const pattern = bestPattern(query, `${summary}\n${body}`);

  for (const match of pattern ? matchesIn(card, pattern) : [])
    if (!match.startContainer.parentElement?.closest(".snippet, .compared")) return match;
  return undefined;
}

function scoreOf(card: Element, { bare, terms, phrase, wholePhrase }: Query): number {
  const { name, summary, body } = textOf(card);
  if (!terms.every((term) => holds(summary, term) || holds(body, term))) return 0;
  if (name.toUpperCase() === bare.toUpperCase()) return 6;

  if (holds(summary, wholePhrase)) return 5;
  if (holds(body, wholePhrase)) return 4;
  if (holds(summary, phrase)) return 3;
  return holds(body, phrase) ? 2 : 1;
}

/** The pattern of the best match, if only the card's body has it. */
function hiddenMatch(card: Element, query: Query): RegExp | undefined {
  const { summary, body } = textOf(card);
  const pattern = bestPattern(query, `${summary}\n${body}`);
  return pattern && !holds(summary, pattern) && holds(body, pattern) ? pattern : undefined;
}

/** A match may run across several text nodes, as it does across a code span. */
function* matchesIn(root: Element, pattern: RegExp): Generator<Range> {
  const nodes: { node: Node; start: number }[] = [];
  let text = "";

  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  for (let node = walker.nextNode(); node; node = walker.nextNode()) {
    if (node.parentElement?.closest("noscript, svg")) continue;

    // A line break keeps the last word of a block apart from the first of the next.
    const isInline =
      node.previousSibling || node.parentElement?.matches("code, strong, em, .cited");
    if (!isInline) text += "\n";
    nodes.push({ node, start: text.length });
    text += node.textContent;
  }

  function boundary(index: number): [Node, number] {
    const { node, start } = nodes.findLast((one) => one.start <= index) ?? {
      node: root,
      start: index,
    };
    return [node, index - start];
  }

  for (const { index, 0: match } of text.matchAll(pattern)) {
    const range = new Range();
    range.setStart(...boundary(index));
    range.setEnd(...boundary(index + match.length));
    yield range;
  }
}
