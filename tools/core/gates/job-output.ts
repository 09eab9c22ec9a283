import { join } from "node:path";
import { listFolder } from "../../platform/files.ts";
import { readJson } from "../../platform/json.ts";
import type { Project } from "../../platform/project.ts";
import type { ScopePart } from "../protocol/entry.ts";
import { WORKSPACE } from "../protocol/layout.ts";
import { CLOCK_TICK_MS } from "../snapshots/bulk.ts";
import { MODES } from "../snapshots/content-id.ts";
import { idOfStart } from "../snapshots/fingerprint.ts";
import { isSource } from "../snapshots/kinds.ts";
import { statsOf } from "../snapshots/stats.ts";

/** From when to when a run lived, in milliseconds. One that has not ended lives for ever. */
type Lifetime = [number, number];

/** Whether a job could be writing an untracked file like this one. Programs and their sources are never output. */
export function mayBeOutput(path: string, id: string): boolean {
  return !isSource(path) && (id.startsWith(`${MODES.file}:`) || id.startsWith("large:"));
}

/** Those among some changed files that are jobs' output: untracked, and only grown, while a run lived. */
export async function jobOutput(
  project: Project,
  { files, mayGrow = {} }: Pick<ScopePart, "files" | "mayGrow">,
  changed: string[],
): Promise<string[]> {
  const suspects = changed.filter((path) => Object.hasOwn(mayGrow, path));
  const output: string[] = [];
  for (const path of writtenDuringRuns(project, suspects)) {
    if (await hasOnlyGrown(project.root, path, files[path] ?? "", mayGrow[path] ?? 0))
      output.push(path);
  }
  return output;
}

/** The files that were last written while some run lived, whatever its task. With `stillAlive`, one that still does. */
export function writtenDuringRuns(project: Project, paths: string[], stillAlive = false): string[] {
  if (paths.length === 0) return [];

  const lifetimes = runLifetimes(project).filter(
    ([, end]) => !stillAlive || end === Number.POSITIVE_INFINITY,
  );
  return paths.filter((path) => {
    const written = statsOf(project.root, path)?.mtimeMs;
    return (
      written !== undefined &&
      lifetimes.some(([start, end]) => written >= start - CLOCK_TICK_MS && written <= end + 1)
    );
  });
}

/** Whether a file is longer than it was, and still begins with all that it held. */
export async function hasOnlyGrown(
  root: string,
  path: string,
  id: string,
  size: number,
): Promise<boolean> {
  const stats = statsOf(root, path);
  if (!stats?.isFile() || stats.size <= size) return false;
  return id.startsWith("large:") || (await idOfStart(root, path, size)) === id;
}

/** From the runs' folders, since the fold knows only the runs that name a task. */
function runLifetimes({ home }: Project): Lifetime[] {
  const runs = join(home, WORKSPACE, "runs");
  return listFolder(runs).flatMap((name): Lifetime[] => {
    const started = readJson<{ started?: string }>(join(runs, name, "run.json"))?.started;
    if (!started) return [];

    const endFile = join(name, "end.json");
    const noticed = statsOf(runs, endFile)?.mtimeMs ?? Number.POSITIVE_INFINITY;
    const ended = readJson<{ time?: string }>(join(runs, endFile))?.time;
    // A scheduler gives its times in whole seconds.
    const slack = ended?.endsWith(".000Z") ? 1000 : 0;
    return [[Date.parse(started), ended ? Date.parse(ended) + slack : noticed]];
  });
}
