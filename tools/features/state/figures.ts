/** A speed-up or a percentage. */
export interface Figure {
  kind: "ratio" | "percentage";
  written: string;
  value: number;
  /** How far a number may be from it and still be rounded to it. */
  slack: number;
  /** As in "5x, not 41x". */
  denied: boolean;
}

const NUMBER_WORDS = "zero one two three four five six seven eight nine ten".split(" ");
const NUMBER = "\\d+(?:[.,]\\d+)*";
const GAIN =
  "(?:as|faster|slower|quicker|speed|less|more|fewer|smaller|larger|lower|higher|better|worse|the)\\b";
/** "4x4" is a size, and "8x A100" a machine. */
const RATIO_UNIT = ` ?[xX×✕](?![\\p{L}\\d]| \\d| [A-Z]\\w*\\d| [GC]PU)|[ -]?fold\\b| times (?=${GAIN})`;
const PERCENT_UNIT = " ?(?:[%％]|per ?cent\\b|pct\\b)(?! (?:CI\\b|confidence|interval))";
const FIGURE = new RegExp(
  [
    `(?<![\\p{L}\\d.,_])(?:(?<low>${NUMBER}) ?(?:[-–—]|to) ?)?(?<high>${NUMBER})(?:(?:${RATIO_UNIT})|(?<percent>${PERCENT_UNIT}))`,
    `(?:[Ff]actor of |[Ss]peed-? ?up(?: of| is|:| =)? |(?<![\\d\\p{L}] ?)×)(?:about |~)?(?<bare>${NUMBER})(?![\\p{L}\\d]|[.,]\\d| ?[%×x]| ?[-–] ?\\d| to \\d| per)`,
  ].join("|"),
  "gu",
);
/** Rounding may not move a figure by more than this share where only trailing zeros, or the claim's own digits, allow it. */
const MAX_DRIFT = 0.1;

export function figuresIn(text: string): Figure[] {
  const spelt = withDigits(text);

  return [...spelt.matchAll(FIGURE)].flatMap(({ 0: written, groups = {}, index }) => {
    const kind = groups.percent ? "percentage" : "ratio";
    const before = spelt.slice(Math.max(0, index - 40), index);
    const denied = /\b(?:not|rather than|instead of) (?:(?:the|a|about|claimed|reported) )*$/i.test(
      before,
    );

    const numbers = [groups.low, groups.high, groups.bare].filter((number) => number !== undefined);
    return numbers.map(
      (number): Figure => ({ kind, written: written.trim(), denied, ...readNumber(number) }),
    );
  });
}

/** The first figure of a fact that is in none of the claims, allowing for rounding. */
export function unsupportedFigure(fact: string, claims: string[]): Figure | undefined {
  const established = claims.flatMap(figuresIn);
  return figuresIn(fact).find((figure) => !established.some((shown) => supports(shown, figure)));
}

function supports(shown: Figure, figure: Figure): boolean {
  if (shown.kind !== figure.kind || (shown.denied && !figure.denied)) return false;

  const slack = Math.max(figure.slack, Math.min(shown.slack, shown.value * MAX_DRIFT));
  return Math.abs(shown.value - figure.value) <= slack * (1 + 1e-9);
}

/** A comma groups thousands where three digits follow it, and is a decimal point elsewhere. */
function readNumber(written: string): Pick<Figure, "value" | "slack"> {
  const plain = written.replace(/(?<!^0),(?=\d{3}(?!\d))/g, "").replace(",", ".");
  const value = Number.parseFloat(plain);

  const decimals = plain.split(".")[1]?.length;
  if (decimals) return { value, slack: 0.5 / 10 ** decimals };

  const zeros = /[1-9](0*)$/.exec(plain)?.[1]?.length ?? 0;
  return { value, slack: Math.max(0.5, Math.min(0.5 * 10 ** zeros, value * MAX_DRIFT)) };
}

function withDigits(text: string): string {
  const spelt = new RegExp(
    `\\b(${NUMBER_WORDS.join("|")})(?=[ -]?fold\\b| times | per ?cent)`,
    "gi",
  );
  return text
    .replace(/\s+/g, " ")
    .replace(/[*`]/g, "")
    .replace(/\btwice (?=as\b)/gi, "2 times ")
    .replace(spelt, (word) => `${NUMBER_WORDS.indexOf(word.toLowerCase())}`);
}
