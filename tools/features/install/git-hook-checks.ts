import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { KIT, STATE_FILE } from "../../core/protocol/layout.ts";
import { readText, temporaryFolder } from "../../platform/files.ts";
import { git, gitAnswer } from "../../platform/git.ts";
import { OLDEST_NODE } from "../../platform/node-version.ts";
import type { Project } from "../../platform/project.ts";
import { oneLine } from "../../platform/text.ts";
import { check } from "./check.ts";
import type { DoctorCheck } from "./client.ts";
import { hasOtherCallLines } from "./hook-lines.ts";
import { CHECK_IN_CI, type HookPlace, hookPlaces } from "./hook-places.ts";
import { hookRisks } from "./hook-risks.ts";
import { tryHook } from "./hook-trial.ts";
import { lefthookLimits } from "./lefthook.ts";
import { runInGitShell, type ShellResult } from "./shell.ts";

const STAYS = "the commit check stays in place";

export async function gitHookChecks(
  project: Required<Project>,
  script: string,
): Promise<DoctorCheck[]> {
  const { root } = project;
  const places = await hookPlaces(project, script);

  const [fault, ...reached] = await Promise.all([
    tryScript(project, script),
    ...places.map((place) => reachCheck(root, place, script)),
  ]);
  const risks = hookRisks(root, places, script).map(({ problem, fix }) =>
    check(STAYS, problem, `${fix}\n${CHECK_IN_CI}`, true),
  );

  const fix = /node is not on PATH|needs Node/.test(fault || "")
    ? `Put Node ${OLDEST_NODE} or later on the PATH of the program that runs git.`
    : `Delete ${script} if it is there, and run init again.`;
  return [...reached, check("the commit check tells good from bad", fault, fix), ...risks];
}

/** What `init` must say once it has written the hooks. Only a manager can still keep its fresh lines from running. */
export async function gitHookWarnings(
  project: Required<Project>,
  script: string,
  isWritten: boolean,
): Promise<string[]> {
  const { root } = project;
  const places = await hookPlaces(project, script);

  const managed = places.filter(({ manager, state }) => isWritten && manager && state === "wired");
  const tried = await Promise.all(managed.map((place) => reachCheck(root, place, script)));
  const failure = tried.find(({ status }) => status === "fail");
  if (failure) return [`The commit check is not active yet.\n${failure.problem}\n${failure.fix}`];

  const risks = hookRisks(root, places, script).map(({ problem, fix }) => `${problem} ${fix}`);
  return risks.length > 0 ? [[...risks, CHECK_IN_CI].join("\n")] : [];
}

/** Only a run of the hook can pass this. */
async function reachCheck(root: string, place: HookPlace, script: string): Promise<DoctorCheck> {
  const { event, file, state, manual, manager } = place;
  const name = `git runs the check at ${event}`;
  const init = `Run "${KIT} init".`;

  if (state === "closed")
    return check(name, `Git does not reach ${script}.`, `${manual}\n${CHECK_IN_CI}`);
  if (state !== "wired")
    return check(name, `${file} does not call ${script}.`, `${init}\n${CHECK_IN_CI}`);

  if (hasOtherCallLines(readText(file) ?? "", file, script))
    return check(
      name,
      `Not tested: the kit's lines in ${file} are edited, or from another release.`,
      init,
      true,
    );

  const trial = await tryHook(root, place, script);
  if (trial.result === "refuses") return { name, status: "ok" };

  if (trial.result === "untried") {
    const byHand = `To test it yourself, try to commit a ${STATE_FILE} that has no next action.`;
    return check(name, `Not tested: ${trial.reason}`, `${byHand}\n${CHECK_IN_CI}`, true);
  }

  const limits =
    manager === "lefthook"
      ? lefthookLimits(root).map(({ problem, fix }) => `${problem} ${fix}`)
      : [];
  const advice =
    limits.length > 0
      ? limits
      : [`See that ${manager ?? "the hook"} is installed, up to date and not turned off.`];
  return check(name, trial.reason, [...advice, CHECK_IN_CI].join("\n"));
}

/** Runs our script alone in the project, on an index and an object store of its own. */
async function tryScript(
  { root, gitDir }: Required<Project>,
  script: string,
): Promise<string | false> {
  if (!existsSync(join(root, script))) return `${script} is missing.`;

  using folder = temporaryFolder();
  const scratch = folder.path;

  const env = {
    GIT_INDEX_FILE: join(scratch, "index"),
    GIT_OBJECT_DIRECTORY: join(scratch, "objects"),
    GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(join(gitDir, "objects")),
  };
  const checkState = async (input: string): Promise<ShellResult> => {
    const blob = await git(root, ["hash-object", "-w", "--stdin"], { env, input });
    await git(root, ["update-index", "--add", "--cacheinfo", `100644,${blob},${STATE_FILE}`], {
      env,
    });
    return runInGitShell('sh "$1"', [script], { cwd: root, env });
  };

  mkdirSync(env.GIT_OBJECT_DIRECTORY);
  await gitAnswer(root, ["read-tree", "HEAD"], { env });

  const good = await checkState("## Next highest-value action\nTest the commit check.\n");
  if (good.failed) return `It refused a good state file: ${oneLine(good.all, 200)}`;

  const bad = await checkState("A state file with no next action.\n");
  return !bad.failed && "It let a broken state file through.";
}
