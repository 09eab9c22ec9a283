import { type Line, labelled } from "./lines.ts";
import { type Judge, VERDICTS, type Verdict } from "./names.ts";

const LABEL = "(?:final )?verdict";
export const VERDICT_LABEL = new RegExp(`^${LABEL} ?(?:[:：]|$)`, "i");
const ALL_VERDICTS = [...new Set(Object.values(VERDICTS).flat())];
const CONDITION =
  "if|unless|once|when|until|after|provided|providing|pending|assuming|subject to|as long as|so long as|only|but|except|with|on (?:the )?condition|condition\\w*|contingent";
const HEDGE = new RegExp(
  `\\?|n't\\b|\\b(?:${CONDITION}|before|first|not|cannot|must|should|needs?|requires?|fix|however|(?:al)?though|caveats?|concerns?|reservations?|tentative\\w*|provisional\\w*|partial\\w*|mostly|for now)\\b`,
  "i",
);
const STARTS_WITH_CONDITION = new RegExp(`^\\W*(?:${CONDITION})\\b`, "i");

export type VerdictReading =
  { verdict: Verdict; problem?: undefined } | { verdict?: undefined; problem: string };

/** A quoted, fenced, conditional or conflicting verdict is no verdict. */
export function readVerdict(lines: Line[], judge: Judge): VerdictReading {
  const said = lines.filter(({ plain, raw }) => plain && !/^(?: {4}|\t)/.test(raw));
  const stated = new Set<Verdict | undefined>();
  said.forEach((line, i) => {
    const value = labelled(line, LABEL);
    if (value === undefined) return;
    const [text = "", next = ""] = [value, said[i + 1]?.plain, said[i + 2]?.plain].slice(
      value ? 0 : 1,
    );
    if (value || leadingVerdict(text)) stated.add(plainVerdict(text, next));
  });
  const [verdict] = stated;
  const allowed: readonly Verdict[] = VERDICTS[judge];
  if (stated.size === 1 && verdict && allowed.includes(verdict)) return { verdict };
  const cause = ["It has no verdict of its own", "Its verdict is conditional, or not one of yours"][
    stated.size
  ];
  const words = allowed.map((word) => `"Verdict: ${word}"`).join(", ");
  return {
    problem: `${cause ?? "Its verdicts differ"}. End with exactly one of these lines: ${words}.`,
  };
}

/** A verdict as a user types it in an option. */
export function verdictWord(text: string): Verdict | undefined {
  const found = leadingVerdict(text);
  return found?.rest === "" ? found.verdict : undefined;
}

/** Whether these words give this verdict, with no condition. */
export function statesOnly(text: string, verdict: Verdict): boolean {
  return plainVerdict(text.replace(/^\W+|[\s|]+$/g, ""), "") === verdict;
}

function startsWithCondition(text: string): boolean {
  return text !== "" && STARTS_WITH_CONDITION.test(text);
}

function leadingVerdict(text: string): { verdict: Verdict; rest: string } | undefined {
  const words = text
    .replace(/[`[\]]/g, "")
    .replace(/(?<=[a-z])[_-](?=[a-z])/gi, " ")
    .trim();
  const verdict = ALL_VERDICTS.find((word) => wordsOf(words).startsWith(` ${word} `));
  return verdict && { verdict, rest: words.slice(verdict.length).trim() };
}

/** A request may explain itself as it likes. A verdict that can open a gate must stand without conditions. */
function plainVerdict(text: string, nextLine: string): Verdict | undefined {
  const found = leadingVerdict(text);
  if (!found) return undefined;
  const { verdict, rest } = found;
  const namesAnother = ALL_VERDICTS.some(
    (word) => word !== verdict && wordsOf(rest).includes(` ${word} `),
  );
  if (verdict.startsWith("REQUEST")) {
    return startsWithCondition(rest) || (namesAnother && /^(?:[,/|]|or\b)/i.test(rest))
      ? undefined
      : verdict;
  }
  const standsAlone = /^(?:$|[.!(—–-])/.test(rest) && !namesAnother;
  return standsAlone && !(rest && HEDGE.test(rest)) && !startsWithCondition(nextLine)
    ? verdict
    : undefined;
}

/** In capitals, with a space before and after each word. */
function wordsOf(text: string): string {
  return ` ${text.toUpperCase().replace(/[^\w ]/g, " $& ")} `;
}
