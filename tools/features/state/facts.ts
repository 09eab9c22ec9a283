import { type TaskState, taskId } from "../../core/protocol/names.ts";
import type { Problem } from "../../platform/findings.ts";
import { oneLine } from "../../platform/text.ts";
import { type Block, FACTS, sections } from "./outline.ts";

export interface Fact {
  line: number;
  text: string;
  /** The words in square brackets that may be task IDs, or GIVEN. */
  cites: string[];
  /** Also those of the bullets that hold it. */
  inherits: string[];
}

export interface FactReport {
  problems: Problem[];
  /** New facts that rest on nobody's review. */
  given: Fact[];
}

const GIVEN = "GIVEN";
const PLACEHOLDER = /^\W*(?:(?:none|nothing|no facts)(?: yet| so far)?|tbd|n\/a)?\W*$/i;

/** The bullets and table rows under "Established facts". A bullet that only labels those under it is no fact. */
export function factsOf(blocks: Block[]): Fact[] {
  const inside = [...new Set(sections(blocks, FACTS).flat())];
  const texts = new Map(inside.map((block) => [block, block.text]));
  for (const { parent, kind, text } of inside)
    if (parent && kind === "paragraph") texts.set(parent, `${texts.get(parent) ?? parent.text} ${text}`);
  const whole = (item: Block): string => texts.get(item) ?? item.text;
  const holders = new Set(inside.flatMap(({ parent, kind }) => (parent && kind === "item" ? parent : [])));
  const handedDown = new Map<Block, string[]>();
  const above = ({ parent }: Block): string[] => {
    if (parent && !handedDown.has(parent))
      handedDown.set(parent, [...new Set([...citations(whole(parent)), ...above(parent)])]);
    return (parent && handedDown.get(parent)) ?? [];
  };
  const isLabel = (item: Block): boolean =>
    citations(item.text).length === 0 && /:$|^\*\*[^*]+\*\*$|^\S+$/.test(item.source) && holders.has(item);
  return inside
    .filter(
      (block) => (block.kind === "item" || block.kind === "row") && !PLACEHOLDER.test(block.text) && !isLabel(block),
    )
    .map((item) => ({
      line: item.line,
      text: oneLine(whole(item)),
      cites: citations(whole(item)),
      inherits: above(item),
    }));
}

/** A fact that `earlier` lacks needs a source, and no fact may cite an overturned task. */
export function checkFacts(facts: Fact[], earlier: Fact[], stateOf: (id: string) => TaskState | undefined): FactReport {
  const known = new Set(earlier.map(({ text }) => text));
  const report: FactReport = { problems: [], given: [] };
  for (const fact of facts) {
    const cited = [...fact.cites, ...fact.inherits];
    const states = cited.map((id) => ({ id, state: stateOf(id) }));
    const refuse = (problem: string, remedy: string): void => {
      report.problems.push({ line: fact.line, problem, remedy });
    };
    const overturned = states.find(({ id, state }) => state === "overturned" && fact.cites.includes(id));
    const unsettled = states.find(({ state }) => state && state !== "accepted" && state !== "waived");
    if (overturned)
      refuse(`this fact cites ${overturned.id}, which is overturned`, "Remove the fact, or establish it again.");
    else if (known.has(fact.text)) continue;
    else if (unsettled)
      refuse(
        `this fact cites ${unsettled.id}, which is ${unsettled.state}`,
        'Keep it under "Open hypotheses" until a task that shows it is accepted.',
      );
    else if (cited.includes(GIVEN)) report.given.push(fact);
    else if (!states.some(({ state }) => state))
      refuse(
        cited.length > 0 ? `this fact cites ${cited[0]}, and no such task is on record` : "this fact has no source",
        'Cite an accepted task, as [CACHE_T1], or [given] if the user or a specification states it. Otherwise move it to "Open hypotheses".',
      );
  }
  return report;
}

function citations(text: string): string[] {
  return [...text.matchAll(/(?<![\p{L}\d_])\[([^[\]]{1,400})\]/gu)].flatMap(([, inside = ""]) =>
    /^\s*given\b/i.test(inside)
      ? GIVEN
      : inside.split(/[,;]/).flatMap((word) => taskId(word.replaceAll("`", "")) ?? []),
  );
}
