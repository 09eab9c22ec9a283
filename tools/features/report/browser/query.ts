/** Characters that are typed for one another. */
const ALIKE = ["'‘’ʼ", '"“”', "-‐‑–—−", "x×"];
/** Markdown's marks for code and emphasis, which a reader does not see as part of a word. */
const MARKS = "[*`]{0,4}";
const SPACE = "[*`_]{0,4}\\s+(?:>\\s+)?[*`_]{0,4}";
const MAX_LENGTH = 300;

export interface Query {
  typed: string;
  /** The same, without the punctuation round it. */
  bare: string;
  /** All of it, in the order typed. */
  phrase: RegExp;
  /** The same, where it is no part of a longer word. */
  wholePhrase: RegExp;
  /** Each word and each "quoted phrase", longest first. A card must hold them all. */
  terms: RegExp[];
}

export function queryOf(text: string): Query | undefined {
  const typed = text.trim();
  const parts = [
    ...typed
      .normalize()
      .slice(0, MAX_LENGTH)
      .matchAll(/(?<!\S)["“]([^"”]+)["”](?!\S)|(\S+)/g),
  ];
  const terms = parts
    .map(([, quoted, word = ""]) => quoted?.trim() ?? unpunctuated(word))
    .filter(Boolean);
  if (terms.length === 0) return undefined;

  const words = parts.map(([, quoted, word]) => quoted ?? word).join(" ");
  const bare = unpunctuated(words.trim());
  const phrase = patternOf(bare);
  const longestFirst = terms.toSorted((a, b) => b.length - a.length);
  return {
    typed,
    bare,
    phrase: new RegExp(phrase, "gi"),
    wholePhrase: new RegExp(`(?<!\\w)${phrase}(?!\\w)`, "gi"),
    terms: longestFirst.map((term) => new RegExp(patternOf(term), "gi")),
  };
}

/** The pattern that tells best why this text was found. */
export function bestPattern(
  { wholePhrase, phrase, terms }: Query,
  text: string,
): RegExp | undefined {
  return [wholePhrase, phrase, ...terms].find((pattern) => holds(text, pattern));
}

export function holds(text: string, pattern: RegExp): boolean {
  return text.search(pattern) >= 0;
}

/** A word that is copied from a sentence brings its comma, a fact's citation its brackets, and a half-typed phrase its quote. */
function unpunctuated(text: string): string {
  return text.replace(/^["“]|["”.,;:!?…]+$/g, "").replace(/^\[([\w.-]+)\]$/, "$1") || text;
}

function patternOf(term: string): string {
  return term.split(/\s+/).map(wordPattern).join(SPACE);
}

function wordPattern(word: string): string {
  const bare = word.replace(/[*`]/g, "");
  return bare
    ? [...bare].map(characterPattern).join(MARKS)
    : [...word].map(characterPattern).join("");
}

function characterPattern(character: string): string {
  const decomposed = character.normalize("NFD");
  if (/^\p{L}\p{M}+$/u.test(decomposed)) return `(?:${character}|${decomposed})`;

  const alike = ALIKE.find((group) => group.includes(character));
  return alike ? `[${alike}]` : character.replace(/[\\^$.*+?()[\]{}|]/, "\\$&");
}
