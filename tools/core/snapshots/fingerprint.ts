import { lstatSync, readFileSync, readlinkSync, type Stats } from "node:fs";
import { join } from "node:path";
import { ifPresent, readText, SETTLED_MS, saveCache, sha256 } from "../../platform/files.ts";
import { findProject, privatePath } from "../../platform/project.ts";

export const ABSENT = "absent";
export const FOLDER = "folder";
/** Above this, size and time of change stand in for the content, so that a large output does not slow each hook. */
export const MAX_HASHED_BYTES = 32 * 2 ** 20;
const REMEMBERED_ABOVE_BYTES = 2 ** 18;

/** A digest that changes with a file's content or its executable bit, and not when git commits or checks it out. */
export function fileFingerprint(root: string, path: string): string {
  const file = join(root, path);
  const digest = ifPresent(() => {
    const stats = lstatSync(file);
    if (stats.isSymbolicLink()) return `link:${sha256(readlinkSync(file))}`;
    if (stats.isDirectory()) return FOLDER;
    if (!stats.isFile() || stats.size > MAX_HASHED_BYTES) return `large:${stats.size}:${stats.mtimeMs}`;
    return contentDigest(root, file, stats) + (stats.mode & 0o100 ? "+x" : "");
  });
  return digest ?? ABSENT;
}

/** Experiments leave gigabytes of untracked output, so a large file is read again only once it has been touched. */
function contentDigest(root: string, file: string, { size, ino, mtimeMs, ctimeMs }: Stats): string {
  const cache = size > REMEMBERED_ABOVE_BYTES && privatePath(findProject(root), "digests", sha256(file));
  const stamp = `${size} ${ino} ${mtimeMs} ${ctimeMs} `;
  const known = cache ? readText(cache) : undefined;
  if (known?.startsWith(stamp)) return known.slice(stamp.length);
  const settled = Date.now() - ctimeMs > SETTLED_MS;
  const digest = sha256(readFileSync(file));
  if (cache && settled) saveCache(cache, stamp + digest);
  return digest;
}
