import { readEstablished, readOpening } from "./claim.ts";
import type { Objection } from "./entry.ts";
import { type FileEntries, fileItems, readFileEntries } from "./file-entries.ts";
import { isKeywordLine, type Line, readLines } from "./lines.ts";
import type { Judge, Verdict } from "./names.ts";
import { readObjections } from "./objections.ts";
import { headingLevel } from "./passages.ts";
import { escalation, tooLong, valuesOf } from "./reply.ts";
import { refusingLine, unreadLine } from "./unread.ts";
import { readVerdict } from "./verdict.ts";

/** The gates match each blocker with each answer, on every later event of the task. */
const MAX_OBJECTIONS = 1000;
const MAX_FILES_LENGTH = 100_000;

const NEEDS_REVERSAL =
  'It needs a line "Reversed by: <the evidence that would reverse this decision>".';

export interface Review extends FileEntries {
  verdict?: Verdict;
  objections: Objection[];
  escalate?: string;
  /** Its `Established:` lines, whole. */
  established: string[];
  /** Its first paragraph of prose, which stands in where it has no such line. */
  opening?: string;
  /** Its first words that are no heading and no keyword line. */
  gist?: string;
  /** How the reply breaks its format, in words for its writer. */
  problems: string[];
}

export function readReview(text: string, judge: Judge): Review {
  const lines = readLines(text);
  const { objections, lines: blockerLines } = readObjections(lines);
  const listed = fileItems(lines);
  const escalate = escalation(lines);

  const excess = tooLong(lines) ?? tooMany(objections, listed);
  if (excess) {
    const unresolved = objections
      .filter(({ status }) => status !== "resolved")
      .slice(0, MAX_OBJECTIONS);
    return {
      objections: unresolved,
      escalate,
      established: [],
      files: [],
      filesNone: false,
      problems: [excess],
    };
  }

  const { verdict, problem } = readVerdict(lines, judge);
  const doubt = verdict && doubtAbout(verdict, lines, judge, objections);
  const lacksReversal = judge === "senior-reviewer" && valuesOf(lines, "reversed by").length === 0;
  const problems = [
    problem,
    doubt,
    verdict && unlabelledTable(verdict, lines, objections),
    lacksReversal && NEEDS_REVERSAL,
  ].filter((found) => typeof found === "string");

  const isWords = (line: Line): boolean =>
    /^[^|]/.test(line.plain) && headingLevel(line) === 0 && !isKeywordLine(line);
  const established = readEstablished(lines);
  return {
    verdict: doubt ? undefined : verdict,
    objections,
    escalate,
    established,
    opening: readOpening(lines, blockerLines),
    ...readFileEntries(listed),
    gist: lines.find(isWords)?.plain ?? established[0],
    problems,
  };
}

/**
 * What counts of a reply, even if it can no longer be sent back. One that breaks its format opens no gate, but what it
 * says against the work is not lost.
 */
export function countedPart(
  text: string,
  judge: Judge,
  review: Review,
): Pick<Review, "verdict" | "objections"> {
  const { verdict, objections, problems } = review;
  if (problems.length === 0 || verdict?.startsWith("REQUEST")) return { verdict, objections };

  const objects = objections.some(({ status }) => status !== "resolved");
  const refusal = judge === "reviewer" && !objects && refusingLine(readLines(text));
  return { objections: refusal ? [...objections, { status: "new", text: refusal }] : objections };
}

/** Why a verdict that could open a gate is not believed. It is recognised whole, or asked about. */
function doubtAbout(
  verdict: Verdict,
  lines: Line[],
  judge: Judge,
  objections: Objection[],
): string | undefined {
  if (verdict.startsWith("REQUEST") || verdict === "REFRAME") return undefined;

  const standing = objections.find(({ status }) => status !== "resolved");
  if (verdict === "APPROVE" && standing) return approvesOver(standing);
  return unreadLine(lines, judge, verdict, objections);
}

/** Rows without labels cannot be told apart, so each could not be answered. */
function unlabelledTable(
  verdict: Verdict,
  lines: Line[],
  objections: Objection[],
): string | undefined {
  const hasTable = lines.some(({ plain }) =>
    /^\|.*\b(?:block|objection|issue|problem|B\d)/i.test(plain),
  );
  if (!verdict.startsWith("REQUEST") || objections.length > 0 || !hasTable) return undefined;
  return 'Its blockers have no labels. Start a line with each, as "B1:", "B2:" and so on.';
}

export function approvesOver({ id, status }: Objection): string {
  const other =
    status === "new"
      ? `it is only a remark, give it no number`
      : `it is wholly answered, write "${id}: resolved." and the evidence, with no reservation`;
  return `It approves while ${id} stands. If that blocks the work, give a verdict that blocks. If ${other}.`;
}

function tooMany(objections: Objection[], listed: string[]): string | undefined {
  if (objections.length > MAX_OBJECTIONS)
    return `It has over ${MAX_OBJECTIONS} blockers. Group them by their cause.`;
  const length = listed.reduce((sum, item) => sum + item.length, 0);
  return length > MAX_FILES_LENGTH
    ? 'Its "Files:" list is too long. Name folders instead.'
    : undefined;
}
