import { existsSync, mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { KIT, STATE_FILE } from "../../core/protocol/layout.ts";
import { git } from "../../platform/git.ts";
import type { Project } from "../../platform/project.ts";
import { oneLine } from "../../platform/text.ts";
import { check } from "./check.ts";
import type { DoctorCheck } from "./client.ts";
import { hookPlaces } from "./hook-places.ts";

export async function gitHookChecks(project: Required<Project>, script: string): Promise<DoctorCheck[]> {
  const places = await hookPlaces(project, script);
  const wired = places.map(({ event, file, state, manual }) =>
    check(
      `git runs the check at ${event}`,
      state !== "active" && `${file} does not call ${script}.`,
      manual ?? `Run "${KIT} init".`,
    ),
  );
  const fix = `Delete ${script} if it is there, and run init again.`;
  return [...wired, check("the commit check tells good from bad", await tryScript(project, script), fix)];
}

/** Runs only our script, on an index of its own: the user's other hooks may stash or reformat their work. */
async function tryScript({ root, gitDir }: Required<Project>, script: string): Promise<string | false> {
  if (!existsSync(join(root, script))) return `${script} is missing.`;
  const { execa } = await import("execa");
  const scratch = mkdtempSync(join(tmpdir(), "four-powers-"));
  const env = {
    GIT_INDEX_FILE: join(scratch, "index"),
    GIT_OBJECT_DIRECTORY: join(scratch, "objects"),
    GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(join(gitDir, "objects")),
  };
  const stage = async (input: string): Promise<{ failed: boolean; stderr: string }> => {
    const blob = await git(root, ["hash-object", "-w", "--stdin"], { env, input });
    await git(root, ["update-index", "--add", "--cacheinfo", `100644,${blob},${STATE_FILE}`], { env });
    return execa("sh", [script], { cwd: root, env, stdin: "ignore", reject: false, timeout: 30_000 });
  };
  try {
    mkdirSync(env.GIT_OBJECT_DIRECTORY);
    await git(root, ["read-tree", "HEAD"], { env }).catch(() => "There is no commit yet.");
    const good = await stage("## Next highest-value action\nTest the commit check.\n");
    if (good.failed) return `It refused a good state file: ${oneLine(good.stderr, 200)}`;
    return !(await stage("A state file with no next action.\n")).failed && "It let a broken state file through.";
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}
