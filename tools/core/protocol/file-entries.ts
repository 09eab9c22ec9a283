import type { Line } from "./lines.ts";
import { isBullet, type Passage, passagesOf, withoutBullet } from "./passages.ts";

/** Quoted names, links, brace globs and bracketed remarks are taken whole, so that a comma in them splits nothing. */
const TOKEN =
  /`[^`]+`|"[^"]+"|“[^“”]+”|\[[^[\]]*\]\((?:[^()]|\([^()]*\))*\)|\{[^{}]*\}|(?<=^|\s)\([^()]*\)(?![\w/]|\.\w)|[,;|]|(?<=\s)(?:and|&|[—–-]|--)(?=\s)|:(?=\s)|[\s\S]/g;
const SEPARATOR = /^(?:[,;|]|and|&)$/;
const PATH_LIKE = /^\S*(?:\/|\.[A-Za-z*])/;
const NONE = /^[\W_]*(?:none|n\/a|nothing|no files?)[*_`)]*(?:$|[.,;:]?\s*$|[.,;:]\s|\s+[(—–-])/i;
/** These say that the reviewer adds nothing to the list, which is not to say that the work has no files. */
const NO_MORE = /^\W*(?:none|nothing|no (?:other|more|additional|further|extra))\s/i;

export interface FileEntries {
  /** Paths, folders and globs, without marks, remarks and line numbers. */
  files: string[];
  /** The reviewer wrote `Files: none`. */
  filesNone: boolean;
}

/** The items of each `Files:` list: its own line, and the bullets or lines below it. */
export function fileItems(lines: Line[]): string[] {
  return passagesOf(lines, "files(?: reviewed| covered)?").flatMap(itemsOf).filter(Boolean);
}

export function readFileEntries(items: string[]): FileEntries {
  const naming = items.filter((item) => !NONE.test(item) && !NO_MORE.test(item));
  const files = [...new Set(naming.flatMap(entriesIn))];
  return { files, filesNone: files.length === 0 && items.some((item) => NONE.test(item)) };
}

function itemsOf({ value, below }: Passage): string[] {
  const items = value.endsWith(":") ? [] : [value];

  for (const [i, line] of below.entries()) {
    const text = withoutBullet(line.raw);
    const isFrame =
      /^(?:```|~~~|[|\s:-]+$)/.test(text) || /^\|[\s:|-]+$/.test(below[i + 1]?.raw ?? "");
    if (isFrame) continue;

    const isListed =
      isBullet(line) || !line.own || text.startsWith("|") || items.at(-1)?.endsWith(",");
    const isProse =
      !isListed && (value !== "" || i > 0) && /\s/.test(text) && !PATH_LIKE.test(text);
    if (isProse) break;
    items.push(text.replace(/^\|([^|]*).*/, "$1").replace(/^\[[ xX]\] /, ""));
  }
  return items;
}

/** A dash or a colon starts a remark. After it, a piece is an entry only if it looks like a path. */
function entriesIn(item: string): string[] {
  const entries: string[] = [];
  let piece = "";
  let inRemark = false;
  let afterRemark = false;

  const finishPiece = (): void => {
    const entry = cleaned(piece);
    if (/[^\d\s-]/.test(entry) && (!afterRemark || PATH_LIKE.test(entry))) entries.push(entry);
    piece = "";
  };

  for (const { 0: token, index } of item.matchAll(TOKEN)) {
    const standsApart = /\s/.test(item[index + token.length] ?? "");
    const startsRemark =
      standsApart && (token === ":" || (/^(?:[—–-]|--)$/.test(token) && piece.endsWith(" ")));

    if (SEPARATOR.test(token) && (token !== "&" || standsApart)) {
      finishPiece();
      inRemark = false;
    } else if (inRemark) continue;
    else if (startsRemark) {
      // In "inputs: a.csv", the words before the colon are the remark.
      const isCaption =
        token === ":" &&
        !PATH_LIKE.test(piece.trim()) &&
        PATH_LIKE.test(item.slice(index + 1).trim());
      if (isCaption) piece = "";
      else finishPiece();
      inRemark = !isCaption;
      afterRemark ||= inRemark;
    } else if (/^\((?:and|also|plus) /.test(token))
      entries.push(...entriesIn(token.replace(/^\(\w+ |\)$/g, "")));
    else if (!/^\(./s.test(token)) piece += nameIn(token);
  }

  finishPiece();
  return entries;
}

function nameIn(token: string): string {
  const [, text, target] = /^\[(.*?)\]\(<?(.*?)>?\)$/.exec(token) ?? [];
  if (text === undefined || target === undefined) return token;
  return /^https?:/.test(target) ? text : target.replace(/^file:\/\//, "").replaceAll("%20", " ");
}

function cleaned(piece: string): string {
  return piece
    .replace(/[`"“”]/g, "")
    .trim()
    .replace(/(?<=[^.])\.$/, "")
    .replace(/^\*\*([^*/].*)\*\*$|^\*([^*./][^*]*)\*$|^'(.*)'$|^<(.*)>$/, "$1$2$3$4")
    .replace(/\\(?=[_*])/g, "")
    .replace(/(?:#L\d+(?:C\d+)?(?:-L?\d+(?:C\d+)?)?|(?::L?\d+(?:[-–]L?\d+)?)+|::\w+)(?=\s|$)/g, "")
    .replace(/(?:^| )lines? \d+(?:[-–]\d+)?$/, "");
}
