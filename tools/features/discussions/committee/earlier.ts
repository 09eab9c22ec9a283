import { statSync } from "node:fs";
import { UsageError } from "../../../platform/errors.ts";
import { ifPresent, readText } from "../../../platform/files.ts";
import { oneLine } from "../../../platform/text.ts";
import type { Severity } from "./answers.ts";
import type { EarlierFinding } from "./tally.ts";

/** A finding's heading, a minor item, or an earlier finding that was not resolved. */
const FINDING =
  /^(?:### |[-*] (?:\*\*(?!Resolved)[^*]+\*\* )?)[FE][\d.]+ \((critical|major|minor|nit)\): (.+)$/i;

/** The findings that a report left standing. The report is read, not the archive, so that it can travel and be edited. */
export function readEarlier(path: string): { findings: EarlierFinding[]; thread?: string } {
  const text = ifPresent(() => statSync(path).isFile()) ? (readText(path) ?? "") : "";
  if (!/^# Committee review/im.test(text))
    throw new UsageError(
      `${path} is not a committee's report. Give --again a committee-review file.`,
    );

  const lines = text.split(/\r\n|\r|\n/).filter((line) => line.trim());
  const findings: EarlierFinding[] = [];

  for (const [index, line] of lines.entries()) {
    const [, severity, title] = FINDING.exec(line.trimEnd()) ?? [];
    if (!severity || !title) continue;

    const next = lines.slice(index + 1, index + 3);
    const end = next.findIndex((each) => FINDING.test(each) || /^(#|\s*[-*] \*\*)/.test(each));
    const detail = next
      .slice(0, end < 0 ? undefined : end)
      .map((each) => plain(each.replace(/^\s*[-*] /, "")));
    findings.push({
      id: `E${findings.length + 1}`,
      severity: severity.toLowerCase() as Severity,
      title: plain(title),
      detail: detail.join(" "),
    });
  }

  return { findings, thread: [...text.matchAll(/^Panel (committee-[0-9a-f]{8})\b/gm)].at(-1)?.[1] };
}

function plain(markdown: string): string {
  return oneLine(
    markdown.replace(/\\([^\p{L}\d\s])|`[^`]+`/gu, (found, escaped) => escaped ?? found),
    2000,
  );
}
