import { lstatSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Snapshot } from "../../../core/protocol/entry.ts";
import { ifPresent } from "../../../platform/files.ts";
import { git, gitBytes } from "../../../platform/git.ts";
import type { Project } from "../../../platform/project.ts";
import { FILES } from "./folder.ts";

/** Larger files are data, not code. The snapshot still has their digests. */
const MAX_FILE_BYTES = 2 ** 20;
const MAX_PATCH_BYTES = 16 * 2 ** 20;

/** Saves the uncommitted changes, new files too, as a patch on the commit. Returns the paths that it left out. */
export async function savePatch(
  { root, gitDir = "" }: Project,
  { head, files }: Snapshot,
  dir: string,
): Promise<string[]> {
  const { saved, unsaved } = smallestFirst(root, Object.keys(files));
  if (saved.length === 0) return unsaved;
  // An index and an object store of its own leave the user's untouched, and work where .git is read-only.
  const scratch = join(dir, ".git-scratch");
  const env = {
    GIT_INDEX_FILE: join(scratch, "index"),
    GIT_OBJECT_DIRECTORY: scratch,
    GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(join(gitDir, "objects")),
  };
  const plain = ["-c", "core.splitIndex=false", "-c", "core.safecrlf=false"];
  mkdirSync(scratch);
  try {
    if (head) await git(root, [...plain, "read-tree", head], { env });
    const update = ["update-index", "--add", "--remove", "--replace", "-z", "--stdin"];
    await git(root, [...plain, ...update], { env, input: `${saved.join("\0")}\0` });
    const base = head ?? (await git(root, ["mktree"], { env }));
    writeFileSync(join(dir, FILES.patch), await gitBytes(root, ["diff-index", "--cached", "--binary", base], { env }));
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
  return unsaved;
}

function smallestFirst(root: string, paths: string[]): { saved: string[]; unsaved: string[] } {
  const sized = paths.map((path) => {
    const stats = ifPresent(() => lstatSync(join(root, path)));
    return { path, size: stats?.isDirectory() ? MAX_FILE_BYTES + 1 : (stats?.size ?? 0) };
  });
  const sorted = { saved: [] as string[], unsaved: [] as string[] };
  let total = 0;
  for (const { path, size } of sized.sort((a, b) => a.size - b.size)) {
    total += size;
    sorted[size <= MAX_FILE_BYTES && total <= MAX_PATCH_BYTES ? "saved" : "unsaved"].push(path);
  }
  return sorted;
}
