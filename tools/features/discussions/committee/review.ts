import { findQuote } from "../seats/citations.ts";
import type { CitableSource, ProjectFiles } from "../seats/sources.ts";
import type { WrittenFinding, WrittenReview } from "./answers.ts";
import type { MemberReview, PanelFinding } from "./state.ts";
import type { ReviewTarget } from "./target.ts";

/** Fewer characters than this cannot say what was examined. */
const SHALLOW = 200;

/** Checks a review's citations, and lists the reasons to send it back. `place` is its author's number on the panel. */
export async function checkReview(
  written: WrittenReview,
  author: string,
  place: number,
  target: ReviewTarget,
  projectFiles: ProjectFiles,
): Promise<MemberReview> {
  const findings: PanelFinding[] = [];
  let onTarget = false;

  for (const [index, finding] of written.findings.entries()) {
    const file = finding.file.replaceAll("\\", "/").replace(/^\.\/|:\d[\d:-]*$/g, "");
    const own = inTarget(target, file);
    onTarget ||= own.length > 0;

    // A change shows only part of a file, so the rest of it may be quoted too.
    const cited = locate(
      finding,
      own.length > 0 && !target.isChange ? own : [...own, ...(await projectFiles.find(file))],
    );

    findings.push({ ...finding, file, ...cited, id: `F${place}.${index + 1}`, author });
  }

  const substance = [
    written.summary,
    ...written.doneWell,
    ...findings.map(({ detail }) => detail),
    ...written.earlier.map(({ reason }) => reason),
  ];

  const faults = [
    substance.join("").length < SHALLOW && "It is too thin to show what was examined.",
    target.concrete && findings.length > 0 && !onTarget && "No finding cites the target.",
    ...findings.map(
      ({ citation, title, file }) =>
        citation === "not found" && `The quotation for "${title}" is not in ${file}.`,
    ),
  ];

  return { ...written, findings, faults: faults.filter((fault) => fault !== false) };
}

/** A review that was sent back keeps the findings of its draft whose quotations held, so that none is lost. */
export function withKept(second: WrittenReview, draft?: MemberReview): WrittenReview {
  const repeated = ({ title, quote, severity }: PanelFinding): boolean =>
    second.findings.some(
      (each) => each.title === title || (each.quote === quote && each.severity === severity),
    );
  const kept =
    draft?.findings.filter((finding) => finding.citation !== "not found" && !repeated(finding)) ??
    [];
  return { ...second, findings: [...kept, ...second.findings] };
}

/** A member may cite a material by a shorter name, or by the path at which it read it. */
function inTarget({ materials }: ReviewTarget, file: string): CitableSource[] {
  const exact = materials.filter(({ name }) => name === file);
  const near = materials.filter(
    ({ name }) => name.endsWith(`/${file}`) || file.endsWith(`/${name}`),
  );
  return (exact.length > 0 ? exact : near).flatMap(({ sources }) => sources);
}

/** A true quotation with a wrong line number is put right, since it was not invented. */
function locate(
  { quote, line }: WrittenFinding,
  sources: CitableSource[],
): Pick<PanelFinding, "citation"> & Partial<PanelFinding> {
  for (const spelling of new Set([quote, quote.replace(/^ *\d*\t[-+]?|^[-+]/gm, "")])) {
    for (const source of sources) {
      const found = findQuote(source, spelling, line);
      if (found !== undefined) return { citation: "found", file: source.name, line: found };
    }
  }
  const opaque = sources.find(({ text }) => text === undefined);
  return opaque ? { citation: "unchecked", file: opaque.name } : { citation: "not found" };
}
