import { existsSync } from "node:fs";
import { join } from "node:path";
import { WORKSPACE } from "../../core/protocol/layout.ts";
import type { Project } from "../../platform/project.ts";
import type { NotableRun } from "../jobs/evidence.ts";

/** The runs that `status` and the briefing tell of. A clone that has made none does not load the code for jobs. */
export async function runNews(project: Project): Promise<NotableRun[]> {
  if (!existsSync(join(project.home, WORKSPACE, "runs"))) return [];

  const { notableRuns } = await import("../jobs/evidence.ts");
  return notableRuns(project);
}
