import { existsSync, lstatSync, realpathSync, rmSync } from "node:fs";
import { join } from "node:path";
import { ifPresent, listFolder, relativePath } from "../../platform/files.ts";
import { findInTree, listTree } from "./tree.ts";

/** Compiled sources hold no results, and a user's program starts with them in place. */
const KEPT = "__pycache__";

/** Removes the files that a sample has created, so that the next finds neither a cached answer nor an old output. */
export interface Leftovers {
  /** Returns the paths that it removed. A large tree is slow to search, so only `everywhere` searches all of it. */
  remove(everywhere: boolean): string[];
}

/** Takes note of what these folders hold now, after the build. */
export function watchLeftovers(tops: string[]): Leftovers {
  const folders = tops.flatMap((top) => [...listTree(top)]);
  const built = new Map(
    folders.map(([folder, entries]) => [folder, new Set(entries.map(({ name }) => name))]),
  );
  const writtenTo = new Set(tops);

  const createdIn = (folder: string): string[] => {
    // The command may have put a link in the folder's place.
    if (!existsSync(folder) || realpathSync(folder) !== folder) return [];

    const created = listFolder(folder).filter(
      (name) => name !== KEPT && !built.get(folder)?.has(name),
    );
    if (created.length > 0) writtenTo.add(folder);
    return created.map((name) => join(folder, name));
  };

  return {
    remove(everywhere) {
      const searched = [...(everywhere ? built.keys() : writtenTo)].filter(
        (folder) => !folder.includes(KEPT),
      );
      const created = searched.flatMap(createdIn);
      for (const path of created) rmSync(path, { recursive: true, force: true });
      return created;
    },
  };
}

/** Takes note of a copy's files. The result tells for each of them, by its path there, whether it was written since. */
export function watchWrites(copy: string): () => Map<string, boolean> {
  const modified = (file: string): number | undefined => ifPresent(() => lstatSync(file).mtimeMs);
  const files = findInTree(copy, (entry) => entry.isFile()).filter((file) => !file.includes(KEPT));
  const before = files.map(modified);

  return () =>
    new Map(files.map((file, at) => [relativePath(copy, file), modified(file) !== before[at]]));
}
