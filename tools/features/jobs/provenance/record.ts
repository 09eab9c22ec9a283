import { isAbsolute } from "node:path";
import type { RunExecutable } from "../../../core/protocol/run.ts";
import { takeSnapshot } from "../../../core/snapshots/snapshot.ts";
import { explain } from "../../../platform/errors.ts";
import { gitList } from "../../../platform/git.ts";
import type { Project } from "../../../platform/project.ts";
import type { Run } from "../runs/folder.ts";
import { scratchOrigin } from "../scratch.ts";
import { commandFiles } from "./command-files.ts";
import { describeExecutables } from "./executables.ts";
import { savePatch } from "./patch.ts";
import { keepScripts } from "./scripts.ts";

type Provenance = Pick<Run, "snapshot" | "unsaved" | "patchBase" | "scripts" | "executables">;

/**
 * Records the code that these commands are about to run. A failure here warns and does not stop the work. The reviewer
 * is then told that the code is not known.
 */
export async function recordProvenance(
  project: Project,
  { dir, cwd, started }: Run,
  commands: string[][],
  warn: (text: string) => void,
): Promise<Provenance> {
  const attempt = async <T>(what: string, step: () => T | Promise<T>): Promise<T | undefined> => {
    try {
      return await step();
    } catch (error) {
      warn(`${what} not recorded: ${explain(error)}`);
      return undefined;
    }
  };

  const files = await attempt("The scripts are", () => commandFiles(commands, cwd, project.root));
  const scripts =
    files && (await attempt("The scripts are", () => keepScripts(project, files.scripts, dir)));
  const executables =
    files &&
    (await attempt("The program is", () =>
      describeExecutables(project, files.executables, started),
    ));

  const snapshot = project.gitDir
    ? await attempt("The commit is", () => takeSnapshot(project))
    : undefined;
  if (!snapshot) return { scripts, executables };

  // A commit that was made in a scratch copy goes with the copy, so the patch starts from one that stays.
  const copied = scratchOrigin(project)?.head;
  const patchBase = copied && snapshot.head && copied !== snapshot.head ? copied : undefined;
  const uncommitted = Object.keys(snapshot.files);
  const ownScripts = (scripts ?? [])
    .map(({ path }) => path)
    .filter((path) => !isAbsolute(path) && !path.startsWith("../"));

  const unsaved = await attempt("The uncommitted changes are", async () => {
    const since = ["diff-tree", "-r", "-z", "--name-only", "--no-renames", `${patchBase}`, "HEAD"];
    const committed = patchBase ? await gitList(project.root, since) : [];
    return savePatch(
      project,
      patchBase ?? snapshot.head,
      [...uncommitted, ...ownScripts, ...committed],
      dir,
    );
  });
  return { scripts, executables, snapshot, patchBase, unsaved: unsaved ?? uncommitted };
}

/** The programs that differ from those at the run's start, as after `make && ./bench`. */
export async function rebuiltExecutables(
  project: Project,
  run: Run,
): Promise<RunExecutable[] | undefined> {
  if (run.launch) return undefined;

  const files = await commandFiles([run.command], run.cwd, project.root);
  const now = await describeExecutables(project, files.executables, run.started);
  const rebuilt = now.filter(
    ({ path, modified }) =>
      !run.executables?.some((before) => before.path === path && before.modified === modified),
  );
  return rebuilt.length > 0 ? rebuilt : undefined;
}
