import { statSync } from "node:fs";
import { resolve } from "node:path";
import { maskerFor } from "../../../core/archive/secrets.ts";
import { UsageError } from "../../../platform/errors.ts";
import { ifPresent, readText, writeAtomic } from "../../../platform/files.ts";
import type { Project } from "../../../platform/project.ts";
import type { ReportFilter } from "../selection.ts";
import { GENERATOR, renderPage } from "./document.ts";
import { gather } from "./gather.ts";

/** The JSON of `stats --html`. */
interface WrittenPage {
  file: string;
  bytes: number;
  tasks: number;
  entries: number;
  secrets: number;
  /** What `verify` found. */
  problems: number;
}

export async function writePage(
  project: Project,
  filter: ReportFilter,
  file: string,
): Promise<WrittenPage> {
  const path = resolve(file);
  checkTarget(path, file);

  const { content, secrets } = await gather(project, filter);
  const rendered = await renderPage(content);

  // Whatever else the page shows, such as a file's name, passes the scan too. So does what Markdown has unescaped.
  const lastScan = await maskerFor([rendered]);
  const page = lastScan.mask(rendered);
  writeAtomic(path, page);

  return {
    file: path,
    bytes: Buffer.byteLength(page),
    tasks: content.tasks.length,
    entries: content.entries.length,
    secrets: secrets + lastScan.count,
    problems: content.verification.problems.length,
  };
}

function checkTarget(path: string, given: string): void {
  const found = ifPresent(() => statSync(path));
  if (found ? !found.isFile() : /[\\/]$/.test(given))
    throw new UsageError(`${given} is not a file. Name one, such as report.html.`);
  if (found?.size && !readText(path)?.slice(0, 500).includes(GENERATOR.markup))
    throw new UsageError(
      `${given} exists and is not one of these pages. Name another file, or delete that one first.`,
    );
}
