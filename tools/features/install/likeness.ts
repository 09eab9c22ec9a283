const PHRASE_WORDS = 5;
/** Prompts that were written apart share next to no phrases, even on the same subject. */
const COPIED_SHARE = 0.2;

/** Whether one text was made from the other, however it has been edited since. */
export function isCopyOf(text: string, original: string): boolean {
  return sharedPhrases(text, original) >= COPIED_SHARE;
}

/** The share of the shorter text that the other also has. Wrapping lines anew changes nothing. */
export function sharedPhrases(one: string, other: string): number {
  const [ones, others] = [phrasesOf(one), phrasesOf(other)];
  const shared = [...ones].filter((phrase) => others.has(phrase));

  return shared.length / Math.max(1, Math.min(ones.size, others.size));
}

/** The lines that give a model or a list of tools are much the same in every agent's file, so they are left out. */
function phrasesOf(text: string): Set<string> {
  const prose = text.replace(/^(name|model\w*|effort|mode|tools|disallowedTools) *[:=].*$/gm, "");
  const words = prose.toLowerCase().match(/[a-z]+/g) ?? [];

  return new Set(
    words.slice(PHRASE_WORDS - 1).map((_, at) => words.slice(at, at + PHRASE_WORDS).join(" ")),
  );
}
