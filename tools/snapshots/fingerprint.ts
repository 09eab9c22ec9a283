import { lstatSync, readFileSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { ifPresent, sha256 } from "../platform/files.ts";

export const ABSENT = "absent";
export const FOLDER = "folder";
/** Above this, size and time of change stand in for the content, so that a large output does not slow each hook. */
export const MAX_HASHED_BYTES = 32 * 2 ** 20;

/** A digest that changes with a file's content or its executable bit, and not when git commits or checks it out. */
export function fileFingerprint(root: string, path: string): string {
  const file = join(root, path);
  const digest = ifPresent(() => {
    const stats = lstatSync(file);
    if (stats.isSymbolicLink()) return `link:${sha256(readlinkSync(file))}`;
    if (stats.isDirectory()) return FOLDER;
    if (!stats.isFile() || stats.size > MAX_HASHED_BYTES) return `large:${stats.size}:${stats.mtimeMs}`;
    return sha256(readFileSync(file)) + (stats.mode & 0o100 ? "+x" : "");
  });
  return digest ?? ABSENT;
}
