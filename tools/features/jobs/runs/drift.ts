import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Snapshot } from "../../../core/protocol/entry.ts";
import { changedSince, takeSnapshot } from "../../../core/snapshots/snapshot.ts";
import { gitList } from "../../../platform/git.ts";
import { findProject, type Project } from "../../../platform/project.ts";
import { listSome, oneLine } from "../../../platform/text.ts";

/** Gives a function that says how the code differs from a run's snapshot. Each worktree is read once. */
export function driftReader(project: Project): (snapshot: Snapshot) => Promise<string> {
  const present = new Map<string, Promise<[Snapshot, string[]]>>();
  const read = (root: string): Promise<[Snapshot, string[]]> =>
    Promise.all([takeSnapshot(findProject(root)), gitList(root, ["ls-files", "-z", "--others", "--exclude-standard"])]);
  const describe = async (snapshot: Snapshot): Promise<string> => {
    const own = resolve(project.home, snapshot.worktree);
    const root = existsSync(join(own, ".git")) ? own : project.root;
    const state = present.get(root) ?? read(root);
    present.set(root, state);
    const [now, untracked] = await state;
    const paths = await changedSince(root, snapshot, now);
    // What a job writes is not a change to its code, but a new file might be either, so it is named apart.
    const added = new Set(untracked.filter((path) => !Object.hasOwn(snapshot.files, path)));
    const [changed, fresh] = [false, true]
      .map((wanted) => paths.filter((path) => added.has(path) === wanted))
      .map((some) => oneLine(listSome(some, 8), 600));
    const verdict = changed ? `The code has changed since: ${changed}.` : "The files that it had then are unchanged.";
    return fresh ? `${verdict} New untracked files: ${fresh}.` : verdict;
  };
  return (snapshot) => describe(snapshot).catch(() => "Git could not compare that with the present code.");
}
