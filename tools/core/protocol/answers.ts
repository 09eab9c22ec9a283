/** "Fixed" also starts objections, as in "Fixed seeds hide the noise", so it counts only where it stands alone. */
const RESOLVED =
  /^\W*(?:is |are )?(?:both |all )?(?:now )?(?:fully )?(?:resolved\b|(?:fixed|addressed|closed)(?= ?(?:$|[.,;:(—–]|- |by |in )))(.*)/i;
const OPEN =
  /^\W*(?:is |are )?(?:both |all )?(?:(?:still |remains? )?open|unresolved|(?:not(?: yet)?|part\w+|mostly|largely) (?:resolved|fixed|addressed))\b/i;

/** All that may follow the word: a stop, or words that lead to the evidence. "For", "at" and "on" narrow it. */
const LEADS_TO_EVIDENCE =
  /^[`\]]*(?: now)?(?: ?(?:$|[^\p{L}\d\s?,])|, (?:and|see|the|both|all|which)\b|,? (?:by|via|through|because|since|with (?:the|an?|run)\b|as (?:of|shown|the)\b|in (?:`|\S*[\d/]|\S+\.\w|(?:run|commit|round|full|this round|the (?:new|latest|second|last))\b)))/iu;
/** These count beside the word. Further on they belong to the evidence: "resolved. Only one run differs…". */
const QUALIFIER =
  /\?|\b(?:mostly|largely|only|if|unless|provided|pending|assuming|except|but|once|subject to|for now|so far|probably|apparently|presumably|tentatively|provisionally|conditionally|(?:sort|kind) of|more or less|by assumption|I think|in (?:theory|principle))\b/i;
const AFTERTHOUGHT =
  /^\W*(?:no\W*$|(?:mostly|provided|pending|assuming|unless|except|but|however|(?:al)?though|apart from|not (?:for|on|at|in)|only (?:for|on|at|in|if|when))\b)|^ ?[,(—–-] ?(?:for|on|at|if)\b|^\W*\w+ only\b(?! \w)/i;
/** A footnote's mark, a strike or a trailing off, right at the word. */
const MARKED =
  /^[`\]]*(?:\.? ?(?:[†‡§¶⁰¹²³⁴-⁹∗＊⚠❌❓…]|\[\^|<sup>)|\.?(?:\[\d+\]|\(\d\)|[\\^~])|\.\.|[-/]\w)/u;
const ANSWER_WITH_STARS = /^(.*?\b(?:resolved|fixed|addressed|closed))\.?(\*+)/i;
/** These say that something is left, wherever in the answer they stand. */
const REMAINDER = new RegExp(
  [
    "\\b(?:partly|partially|in part|unresolved|reopen\\w*|untested|unverified)\\b",
    "\\b(?:with the exception of|to be (?:confirmed|checked|verified|tested|measured))\\b|\\b(?:TODO|TBD):|\\bpending\\W*$",
    "(?:\\bnot|\\bcannot|n't)(?: yet)?(?: been)? (?:verif(?:y|ied)|confirm(?:ed)?|checked|tested)\\b",
    "(?<!\\b(?:no|without) )\\b(?:caveats?|reservations?)\\b",
    "(?:[;,.]|\\b(?:otherwise|but)) open\\b(?! \\w)|\\byes\\b[^.]{0,30}\\bno\\W*$",
    "\\b(?:still|remains?|stays?|left) (?:\\w+ )?(?:open|stands?|fail\\w*|broken|wrong|missing|needed|needs|to be|slower|cold|crash\\w*|differs?|not|un(?:tested|measured|verified|proven|checked|fixed|addressed))\\b",
    "\\bopen (?:for|on|at)\\b",
    "(?:\\bnot|n't)(?: yet)? (?:resolved|fixed|addressed)\\b",
    "(?<!\\b(?:no|not|nothing|none|never|neither)\\b[^.;,]{0,30})\\bregress(?:ed|es)\\b",
    "\\b(?:but|however|(?:al)?though|yet)\\b[^.;]{0,80}(?:n't|\\b(?:not|only|never|fails?|un(?:tested|measured|verified|proven|checked)))\\b",
  ].join("|"),
  "i",
);

/**
 * What the words after a blocker's label say of it, or undefined if they are no answer. `further` is the rest of the
 * answer. Only a plain "resolved" resolves: with any hedge the blocker stays open.
 */
export function answerStatus(words: string, further = ""): "open" | "resolved" | undefined {
  const after = RESOLVED.exec(words)?.[1];
  if (after === undefined) return OPEN.test(words) ? "open" : undefined;

  const clause = after.split(/[.:;—–]| - |, (?:which|where|and) /)[0] ?? "";
  const nearby = clause.split(" ").slice(0, 8).join(" ");
  const isHedged =
    MARKED.test(after) ||
    QUALIFIER.test(nearby) ||
    AFTERTHOUGHT.test(after) ||
    saysSomethingRemains(`${after} ${further}`);
  return LEADS_TO_EVIDENCE.test(after) && !isHedged ? "resolved" : "open";
}

/** Whether the answer in a line, as it was typed, carries an asterisk that closes no emphasis. */
export function hasFootnote(raw: string): boolean {
  const [, before, stars = ""] = ANSWER_WITH_STARS.exec(raw.slice(0, 500)) ?? [];
  if (before === undefined) return false;

  let open = 0;
  for (const { 0: run, index } of before.matchAll(/\*+/g)) {
    const next = before.charAt(index + run.length);
    const opens = /\w/.test(next) || (/\S/.test(next) && !/\S/.test(before.charAt(index - 1)));
    open = opens ? open + run.length : Math.max(0, open - run.length);
  }

  return stars.length > open;
}

export function saysSomethingRemains(text: string): boolean {
  return REMAINDER.test(text);
}
