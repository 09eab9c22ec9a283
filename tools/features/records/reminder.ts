import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Ledger } from "../../core/gates/ledger.ts";
import { openBlockers } from "../../core/gates/task.ts";
import { KIT, RECORDS } from "../../core/protocol/layout.ts";
import { recordPath } from "../../core/records/record.ts";
import { gitList } from "../../platform/git.ts";
import type { Project } from "../../platform/project.ts";
import { listSome } from "../../platform/text.ts";

/** One line, if a commit of these paths would hold blocked work without its record as that is now. */
export async function unrecordedWork(
  project: Project,
  { tasks }: Ledger,
  staged: string[],
): Promise<string | undefined> {
  const committing = new Set(staged);
  const blocked = [...tasks.values()]
    .filter((task) => !task.closed && openBlockers(task).length > 0)
    .filter(({ files }) => files.some((path) => committing.has(path)));
  if (blocked.length === 0) return undefined;

  const unstaged = new Set(
    await gitList(project.root, ["ls-files", "-z", "--modified", "--others", "--", RECORDS]),
  );
  const isMissing = (id: string): boolean => !existsSync(join(project.root, recordPath(id)));
  const ids = blocked
    .map(({ id }) => id)
    .filter((id) => isMissing(id) || unstaged.has(recordPath(id)));
  if (ids.length === 0) return undefined;

  const add = `git add ${ids.map(recordPath).join(" ")}`;
  const remedy = ids.some(isMissing) ? `${KIT} verify --records && ${add}` : add;
  return `This commit has blocked work of ${listSome(ids)} without its record. So that teammates see the blocker, run: ${remedy}`;
}
