import { gitList } from "../../platform/git.ts";
import type { Fingerprints } from "../protocol/entry.ts";
import { contentId } from "./content-id.ts";

/** Beyond this, it is quicker to read a whole listing than to name each path, and no command line overflows. */
const MAX_NAMED = 100;

/** The content IDs of those among the paths that a commit holds. */
export async function committedIds(
  root: string,
  commit: string | null,
  paths: string[],
): Promise<Fingerprints> {
  if (!commit || paths.length === 0) return {};

  const args = ["--literal-pathspecs", "ls-tree", "-r", "-z", commit, "--", ...narrowing(paths)];
  // There may be no commit yet, or it may have been pruned.
  const records = await gitList(root, args).catch(() => []);

  const wanted = new Set(paths);
  const found = records.flatMap((record) => {
    const [, mode = "", objectId = "", path = ""] = /^(\d+) \w+ (\w+)\t(.*)$/s.exec(record) ?? [];
    return wanted.has(path) ? [[path, contentId(mode, objectId)]] : [];
  });
  return Object.fromEntries(found);
}

/** Those among the paths that git's index holds. */
export async function trackedAmong(root: string, paths: string[]): Promise<Set<string>> {
  if (paths.length === 0) return new Set();
  return new Set(
    await gitList(root, ["--literal-pathspecs", "ls-files", "-z", "--", ...narrowing(paths)]),
  );
}

/** The paths as arguments that narrow a listing. Node can pass no name that is not UTF-8. */
export function narrowing(paths: string[]): string[] {
  return paths.length > MAX_NAMED || paths.some((path) => /\p{Cs}/u.test(path)) ? [] : paths;
}
