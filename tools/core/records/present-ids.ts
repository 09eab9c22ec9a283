import { basename } from "node:path";
import { SETTLED_MS, saveCache } from "../../platform/files.ts";
import { gitAnswer } from "../../platform/git.ts";
import { readJson } from "../../platform/json.ts";
import { type Project, privatePath } from "../../platform/project.ts";
import type { Fingerprints } from "../protocol/entry.ts";
import { ABSENT } from "../snapshots/content-id.ts";
import { statsOf } from "../snapshots/stats.ts";

/** A missing file that git ignores, such as a large input, which only some clones ever have. */
export const NOT_IN_THIS_CLONE = "ignored";

const READERS = { git: gitIds, "first-release": firstReleaseDigests };

/** What these files hold now. `status` asks this of every accepted file, so only those that were touched are read. */
export async function presentIds(
  project: Project,
  kind: keyof typeof READERS,
  paths: string[],
): Promise<Map<string, { id: string }>> {
  if (paths.length === 0) return new Map();

  const { root } = project;
  const cacheFile = privatePath(project, "records", `${basename(root)}.${kind}-ids.json`);
  const cache = new Map(
    cacheFile ? readJson<[string, { stamp: string; id: string }][]>(cacheFile) : [],
  );

  const unread = new Map<string, string>();
  for (const path of new Set(paths)) {
    const stamp = stampOf(root, path);
    if (!stamp || cache.get(path)?.stamp !== stamp) unread.set(path, stamp);
  }
  if (unread.size === 0) return cache;

  const ids = await READERS[kind](root, [...unread.keys()]);
  const missing = [...unread.keys()].filter((path) => ids[path] === ABSENT);
  const ignored = await ignoredAmong(root, missing);
  for (const [path, stamp] of unread) {
    cache.set(path, { stamp, id: ignored.has(path) ? NOT_IN_THIS_CLONE : (ids[path] ?? ABSENT) });
  }

  if (cacheFile && [...unread.values()].some(Boolean))
    saveCache(cacheFile, JSON.stringify([...cache]));
  return cache;
}

/** Empty where the stamp could hide a change: for a submodule, and for a file that changed a moment ago. */
function stampOf(root: string, path: string): string {
  const stats = statsOf(root, path);
  if (!stats) return ABSENT;
  return stats.isDirectory() || Date.now() - stats.ctimeMs < SETTLED_MS
    ? ""
    : `${stats.size} ${Math.round(stats.ctimeMs)}`;
}

async function gitIds(root: string, paths: string[]): Promise<Fingerprints> {
  const { fingerprints } = await import("../snapshots/snapshot.ts");
  return fingerprints(root, paths);
}

async function firstReleaseDigests(root: string, paths: string[]): Promise<Fingerprints> {
  const { firstReleaseDigest } = await import("../snapshots/first-release.ts");

  const digests: Fingerprints = {};
  for (const path of paths) digests[path] = await firstReleaseDigest(root, path);
  return digests;
}

async function ignoredAmong(root: string, paths: string[]): Promise<Set<string>> {
  if (paths.length === 0) return new Set();

  const listed = await gitAnswer(root, ["check-ignore", "-z", "--stdin"], {
    input: paths.join("\0"),
  });
  return new Set(listed?.split("\0"));
}
