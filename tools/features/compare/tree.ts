import { type Dirent, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { isInside, realPath } from "../../platform/files.ts";

/** The entries of each folder of a copy, by the folder's path. No link is followed, and git's own files are left out. */
export function listTree(top: string): Map<string, Dirent[]> {
  const tree = new Map<string, Dirent[]>([[top, []]]);
  for (const folder of tree.keys()) {
    const entries = readdirSync(folder, { withFileTypes: true });
    tree.set(folder, entries);
    for (const entry of entries)
      if (entry.isDirectory() && entry.name !== ".git") tree.set(join(folder, entry.name), []);
  }
  return tree;
}

/** The paths of the entries that pass a test. */
export function findInTree(top: string, test: (entry: Dirent) => boolean): string[] {
  return [...listTree(top)].flatMap(([folder, entries]) =>
    entries.filter(test).map(({ name }) => join(folder, name)),
  );
}

/** Whether a write to this path of a copy stays in the copy. Through a link it would reach the user's own files. */
export function staysInside(copy: string, path: string): boolean {
  return isInside(copy, realPath(dirname(join(copy, path))));
}
