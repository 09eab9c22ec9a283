import { type Line, labelled } from "./lines.ts";
import {
  endsPassage,
  isBlank,
  isBullet,
  type Passage,
  passagesOf,
  withoutBullet,
} from "./passages.ts";

/** The `Established:` lines of a review, each whole and on one line. */
export function readEstablished(lines: Line[]): string[] {
  const claims = passagesOf(lines, "established").flatMap(claimsIn);
  return [...new Set(claims)].filter(Boolean);
}

/** The first paragraph of prose, which stands in for the claim of an approval that states none. */
export function readOpening(lines: Line[], blockerLines: Set<Line>): string | undefined {
  const isProse = (line: Line): boolean =>
    line.plain !== "" && !blockerLines.has(line) && !endsPassage(line);
  const listed = new Set(
    passagesOf(lines, "files|escalate|reversed by").flatMap(({ below }) => below),
  );

  const start = lines.findIndex((line) => isProse(line) && !listed.has(line) && !isTitle(line));
  if (start < 0) return undefined;

  const paragraph: Line[] = [];
  for (const line of lines.slice(start)) {
    // "These hold:" says nothing without the list that follows it.
    if (isBlank(line) && paragraph.at(-1)?.plain.endsWith(":")) continue;
    if (!isProse(line)) break;
    paragraph.push(line);
  }
  return joined(paragraph.map(({ raw }) => raw));
}

/** Under a bare label, each bullet is a claim. After words, bullets are their details and stay with them. */
function claimsIn({ value, below }: Passage): string[] {
  const shown = below.filter(({ raw }) => !/^\s*(?:```|~~~)/.test(raw));
  if (value !== "") return [joined([value, ...shown.map(({ raw }) => raw)])];

  const claims: string[][] = [];
  for (const line of shown) {
    const startsClaim =
      claims.length === 0 ||
      (isBullet(line) && !/^\s{2}/.test(line.raw) && isBullet(shown[0] as Line));
    if (startsClaim) claims.push([withoutBullet(line.raw)]);
    else claims.at(-1)?.push(line.raw);
  }
  return claims.map(joined);
}

function isTitle(line: Line): boolean {
  const isBoldTitle = /^\s*\*\*[^*]*[^*.!]\*\*:?\s*$/.test(line.raw);
  return isBoldTitle || line.plain.startsWith("|") || labelled(line, "task(?: id)?") !== undefined;
}

function joined(parts: string[]): string {
  return parts
    .join(" ")
    .replace(/\s+/g, " ")
    .replace(/(?<![\w*])\*\*([^*]+)\*\*(?![\w*])/g, "$1")
    .trim();
}
