import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Project } from "../../platform/project.ts";
import { type FrozenCopy, frozenCopy } from "./copy.ts";

/** A disposable copy of the worktree. */
export function scratchCopy(project: Project): Promise<FrozenCopy> {
  return frozenCopy(project, mkdtempSync(join(tmpdir(), "four-powers-scratch-")));
}
