import { createScanner, type Node, type ParseError, parseTree } from "jsonc-parser";
import { lineEnd } from "./content.ts";

// The library's own edits reformat their neighbours and drop comments. These only insert, and each undoes the other.

/** One text is searched many times between two edits. */
let parsed: { text: string; root?: Node; errors: ParseError[] } | undefined;

export function treeOf(text: string): { root?: Node; errors: ParseError[] } {
  const errors: ParseError[] = [];
  if (parsed?.text !== text)
    parsed = { text, root: parseTree(text, errors, { allowTrailingComma: true }), errors };
  return parsed;
}

/** The value at these keys. Of two equal keys the last counts, as it does for the clients. */
export function nodeAt(text: string, keys: string[]): Node | undefined {
  return keys.reduce(
    (node, key) => members(node).findLast(([name]) => name === key)?.[1],
    treeOf(text).root,
  );
}

export function depthOf(text: string): number {
  const scanner = createScanner(text, true);
  let [depth, deepest] = [0, 0];
  while (scanner.getPosition() < text.length) {
    scanner.scan();
    const token = text[scanner.getTokenOffset()];
    if (token === "[" || token === "{") deepest = Math.max(deepest, ++depth);
    else if (token === "]" || token === "}") depth--;
  }
  return deepest;
}

export function members(node: Node | undefined): [string, Node][] {
  const properties = node?.type === "object" ? (node.children ?? []) : [];
  return properties.flatMap(({ children: [key, value] = [] }) =>
    value ? [[key?.value, value]] : [],
  );
}

/** All that stands between the brackets of a list or an object. */
export function inside(text: string, { offset, length }: Node): string {
  return text.slice(offset + 1, offset + length - 1);
}

export function withInside(text: string, { offset, length }: Node, content: string): string {
  return text.slice(0, offset + 1) + content + text.slice(offset + length - 1);
}

/** Adds the members of a list or an object at the end of another. It follows the file's indents, line ends and commas. */
export function appendTo(text: string, parent: Node, more: object): string {
  const unit = /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";
  const outer =
    lineEnd(text) +
    (/^[ \t]*/.exec(text.slice(text.lastIndexOf("\n", parent.offset) + 1))?.[0] ?? "");
  const member = JSON.stringify(more, null, unit).slice(1, -2).replaceAll("\n", outer);
  if (parent.length === 2) return withInside(text, parent, member + outer);

  const at = text.slice(0, parent.offset + parent.length - 1).trimEnd().length;
  const last = parent.children?.at(-1);
  if (!last) return text.slice(0, at) + member + text.slice(at);
  if (commaAfter(text, last) !== undefined)
    return `${text.slice(0, at)}${member},${text.slice(at)}`;

  const end = last.offset + last.length;
  return `${text.slice(0, end)},${text.slice(end, at)}${member}${text.slice(at)}`;
}

/** Takes a value out of its list, or out of its object with its key. Comments round it stay. */
export function removeFrom(text: string, value: Node): string {
  const member = value.parent?.type === "property" ? value.parent : value;
  const siblings = member.parent?.children ?? [];
  const previous = siblings[siblings.indexOf(member) - 1];
  const own = commaAfter(text, member);
  const comma = own ?? (previous && commaAfter(text, previous));
  const cut = (part: string, at: number | undefined): string =>
    at === undefined ? part : part.slice(0, at) + part.slice(at + 1);
  const end = member.offset + member.length;
  const above = cut(text.slice(0, member.offset), own === undefined ? comma : undefined);
  const below = cut(text.slice(end), own === undefined ? undefined : own - end);
  // If the line goes on, the line end above must stay: it may be what closes a comment.
  const trimmed = above.trimEnd();
  const closesComment =
    trimmed.slice(trimmed.lastIndexOf("\n") + 1).includes("//") && !/^[ \t]*\r?\n/.test(below);

  return (closesComment && endsInComment(trimmed) ? above : trimmed) + below;
}

function commaAfter(text: string, { offset, length }: Node): number | undefined {
  const scanner = createScanner(text, true);
  scanner.setPosition(offset + length);
  scanner.scan();

  return text[scanner.getTokenOffset()] === "," ? scanner.getTokenOffset() : undefined;
}

function endsInComment(text: string): boolean {
  const scanner = createScanner(text);
  while (scanner.getPosition() < text.length) scanner.scan();
  return text.startsWith("//", scanner.getTokenOffset());
}
