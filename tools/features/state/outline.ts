import MarkdownIt from "markdown-it";

/** Far past any budget. A larger file is refused for its size alone. */
export const MAX_PARSED_BYTES = 2 ** 20;
export const NEXT_ACTION = /^next highest value actions?\b/;
export const FACTS =
  /^(?!.*\b(?:not|un|former\w*|previously)\b)(?:(?:\w+ ){0,3}established (?:facts?|findings|results)\b|(?:facts )?established ?$)/;
/** The usual sections. Their titles end the section above them, however deep they are. */
const OTHER_SECTION =
  /^(?:next highest value actions?\b|(?:\w+ )?hypothes[ei]s\b|open questions\b)/;
/** Under a title in bold, only these tell the next section from a label inside it. */
const OTHER_BOLD_SECTION =
  /^(?:current |open |key |known )?(?:goals?|phase|status|next\b.*|questions|risks|decisions|constraints|blockers|dead ends|ruled out|tasks|notes) ?$/;
const BOLD_LEVEL = 7;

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

/** Parsing the words of every block would take as long again, and few need it. */
const blockParser = new MarkdownIt({ html: true }).disable(["inline", "text_join", "reference"]);
let wordParser: typeof blockParser | undefined;
const LABEL = /^(\*\*|__)([^*_\n]+)\1(?<=:..):?|^(\*\*|__)([^*_\n]+)\3(?::| *(?=\n|$))/;
/** Word processors and chat windows write bullets that Markdown does not know. */
const TYPED_BULLET = /^( *)(?:[•◦▪▸‣●○■·] *|[–—] +|-(?=\p{Lu}))/gmu;
/** A line starts another statement if it has a label, or follows a citation and starts a sentence. */
const NEXT_STATEMENT = /\n(?=\*\*[^*\n]+(?::\*\*|\*\*(?::| *$))|(?<=\]\.? *\n)\p{Lu})/mu;

export function outline(markdown: string): Block[] {
  const typed = markdown
    .replace(/[\u00a0\u2000-\u200a\u202f\u3000]/g, " ")
    .replace(TYPED_BULLET, "$1- ");
  const tokens = blockParser.parse(typed, {});
  const blocks: Block[] = [];
  /** The list items that are open. Each is undefined until its first words come. */
  const items: (Block | undefined)[] = [];
  let row: Block | undefined;

  for (const [i, token] of tokens.entries()) {
    const { type, content } = token;
    const line = (token.map?.[0] ?? 0) + 1;
    const opener = tokens[i - 1];
    const parent = items.findLast(Boolean);

    if (type === "list_item_open") items.push(undefined);
    else if (type === "list_item_close") items.pop();
    else if (type === "fence" || type === "code_block") {
      blocks.push({ kind: "code", line, source: content.trimEnd(), text: content, parent });
    } else if (type === "html_block") {
      blocks.push(...htmlBlocks(content, line, parent));
    } else if (type === "tr_open" && opener?.type !== "thead_open") {
      row = { kind: "row", line, source: "", text: "", parent };
      blocks.push(row);
    } else if (type !== "inline" || opener?.type === "th_open") continue;
    else if (opener?.type === "td_open" && row) {
      addCell(row, content);
    } else if (opener?.type === "heading_open") {
      blocks.push({
        kind: "heading",
        ...inline(content, line),
        level: Number(opener.tag.slice(1)),
      });
    } else if (items.length > 0 && !items.at(-1)) {
      const item: Block = { kind: "item", ...inline(content, line), parent };
      items.splice(-1, 1, item);
      blocks.push(item);
    } else if (parent) {
      blocks.push({ kind: "paragraph", ...inline(content, line), parent });
    } else for (const block of paragraphs(content, line)) blocks.push(block);
  }
  return blocks;
}

/** The heading whose words match, followed by all that stands under it. Case, numbers and hyphens do not matter. */
export function sections(blocks: Block[], title: RegExp): Block[][] {
  const found: Block[][] = [];
  let open: Block[] | undefined;

  for (const block of blocks) {
    const words = block.level ? wordsOf(block.text) : "";
    const isTitle = title.test(words);
    if (open && block.level && (isTitle || endsSection(open, block.level, words))) open = undefined;

    if (isTitle) {
      open = [];
      found.push(open);
    }
    open?.push(block);
  }
  return found;
}

export function sectionText(blocks: Block[], title: RegExp): string {
  const [, ...body] = sections(blocks, title)[0] ?? [];
  return body.map(({ text }) => text).join("\n");
}

function endsSection(section: Block[], level: number, words: string): boolean {
  const { level: own = 0, text } = section[0] as Block;
  if (level === BOLD_LEVEL && own < BOLD_LEVEL) return false;
  if (OTHER_SECTION.test(words) || FACTS.test(words)) return true;
  if (level < BOLD_LEVEL) return level <= own;

  // Facts come under labels of their own, and an action may itself be in bold.
  return OTHER_BOLD_SECTION.test(words) || (section.length > 1 && !FACTS.test(wordsOf(text)));
}

function addCell(row: Block, content: string): void {
  const cell = inline(content, row.line);
  row.source += `| ${cell.source} `;
  row.text += `${cell.text} `;
  row.struck ??= cell.struck;
}

/** Each line of HTML that shows words is a paragraph. */
function htmlBlocks(html: string, line: number, parent: Block | undefined): Block[] {
  const shown = html.replace(/<!--.*?(?:-->|$)|<summary>[^<]*/gs, (hidden) =>
    hidden.replace(/[^\n]/g, ""),
  );
  return shown.split("\n").flatMap((source, i): Block[] => {
    const words = source.replace(/<[^<>]*>/g, " ").trim();
    return words ? [{ kind: "paragraph", ...inline(words, line + i), parent }] : [];
  });
}

function paragraphs(content: string, firstLine: number): Block[] {
  let line = firstLine;
  return content.split(NEXT_STATEMENT).flatMap((part) => {
    const blocks = withLabel(part, line);
    line += part.split("\n").length;
    return blocks;
  });
}

/** "**Goal:** go faster" is a heading and its text. */
function withLabel(content: string, line: number): Block[] {
  const label = LABEL.exec(content)?.[0];
  if (!label) return [{ kind: "paragraph", ...inline(content, line) }];

  const heading: Block = { kind: "heading", ...inline(label, line), level: BOLD_LEVEL };
  const rest = content.slice(label.length);
  const restLine = /^\s*\n/.test(rest) ? line + 1 : line;
  return rest.trim()
    ? [heading, { kind: "paragraph", ...inline(rest.trim(), restLine) }]
    : [heading];
}

function inline(content: string, line: number): Pick<Block, "line" | "source" | "text" | "struck"> {
  const text = content.replace(
    /(`[^`]*`)|\\(\W|_)|<!--(?:(?!<!--)[^>])*-->|\*+|\b_+|(?<!_)_+\b/g,
    "$1$2",
  );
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
    ({ type, content }) =>
      type === "s_open" || (type === "html_inline" && /^<(?:s|del|strike)\b/i.test(content)),
  );
  return at < 0
    ? undefined
    : line + words.slice(0, at).filter(({ type }) => type.endsWith("break")).length;
}

function wordsOf(title: string): string {
  return title
    .toLowerCase()
    .replace(/[^\p{L}]+/gu, " ")
    .replace(/^ ?(?:the )?/, "");
}
