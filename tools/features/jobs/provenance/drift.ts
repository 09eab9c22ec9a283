import { resolve } from "node:path";
import type { Snapshot } from "../../../core/protocol/entry.ts";
import type { RunExecutable, RunScript } from "../../../core/protocol/run.ts";
import { changedSince, takeSnapshot, worktreeAt } from "../../../core/snapshots/snapshot.ts";
import { gitList } from "../../../platform/git.ts";
import type { Project } from "../../../platform/project.ts";
import { listSome, oneLine } from "../../../platform/text.ts";
import { fileDigest } from "./digest.ts";
import { isReadableFile } from "./file-kinds.ts";

/** Says how today's files differ from those that runs had. Each worktree is read once. */
export interface DriftReader {
  /** Whether a script or a program still has the content that was recorded. */
  isUnchanged(snapshot: Snapshot | undefined, file: RunScript | RunExecutable): boolean;
  describe(snapshot: Snapshot, changedScripts: string[], byReviewer?: boolean): Promise<string>;
}

interface PresentCode {
  now: Snapshot;
  untracked: string[];
}

export function driftReader(project: Project): DriftReader {
  const worktrees = new Map<string, Promise<PresentCode>>();
  const digests = new Map<string, string | undefined>();

  return {
    isUnchanged(snapshot, { path, sha256 }) {
      const file = resolve(worktreeAt(project, snapshot?.worktree).root, path);
      if (!digests.has(file))
        digests.set(file, isReadableFile(file) ? fileDigest(project, file) : undefined);
      return digests.get(file) === sha256;
    },

    async describe(snapshot, changedScripts, byReviewer) {
      const worktree = worktreeAt(project, snapshot.worktree);
      const present = worktrees.get(worktree.root) ?? readPresent(worktree);
      worktrees.set(worktree.root, present);

      try {
        const { now, untracked } = await present;
        const paths = await changedSince(worktree.root, snapshot, now);
        // What a job writes is not a change to its code, but a new file might be either, so it is named apart.
        const added = new Set(untracked.filter((path) => !Object.hasOwn(snapshot.files, path)));
        const changed = [
          ...new Set([...changedScripts, ...paths.filter((path) => !added.has(path))]),
        ];
        const fresh = paths.filter((path) => added.has(path));
        return sentences(changed, fresh, byReviewer);
      } catch {
        return "Git could not compare that with the present code.";
      }
    },
  };
}

async function readPresent(worktree: Project): Promise<PresentCode> {
  const [now, untracked] = await Promise.all([
    takeSnapshot(worktree),
    gitList(worktree.root, ["ls-files", "-z", "--others", "--exclude-standard"]),
  ]);
  return { now, untracked };
}

function sentences(changed: string[], fresh: string[], byReviewer?: boolean): string {
  const list = (paths: string[]): string => oneLine(listSome(paths, 8), 600);
  const lead = byReviewer
    ? "Its code differs from the present code in"
    : "The code has changed since";
  const verdict =
    changed.length > 0 ? `${lead}: ${list(changed)}.` : "The files that it had then are unchanged.";

  return fresh.length > 0 ? `${verdict} New untracked files: ${list(fresh)}.` : verdict;
}
