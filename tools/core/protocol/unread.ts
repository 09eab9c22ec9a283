import { oneLine } from "../../platform/text.ts";
import { saysSomethingRemains } from "./answers.ts";
import type { Objection } from "./entry.ts";
import { type Line, plainText } from "./lines.ts";
import type { Judge, Verdict } from "./names.ts";
import { blockerLabel } from "./passages.ts";
import { statesOnly, VERDICT_LABEL } from "./verdict.ts";

/** A senior reviewer discusses the reviewer's verdict, so only its own words count against it. */
const VERDICT_WORDS: Record<Judge, RegExp[]> = {
  reviewer: [
    /(?<!\bnot )\brequest(?:ing)?[ _-]+(?:changes?|evidence)\b|^\W*changes (?:requested|required)\b/gi,
    /(?:\bnot|\bcannot|n't)(?: yet)?(?: be)? approved?\b|\bI (?:withdraw|retract|revoke) (?:my|the|this) approval\b/gi,
    /\b(?:CHANGES[ _-](?:REQUESTED|REQUIRED)|NEEDS[ _-][A-Z]+|REJECT(?:ED)?|REFRAME|DO NOT MERGE)\b/g,
  ],
  "senior-reviewer": [
    /\b(?:UPHOLD|OVERTURN)[ _-]REVIEWER\b/gi,
    /\bREFRAME\b|^\W*REQUEST[ _-]EVIDENCE\b/g,
  ],
};
/** "Overall verdict:", "Verdict on the second claim:" and their like. A comparison has a verdict of its own. */
const OTHER_VERDICT_LABEL =
  /^\W*(?:[\w']+ ){0,3}verdict(?: (?:on|for) [^:]{1,60}| ?\([^()]*\))?`? ?(?:[:：=→|—–]|- |is\b) ?(.+)/i;
const DECISION_LABEL =
  /^\W*(?:\w+ )?(?:decision|recommendation|status|result|overall) ?: ?\W*(?:reject|block|needs|revise|not (?!block))/i;
const LABEL_MENTION =
  /(?<![\w/.-])(?:B|B (?=\d+:)|[Bb]locker #?)([1-9]\d?)(?:(?![\w/]|[.-]\w)|(?=(?:[a-z]|\.\d):))/g;
const UNNUMBERED =
  /^\W*(?:(?:new|open|remaining|one) )?(?:blockers?|blocking(?: \w+)?|must[ -]fix)(?: \([^()]*\))?\W{0,2}(?:(?:[:：—–]|- ) ?(.*)|$)/i;
const VERDICT_TITLE = /^\W{0,9}(?:overall |final |my )?verdict:?$/i;
const REFUSAL = /^\W*(?:reject|block|needs|revise|fail|not )/i;
const LABEL_WIDTH = 500;
const NO_BLOCKER =
  /^\W*(?:$|(?:I (?:\w+ )?|there (?:is|are) )?(?:none|no|nothing|n\/a|0|all resolved)\b)/i;

/**
 * The first line of a reply that may approve which holds a verdict word or a blocker's label that nothing accounts for.
 * The parser does not guess what such a line means: it asks.
 */
export function unreadLine(
  lines: Line[],
  judge: Judge,
  verdict: Verdict,
  objections: Objection[],
): string | undefined {
  const answered = new Set(objections.map(({ id }) => id));
  const written = lines.filter(({ raw }) => raw.trim() !== "");
  const verdictAt = written.findIndex(({ plain }) => VERDICT_LABEL.test(plain));

  for (const [i, line] of written.entries()) {
    const text = plainText(line.own ? line.raw : line.raw.replace(/^[\s>]+/, "")).normalize("NFKC");
    const next = written[i + 1];
    const said =
      VERDICT_TITLE.test(text) && REFUSAL.test(next?.plain ?? "")
        ? `Verdict: ${next?.plain}`
        : text;

    // A quotation before the verdict shows somebody's earlier words. One after it could be the last word.
    if ((line.own || i > verdictAt) && holdsOtherVerdict(said, judge, verdict))
      return `${quoted(line)} reads like another verdict. If it is yours, end with that verdict alone. If not, reword the line.`;

    if (holdsUnreadBlocker(line, text, judge, answered) || startsUnnumbered(line, next))
      return `${quoted(line)} reads like a blocker. If it blocks, start a line with its label, as "B1:", and give a verdict that blocks. If it is answered, write "B1: resolved." and the evidence. If it is neither, reword it, or put the name in backticks.`;
  }
  return undefined;
}

/** The first line of a reviewer's own that reads like anything but an approval. */
export function refusingLine(lines: Line[]): string | undefined {
  return lines.find(({ plain }) => holdsOtherVerdict(plain, "reviewer", "APPROVE"))?.plain;
}

function holdsOtherVerdict(text: string, judge: Judge, verdict: Verdict): boolean {
  const start = text.slice(0, LABEL_WIDTH);
  const stated = OTHER_VERDICT_LABEL.exec(start)?.[1];
  const isSomebodyElses = (
    judge === "reviewer" ? /^[^:]*compar/i : /^[^:]*(?:compar|reviewer)/i
  ).test(start);
  const isTableHeader = text.startsWith("|") && !/[A-Z]{4}/.test(stated ?? "");
  if (stated && !isSomebodyElses && !isTableHeader && !statesOnly(stated, verdict)) return true;
  if (judge === "reviewer" && DECISION_LABEL.test(start)) return true;

  const words = VERDICT_WORDS[judge].flatMap((pattern) => text.match(pattern) ?? []);
  return words.some((word) => !statesOnly(word, verdict));
}

function holdsUnreadBlocker(
  { own }: Line,
  text: string,
  judge: Judge,
  answered: Set<string | undefined>,
): boolean {
  const label = blockerLabel(text);
  if (!own)
    return (
      judge === "reviewer" && label !== undefined && label.id.length <= 3 && !answered.has(label.id)
    );
  if (label && NO_BLOCKER.test(label.rest) && !answered.has(label.id)) return false;

  const prose = text.replace(/(?<!^)`[^`:]*`/g, "");
  return [...prose.matchAll(LABEL_MENTION)].some(({ 0: mention, 1: number, index }) => {
    const after = prose.slice(index + mention.length, index + 200);
    const isAnswered = answered.has(`B${number}`);
    if (judge === "senior-reviewer") return !isAnswered && /^`?:/.test(after);

    const isOwnLabel = label?.ids.includes(`B${number}`) || text.startsWith("|");
    return !isAnswered || (!isOwnLabel && saysSomethingRemains(after.split(/\. /)[0] ?? ""));
  });
}

/** "Blocker: the baseline is cold", or a "Blocking" heading over anything but answers and "none". */
function startsUnnumbered({ plain }: Line, next: Line | undefined): boolean {
  const match = UNNUMBERED.exec(plain);
  if (!match) return false;

  const content = match[1] || (next?.plain ?? "");
  const isRead =
    blockerLabel(content) !== undefined || content.startsWith("|") || VERDICT_LABEL.test(content);
  return !isRead && !NO_BLOCKER.test(content);
}

function quoted({ raw }: Line): string {
  return `The line "${oneLine(raw, 120)}"`;
}
