import { mkdtempSync, realpathSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { listFolder } from "../../platform/files.ts";
import { removeCopy } from "../jobs/copy.ts";
import { readEnding, readRun } from "../jobs/runs/folder.ts";
import type { SideName } from "./request.ts";

const PREFIX = "four-powers-compare-";

/** A new folder for the copies or the temporary files of the run in `runFolder`. */
export function workFolder(runFolder: string, parent = tmpdir()): string {
  return realpathSync(mkdtempSync(join(parent, `${PREFIX}${basename(runFolder).slice(-6)}-`)));
}

/** The names have one length, since the size of a path in the environment moves the stack, and with it a timing. */
export function sideFolder(parent: string, side: SideName): string {
  return join(parent, side === "baseline" ? "a" : "b");
}

/** A comparison that was killed could not remove its folders, so the project's next one does. */
export async function removeAbandonedFolders(runFolder: string): Promise<void> {
  const runs = dirname(runFolder);
  const ids = listFolder(runs);

  for (const name of listFolder(tmpdir()).filter((entry) => entry.startsWith(PREFIX))) {
    const id = ids.find((known) => name.startsWith(`${PREFIX}${known.slice(-6)}-`));
    const run = id && readRun(join(runs, id));
    if (run && readEnding(run)) await removeCopy(join(tmpdir(), name));
  }
}
