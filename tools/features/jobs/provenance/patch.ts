import { lstatSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ifPresent } from "../../../platform/files.ts";
import { git, gitBytes, nameBytes, onDisk } from "../../../platform/git.ts";
import type { Project } from "../../../platform/project.ts";
import { FILES } from "../runs/folder.ts";
import { isReadableFile } from "./file-kinds.ts";

/** Larger files are data, not code. The snapshot still has their digests. */
const MAX_FILE_BYTES = 2 ** 20;
const MAX_PATCH_BYTES = 16 * 2 ** 20;

/** Saves these files, new ones too, as a patch on a commit. Returns the paths that it left out. */
export async function savePatch(
  { root, gitDir = "" }: Project,
  commit: string | null,
  paths: string[],
  dir: string,
): Promise<string[]> {
  const { saved, unsaved } = smallestFirst(root, [...new Set(paths)]);
  if (saved.length === 0) return unsaved;

  // An index and an object store of its own leave the user's untouched, and work where .git is read-only.
  const store = join(dir, ".git-scratch");
  const env = {
    GIT_INDEX_FILE: join(store, "index"),
    GIT_OBJECT_DIRECTORY: store,
    GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(join(gitDir, "objects")),
  };
  const plain = ["-c", "core.splitIndex=false", "-c", "core.safecrlf=false"];
  mkdirSync(store);

  try {
    if (commit) await git(root, [...plain, "read-tree", commit], { env });
    const update = ["update-index", "--add", "--remove", "--replace", "-z", "--stdin"];
    await git(root, [...plain, ...update], { env, input: nameBytes(`${saved.join("\0")}\0`) });

    const base = commit ?? (await git(root, ["mktree"], { env }));
    const patch = await gitBytes(root, ["diff-index", "--cached", "--binary", base], { env });
    if (patch.length > 0) writeFileSync(join(dir, FILES.patch), patch);
  } finally {
    rmSync(store, { recursive: true, force: true });
  }
  return unsaved;
}

function smallestFirst(root: string, paths: string[]): { saved: string[]; unsaved: string[] } {
  const sized = paths.map((path) => ({ path, size: sizeInPatch(onDisk(root, path)) }));
  const sorted = { saved: [] as string[], unsaved: [] as string[] };

  let total = 0;
  for (const { path, size } of sized.sort((a, b) => a.size - b.size)) {
    total += size;
    sorted[size <= MAX_FILE_BYTES && total <= MAX_PATCH_BYTES ? "saved" : "unsaved"].push(path);
  }
  return sorted;
}

/** What no patch can hold, such as a folder or a file that cannot be read, counts as too large. */
function sizeInPatch(file: string | Buffer): number {
  const stats = ifPresent(() => lstatSync(file));
  if (!stats) return 0;

  return stats.isSymbolicLink() || isReadableFile(file) ? stats.size : MAX_FILE_BYTES + 1;
}
