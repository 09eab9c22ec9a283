import { rmdirSync, rmSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { listFolder } from "../../platform/files.ts";
import { type Project, privatePath } from "../../platform/project.ts";

const COMPILED_BUNDLE = /^v\d+\.\d+\.\d+.*-lib-/;

/** The first release kept compiled code and statistics, which nothing reads now. One that cannot go does no harm. */
export function removeOldCaches(project?: Project): void {
  const folder = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "four-powers");
  const statistics = project && privatePath(project, "figures.json");

  try {
    if (statistics) rmSync(statistics, { force: true });
    for (const name of listFolder(folder))
      if (COMPILED_BUNDLE.test(name)) rmSync(join(folder, name));
    rmdirSync(folder);
  } catch {}
}
