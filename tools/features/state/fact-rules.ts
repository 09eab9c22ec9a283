import type { TaskState } from "../../core/protocol/names.ts";
import type { Problem } from "../../platform/findings.ts";
import { oneLine } from "../../platform/text.ts";
import { type Fact, GIVEN } from "./facts.ts";
import { unsupportedFigure } from "./figures.ts";

/** What is on record of a cited task. */
export interface FactSource {
  state: TaskState;
  established?: string[];
  opening?: string;
}

export interface FactReport {
  /** They may quote a reviewer, so mask secrets before they are shown. */
  problems: Problem[];
  /** New facts that rest on nobody's review. */
  given: Fact[];
}

type Citation = FactSource & { id: string };
type Refusal = Omit<Problem, "line">;

/** A fact that `earlier` lacks needs a source that shows it, and no fact may cite an overturned task. */
export function checkFacts(
  facts: Fact[],
  earlier: Fact[],
  sourceOf: (id: string) => FactSource | undefined,
): FactReport {
  const known = new Set(earlier.map(identity));
  const report: FactReport = { problems: [], given: [] };

  for (const fact of facts) {
    const cited = [...new Set([...fact.cites, ...fact.inherits])];
    const sources = cited.flatMap((id) => {
      const source = sourceOf(id);
      return source ? { id, ...source } : [];
    });

    const isNew = !known.has(identity(fact));
    const refusal =
      overturned(fact, sources) ?? (isNew ? unsupported(fact, cited, sources) : undefined);
    if (refusal) report.problems.push({ line: fact.line, ...refusal });
    else if (isNew && cited.includes(GIVEN)) report.given.push(fact);
  }
  return report;
}

/** A fact that loses the source above it, or comes under another, is a new fact. */
function identity({ text, cites, inherits }: Fact): string {
  return cites.length > 0 ? text : `${text}\n${inherits}`;
}

function overturned({ cites }: Fact, sources: Citation[]): Refusal | undefined {
  const source = sources.find(({ id, state }) => state === "overturned" && cites.includes(id));
  if (!source) return undefined;
  return {
    problem: `this fact cites ${source.id}, which is overturned`,
    remedy: "Remove the fact, or establish it again.",
  };
}

function unsupported(fact: Fact, cited: string[], sources: Citation[]): Refusal | undefined {
  const unsettled = sources.find(({ state }) => state !== "accepted" && state !== "waived");
  if (unsettled) {
    return {
      problem: `this fact cites ${unsettled.id}, which is ${unsettled.state}`,
      remedy: 'Keep it under "Open hypotheses" until a task that shows it is accepted.',
    };
  }

  if (sources.length === 0 && !cited.includes(GIVEN)) {
    return {
      problem:
        cited.length > 0
          ? `this fact cites ${cited[0]}, and no such task is on record`
          : "this fact has no source",
      remedy:
        'Cite an accepted task, as [CACHE_T1], or [given] if the user or a specification states it. Otherwise move it to "Open hypotheses".',
    };
  }

  return overstated(fact, sources);
}

function overstated({ text }: Fact, sources: Citation[]): Refusal | undefined {
  const stating = sources.filter(
    ({ state, established }) => state === "accepted" && established?.length,
  );
  if (stating.length === 0) return undefined;

  const claims = sources.flatMap(({ established, opening }) => established ?? opening ?? []);
  const figure = unsupportedFigure(text, claims);
  if (!figure) return undefined;

  const lines = stating.flatMap(({ id, established = [] }) =>
    established.map((claim) => `\n  [${id}] Established: ${oneLine(claim)}`),
  );
  return {
    problem: `this fact says ${figure.written}, which the review did not establish`,
    remedy: `Keep to the reviewer's figures and limits, or have the new figure reviewed.${lines.join("")}`,
  };
}
