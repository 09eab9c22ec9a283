import { gitAnswer } from "../../platform/git.ts";
import type { Fingerprints, Snapshot } from "../protocol/entry.ts";
import { KIT_FILES } from "../protocol/layout.ts";
import type { Settings } from "../protocol/settings.ts";
import { fingerprints, isWork } from "../snapshots/snapshot.ts";
import type { Context } from "./context.ts";

/** As in .gitignore: a name without a slash matches at any depth, and a folder covers all that it holds. */
export function protectedGlobs(settings: Settings): string[] {
  return settings.protected.flatMap((written) => {
    const glob = written.replaceAll("\\", "/").replace(/\/+$/, "");
    const placed = glob.includes("/") ? glob.replace(/^\.?\//, "") : `**/${glob}`;
    return [placed, `${placed}/**`];
  });
}

export async function matching(globs: string[], paths: string[]): Promise<string[]> {
  if (globs.length === 0 || paths.length === 0) return [];
  const { default: picomatch } = await import("picomatch");
  const matches = picomatch(globs, { dot: true, nocase: true });
  return paths.filter((path) => matches(path));
}

/**
 * The protected files that the senior reviewer must clear. Beside those among the task's `own` files, they are changes
 * that no senior reviewer has seen: another task's, or an uncommitted edit from before this task began.
 */
export async function unclearedProtectedFiles(
  context: Context,
  root: string,
  own: string[],
  now: Snapshot,
): Promise<Fingerprints> {
  const globs = protectedGlobs(context.settings);
  const tasks = [...context.ledger().tasks.values()].filter(({ moved }) => moved);
  const others = tasks.flatMap(({ closed, moved = {} }) =>
    !closed || closed.state === "dropped" ? Object.entries(moved) : [],
  );
  const dirty = await matching(globs, Object.keys(now.files).filter(isWork));
  const edited = (await committed(root, dirty)).map((path): [string, string] => [path, now.files[path] ?? ""]);
  const seen = ([path, digest]: [string, string]): boolean =>
    tasks.some(({ cleared, closed, moved }) => (closed?.state === "waived" ? moved : cleared)?.[path] === digest);
  const unseen = [...others, ...edited].filter((change) => !seen(change));
  const present = await fingerprints(
    root,
    unseen.map(([path]) => path),
  );
  const standing = unseen.flatMap(([path, digest]) => (present[path] === digest ? path : []));
  return fingerprints(root, [...(await matching([...KIT_FILES, ...globs], own)), ...standing]);
}

/** A file that was never committed has no earlier value to have moved from. */
async function committed(root: string, paths: string[]): Promise<string[]> {
  const args = ["--literal-pathspecs", "ls-tree", "-z", "--name-only", "HEAD", "--", ...paths];
  return paths.length > 0 ? ((await gitAnswer(root, args))?.split("\0").filter(Boolean) ?? []) : [];
}
