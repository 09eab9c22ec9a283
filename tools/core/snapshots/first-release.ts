import { existsSync, readFileSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { sha256 } from "../../platform/files.ts";
import { onDisk } from "../../platform/git.ts";
import { findProject } from "../../platform/project.ts";
import { ABSENT, FOLDER } from "./content-id.ts";
import { isReadable, MAX_HASHED_BYTES, sizeAndTime } from "./fingerprint.ts";
import { statsOf } from "./stats.ts";
import { readStatus } from "./status.ts";

/** A file's digest as the first release computed it, so that its approvals keep their meaning. */
export async function firstReleaseDigest(root: string, path: string): Promise<string> {
  const stats = statsOf(root, path);
  if (!stats) return ABSENT;
  if (stats.isSymbolicLink()) return `link:${sha256(readlinkSync(onDisk(root, path)))}`;
  if (stats.isDirectory())
    return existsSync(join(root, path, ".git")) ? repositoryDigest(join(root, path)) : FOLDER;
  if (!stats.isFile() || stats.size > MAX_HASHED_BYTES || !isReadable(root, path))
    return sizeAndTime(stats);

  return sha256(readFileSync(onDisk(root, path))) + (stats.mode & 0o100 ? "+x" : "");
}

async function repositoryDigest(root: string): Promise<string> {
  const { head, changed, untracked } = await readStatus(findProject(root));
  const files: Record<string, string> = {};
  for (const path of [...changed, ...untracked]) files[path] = await firstReleaseDigest(root, path);
  return `repository:${sha256(JSON.stringify([head, files]))}`;
}
