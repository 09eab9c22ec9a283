import { UsageError } from "../../platform/errors.ts";
import { lineAt } from "../../platform/jsonc.ts";
import { lineEnd } from "./content.ts";

const MARKER =
  /(?<=^\ufeff?)[ \t]*(?:<!--|#) *four-powers:(begin|end)(?: *-->)?[ \t]*(?:\r?\n|$)/gm;

export interface FoundBlock {
  /** The offsets of the block, with its markers and the line end after it. */
  start: number;
  end: number;
  content: string;
}

/** Our block in a file of the user's. If the markers are damaged, nobody can tell whose lines are whose. */
export function findBlock(text: string, path: string): FoundBlock | undefined {
  const markers = [...text.matchAll(MARKER)];
  const [begin, end] = markers;
  if (!begin) return undefined;
  if (end && markers.map((match) => match[1]).join() === "begin,end") {
    const content = text.slice(begin.index + begin[0].length, end.index);
    return { start: begin.index, end: end.index + end[0].length, content };
  }

  const seen = markers
    .slice(0, 8)
    .map((match) => `${match[1]} on line ${lineAt(text, match.index)}`);
  throw new UsageError(
    `${path}:${lineAt(text, begin.index)}: the kit's markers are damaged (${seen.join(", ")}). ` +
      `Leave one "${marker(path, "begin")}" above the kit's lines and one "${marker(path, "end")}" below them, ` +
      "or delete the markers with the kit's lines. Then try again.",
  );
}

/** The line ends that set a block at the end of this text apart from it. */
export function gapAfter(text: string): string {
  return text === "" ? "" : "\n".repeat(text.endsWith("\n") ? 1 : 2);
}

/** Replaces the block, or adds it: at the end, or as the first thing after a `#!` line. */
export function withBlock(text: string, path: string, content: string, first = false): string {
  const padding = isMarkdown(path) ? "\n\n" : "\n";
  const block = `${[marker(path, "begin"), content.trim(), marker(path, "end")].join(padding)}\n`;
  const found = findBlock(text, path);
  const start =
    found?.start ?? (first ? (/^\ufeff?(#!.*\r?\n)?/.exec(text)?.[0].length ?? 0) : text.length);
  const added = (found || first ? "" : gapAfter(text)) + block;

  return (
    text.slice(0, start) + added.replace(/\r?\n/g, lineEnd(text)) + text.slice(found?.end ?? start)
  );
}

/** The gap stays if the user has written below the block, where it still keeps two texts apart. */
export function withoutBlock(text: string, { start, end }: FoundBlock, gap = ""): string {
  const [above, below] = [text.slice(0, start), text.slice(end)];
  const spelt = gap.replaceAll("\n", lineEnd(text));
  const isOurs = below === "" && above.endsWith(gap.length === 1 ? `\n${spelt}` : spelt);

  return above.slice(0, above.length - (isOurs ? spelt.length : 0)) + below;
}

function marker(path: string, word: string): string {
  return isMarkdown(path) ? `<!-- four-powers:${word} -->` : `# four-powers:${word}`;
}

function isMarkdown(path: string): boolean {
  return /\.md$/i.test(path);
}
