import { statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { RunExecutable } from "../../../core/protocol/run.ts";
import { isInside, realPath } from "../../../platform/files.ts";
import { gitList } from "../../../platform/git.ts";
import { findProject, type Project } from "../../../platform/project.ts";
import { listSome } from "../../../platform/text.ts";
import { fileDigest } from "./digest.ts";
import { COMPILED_SOURCES } from "./file-kinds.ts";
import { recordedPath } from "./scripts.ts";

/** Identifies each program. Git ignores what a build makes, so the run's commit says nothing about it. */
export async function describeExecutables(
  project: Project,
  files: Iterable<string>,
  started: string,
): Promise<RunExecutable[]> {
  const executables: RunExecutable[] = [];
  for (const file of new Set([...files].map(realPath))) {
    const { mtime, mtimeMs } = statSync(file);
    const doubt =
      misplaced(project, file) ?? (await outdated(project, file, mtimeMs, Date.parse(started)));
    const path = recordedPath(project, file);
    executables.push({
      path,
      sha256: fileDigest(project, file),
      modified: mtime.toISOString(),
      doubt,
    });
  }

  return executables;
}

function misplaced({ root, gitDir }: Project, file: string): string | undefined {
  const owner = findProject(dirname(file));
  if (gitDir && owner.gitDir === gitDir && owner.root !== root) return "it is in another worktree";

  const isInstalled =
    /^s?bin$/.test(basename(dirname(file))) || /[\\/](?:lib\w*|node_modules)[\\/]/.test(file);
  return isInside(root, file) || isInstalled ? undefined : "it is outside this worktree";
}

/** The test that `make` would apply, to the sources as they were when the run began. */
async function outdated(
  { root, gitDir }: Project,
  file: string,
  built: number,
  started: number,
): Promise<string | undefined> {
  if (!gitDir || !isInside(root, file) || /[\\/]node_modules[\\/]/.test(file)) return undefined;

  const patterns = COMPILED_SOURCES.map((ending) => `:(icase)*.${ending}`);
  const sources = await gitList(root, [
    "ls-files",
    "-zco",
    "--exclude-standard",
    "--",
    ...patterns,
  ]);
  const newer = sources.filter((path) => {
    const written = statSync(join(root, path), { throwIfNoEntry: false })?.mtimeMs ?? 0;
    return written > built && written <= started + 1;
  });
  return newer.length > 0 ? `it is older than ${listSome(newer, 3)}` : undefined;
}
