import { taskId } from "../../core/protocol/names.ts";
import { oneLine } from "../../platform/text.ts";
import { figuresIn } from "./figures.ts";
import { type Block, FACTS, MAX_PARSED_BYTES, outline, sections } from "./outline.ts";

export interface Fact {
  line: number;
  text: string;
  /** The words in square brackets that may be task IDs, or GIVEN. */
  cites: string[];
  /** Those of the bullets, labels and headings that it stands under. */
  inherits: string[];
}

export const GIVEN = "GIVEN";

const PLACEHOLDER =
  /^[^\p{L}\d]*(?:(?:none|nothing|no (?:established )?facts)(?: (?:is |are )?(?:established|recorded))?(?: yet| so far)?|tbd|n\/a)?[^\p{L}\d]*$/iu;
const LINK_DEFINITION = /^\[[^\]]+\]: \S*\/\S*$/;
const MAX_TITLE_WORDS = 6;

/** A block with the blocks that run on from it, and the one that it stands under. */
interface Statement {
  block: Block;
  text: string;
  above?: Statement;
  holdsOthers?: boolean;
}

/** All that states something under "Established facts", in whatever form. What only labels the facts below it is none. */
export function factsOf(blocks: Block[]): Fact[] {
  const bodies = sections(blocks, FACTS).flatMap(([, ...body]) => body);
  const handedDown = new Map<Statement | undefined, string[]>();
  const facts: Fact[] = [];

  for (const statement of statementsIn([...new Set(bodies)])) {
    const { block, text, above } = statement;
    const cites = citations(text);
    const inherits = handedDown.get(above) ?? [];
    if (statement.holdsOthers) handedDown.set(statement, [...new Set([...cites, ...inherits])]);

    const statesNothing =
      PLACEHOLDER.test(text) || LINK_DEFINITION.test(text) || isLabel(statement, cites);
    if (!statesNothing) facts.push({ line: block.line, text: oneLine(text), cites, inherits });
  }
  return facts;
}

/** The facts of a state file that may be missing or of any size. */
export function factsIn(text: string | undefined): Fact[] {
  return factsOf(outline(text?.slice(0, MAX_PARSED_BYTES) ?? ""));
}

function statementsIn(blocks: Block[]): Statement[] {
  const statements = new Map<Block | undefined, Statement>();
  let headings: Statement[] = [];
  /** The paragraph or bullet that the next table, code block or list may belong to. */
  let previous: Statement | undefined;
  let introduction: Statement | undefined;

  for (const block of blocks) {
    const holder = statements.get(block.parent);
    const isLabelled = previous?.block.kind === "heading" && previous.block.line === block.line;
    const continued =
      block.kind === "code" && previous?.block.kind !== "heading" ? previous : undefined;
    const owner =
      block.kind === "item" || block.kind === "row"
        ? undefined
        : (holder ?? (isLabelled ? previous : continued));
    if (owner) {
      owner.text += ` ${block.text}`;
      if (isLabelled && !block.text.endsWith(":")) headings.pop();
      continue;
    }

    const { level } = block;
    if (level) headings = headings.filter((heading) => (heading.block.level ?? 0) < level);
    if (level || block.kind === "paragraph") introduction = undefined;

    const statement = { block, text: block.text, above: holder ?? introduction ?? headings.at(-1) };
    if (statement.above) statement.above.holdsOthers = true;
    statements.set(block, statement);

    if (level) headings.push(statement);
    if (block.kind === "paragraph" && block.text.endsWith(":")) introduction = statement;
    previous = statement;
  }
  return [...statements.values()];
}

/** A few words over other statements, with no source and no figure of their own. */
function isLabel({ block, text, holdsOthers }: Statement, cites: string[]): boolean {
  if (cites.length > 0 || figuresIn(text).length > 0) return false;
  if (holdsOthers && text.endsWith(":")) return true;

  const isTitle =
    text === block.text && text.split(" ").length <= MAX_TITLE_WORDS && !/[.!]$/.test(text);
  if (block.kind === "heading")
    return isTitle && (holdsOthers || !/\b(?:is|are|was|has|gives|takes)\b/.test(text));
  return holdsOthers === true && /^\*\*[^*]+\*\*$|^\S+$/.test(block.source);
}

function citations(text: string): string[] {
  return [...text.matchAll(/(?<![\p{L}\d_])\[([^[\]]{1,400})\]/gu)].flatMap(([, inside = ""]) =>
    /^\s*given\b/i.test(inside)
      ? GIVEN
      : inside.split(/[,;]/).flatMap((word) => taskId(word.replaceAll("`", "")) ?? []),
  );
}
