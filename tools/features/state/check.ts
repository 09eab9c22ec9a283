import { readFileSync, statSync } from "node:fs";
import type { Settings } from "../../core/protocol/settings.ts";
import { UsageError } from "../../platform/errors.ts";
import { decode, ifPresent } from "../../platform/files.ts";
import type { Finding } from "../../platform/findings.ts";
import { contentProblems, sizeProblems } from "./budget.ts";
import { type Block, MAX_PARSED_BYTES, outline } from "./outline.ts";

const MAX_READ_BYTES = 64 * MAX_PARSED_BYTES;

export function checkStateFile(path: string, file: string, limits: Settings["state"]): Finding[] {
  const stats = ifPresent(() => statSync(path));
  if (!stats?.isFile())
    throw new UsageError(`${file} is not a file. Name the state file, or create it with "init".`);
  if (stats.size > MAX_READ_BYTES)
    throw new UsageError(`${file} is far too large for a state file. Name the right one.`);
  return checkState(decode(readFileSync(path)), file, limits).findings;
}

export function checkState(
  text: string,
  file: string,
  limits: Settings["state"],
): { findings: Finding[]; blocks: Block[] } {
  const readable = text.length <= MAX_PARSED_BYTES && !text.includes("\0");
  const blocks = readable ? outline(text) : [];
  const problems = text.includes("\0")
    ? [{ line: 1, problem: "the file is not UTF-8 text", remedy: "Save it as UTF-8." }]
    : [...sizeProblems(text, limits), ...(readable ? contentProblems(blocks, limits) : [])];
  return {
    findings: problems.sort((a, b) => a.line - b.line).map((problem) => ({ file, ...problem })),
    blocks,
  };
}
