import type { Fingerprints } from "../protocol/entry.ts";
import { pick, without } from "../snapshots/path-lists.ts";
import { differing } from "../snapshots/snapshot.ts";
import { committedIds } from "../snapshots/tree.ts";
import type { WorktreeChanges } from "./changes.ts";
import type { Context } from "./context.ts";
import { KIT_PATTERNS, matching } from "./patterns.ts";

/**
 * The protected files that the senior reviewer must clear. Beside those that the task changed, they are changes that no
 * senior reviewer has seen: another task's, or an uncommitted edit from before this task began.
 */
export async function unclearedProtectedFiles(
  context: Context,
  work: WorktreeChanges,
): Promise<string[]> {
  const { project, snapshot, changed, builtOn } = work;
  const patterns = context.settings.protected;
  // The kit's patterns come last, so that no "!" takes their protection away.
  const own = await matching([...patterns, ...KIT_PATTERNS], changed);

  // A file that was never committed has no earlier value to have moved from.
  const dirty = await matching(patterns, Object.keys(pick(snapshot.files, builtOn)));
  const edited = Object.keys(await committedIds(project.root, snapshot.head, dirty));

  const tasks = [...context.ledger().tasks.values()].filter(({ moved }) => moved);
  const unfinished = tasks.filter(({ closed }) => !closed || closed.state === "dropped");
  const leftByOthers = await standing(
    project.root,
    unfinished.map(({ moved = {} }) => moved),
  );

  const suspects = without([...edited, ...leftByOthers], own);
  const rulings = tasks.map(({ closed, moved = {}, cleared }) =>
    closed?.state === "waived" ? moved : cleared,
  );
  const seen = await standing(
    project.root,
    rulings.map((files) => pick(files, suspects)),
  );
  return [...new Set([...own, ...without(suspects, seen)])];
}

/** The files that still have the content that one of these records gives them. */
async function standing(root: string, records: Fingerprints[]): Promise<string[]> {
  const paths: string[] = [];
  for (const files of records)
    paths.push(...without(Object.keys(files), await differing(root, files)));
  return paths;
}
