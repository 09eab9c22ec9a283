import MarkdownIt from "markdown-it";

/** Far past any budget. A larger file is refused for its size alone. */
export const MAX_PARSED_BYTES = 2 ** 20;
export const NEXT_ACTION = /^next highest value actions?\b/;
export const FACTS = /^established facts?\b/;

/** A heading, list item, table row or paragraph of the state file. Code blocks are `code`. */
export interface Block {
  kind: "heading" | "item" | "row" | "paragraph" | "code";
  line: number;
  /** As written, without its list or heading mark. */
  source: string;
  /** Without emphasis marks, escapes and comments. */
  text: string;
  /** The line of its first struck-out words. */
  struck?: number;
  /** Of a heading. A label in bold is the deepest. */
  level?: number;
  /** The list item that holds it. */
  parent?: Block;
}

type Token = ReturnType<InstanceType<typeof MarkdownIt>["parse"]>[number];

/** Parsing the words of every block would take as long again, and few need it. */
const blockParser = new MarkdownIt({ html: true }).disable(["inline", "text_join"]);
let wordParser: typeof blockParser | undefined;
const LABEL = /^(\*\*|__)([^*_\n]+)\1(?<=:..):?|^(\*\*|__)([^*_\n]+)\3(?::|$)/;

export function outline(markdown: string): Block[] {
  const tokens = blockParser.parse(markdown, {});
  const blocks: Block[] = [];
  const items: (Block | undefined)[] = [];
  let row: Block | undefined;
  tokens.forEach((token, i) => {
    const line = (token.map?.[0] ?? 0) + 1;
    const opener = tokens[i - 1];
    const parent = items.findLast(Boolean);
    if (token.type === "list_item_open") items.push(undefined);
    else if (token.type === "list_item_close") items.pop();
    else if (token.type === "fence" || token.type === "code_block")
      blocks.push({ kind: "code", line, source: token.content.trimEnd(), text: token.content, parent });
    else if (token.type === "tr_open" && opener?.type !== "thead_open") {
      row = { kind: "row", line, source: "", text: "" };
      blocks.push(row);
    } else if (token.type !== "inline" || opener?.type === "th_open") return;
    else if (opener?.type === "td_open" && row) {
      const cell = inline(token, row.line);
      Object.assign(row, { source: `${row.source}| ${cell.source} `, text: `${row.text}${cell.text} ` });
      row.struck ??= cell.struck;
    } else if (opener?.type === "heading_open")
      blocks.push({ kind: "heading", ...inline(token, line), level: Number(opener.tag.slice(1)) });
    else if (items.length > 0 && !items.at(-1)) {
      const item: Block = { kind: "item", ...inline(token, line), parent };
      items.splice(-1, 1, item);
      blocks.push(item);
    } else blocks.push(...paragraph({ kind: "paragraph", ...inline(token, line), parent }));
  });
  return blocks;
}

/** The heading whose words match, followed by all that stands under it. Case, numbers and hyphens do not matter. */
export function sections(blocks: Block[], title: RegExp): Block[][] {
  return blocks.flatMap((heading, start) => {
    if (!heading.level || !title.test(wordsOf(heading.text))) return [];
    const level = heading.level;
    let end = start + 1;
    while (end < blocks.length && (blocks[end]?.level ?? Number.POSITIVE_INFINITY) > level) end++;
    return [blocks.slice(start, end)];
  });
}

export function sectionText(blocks: Block[], title: RegExp): string {
  const [, ...body] = sections(blocks, title)[0] ?? [];
  return body.map(({ text }) => text).join("\n");
}

/** "**Goal:** go faster" is a heading and its text. */
function paragraph(block: Block): Block[] {
  const match = block.parent ? null : LABEL.exec(block.source);
  if (!match) return [block];
  const rest = block.source.slice(match[0].length).trim();
  const heading: Block = { ...block, kind: "heading", source: match[0], text: match[2] ?? match[4] ?? "", level: 7 };
  return rest
    ? [
        { ...heading, struck: undefined },
        { ...block, source: rest, text: rest },
      ]
    : [heading];
}

function inline({ content }: Token, line: number): Pick<Block, "line" | "source" | "text" | "struck"> {
  const text = content.replace(/(`[^`]*`)|\\(\W|_)|<!--(?:(?!<!--)[^>])*-->|\*+|\b_+|(?<!_)_+\b/g, "$1$2");
  return {
    line,
    source: content,
    text,
    struck: /~~|<(?:s|del|strike)\b/i.test(content) ? struckLine(content, line) : undefined,
  };
}

function struckLine(source: string, line: number): number | undefined {
  wordParser ??= new MarkdownIt({ html: true });
  const words = wordParser.parseInline(source, {})[0]?.children ?? [];
  const at = words.findIndex(
    ({ type, content }) => type === "s_open" || (type === "html_inline" && /^<(?:s|del|strike)\b/i.test(content)),
  );
  return at < 0 ? undefined : line + words.slice(0, at).filter(({ type }) => type.endsWith("break")).length;
}

function wordsOf(title: string): string {
  return title
    .toLowerCase()
    .replace(/[^\p{L}]+/gu, " ")
    .replace(/^ ?(?:the )?/, "");
}
