import { saveCache } from "../../platform/files.ts";
import { readJson } from "../../platform/json.ts";
import { type Project, privatePath } from "../../platform/project.ts";
import type { Snapshot } from "../protocol/entry.ts";
import { ABSENT } from "../snapshots/content-id.ts";
import { firstReleaseDigest } from "../snapshots/first-release.ts";
import { changedSince, fingerprints, idsAt, takeSnapshot } from "../snapshots/snapshot.ts";

/** Enough for the last dozen upgrades. */
const MAX_KEPT = 2000;

/** One file that the installer wrote, with its content ID before and after. */
type Rewrite = [path: string, before: string, after: string];

/** Runs the installer, and notes what it changed, so that no task is charged with that. */
export async function notingUpgrade<T>(project: Project, install: () => Promise<T>): Promise<T> {
  const { root } = project;
  const start = await takeSnapshot(project);
  // A task that began under the first release knows these files by their older digests.
  const older = new Map<string, string>();
  for (const path of Object.keys(start.files))
    older.set(path, await firstReleaseDigest(root, path));

  const result = await install();

  const written = await changedSince(root, start, await takeSnapshot(project));
  const before = await idsAt(root, start, written);
  const after = await fingerprints(root, written);
  const rewrites = written.flatMap((path) =>
    [before[path], older.get(path)].flatMap((id): Rewrite[] =>
      id ? [[path, id, after[path] ?? ABSENT]] : [],
    ),
  );

  const file = privatePath(project, "upgrades.json");
  if (file && rewrites.length > 0)
    saveCache(file, JSON.stringify([...readRewrites(project), ...rewrites].slice(-MAX_KEPT)));
  return result;
}

/** Those among the paths that nothing but the installer has changed since `base`. */
export async function changedByUpgrade(
  project: Project,
  base: Snapshot,
  paths: string[],
): Promise<string[]> {
  const rewrites = readRewrites(project);
  const written = new Set(rewrites.map(([path]) => path));
  const suspects = paths.filter((path) => written.has(path));

  const initial = await idsAt(project.root, base, suspects);
  const reachable = new Set(Object.entries(initial).map(([path, id]) => `${path}\0${id}`));
  for (const [path, before, after] of rewrites) {
    if (reachable.has(`${path}\0${before}`)) reachable.add(`${path}\0${after}`);
  }

  const now = await fingerprints(project.root, suspects);
  return suspects.filter((path) => reachable.has(`${path}\0${now[path]}`));
}

function readRewrites(project: Project): Rewrite[] {
  const rewrites = readJson<Rewrite[]>(privatePath(project, "upgrades.json") ?? "");
  return Array.isArray(rewrites) ? rewrites : [];
}
