import { readFileSync, statSync } from "node:fs";
import { explain } from "../../platform/errors.ts";
import { decode, listFolder } from "../../platform/files.ts";
import type { Project } from "../../platform/project.ts";
import { RECORDS } from "../protocol/layout.ts";
import { parseRecord, type RecordReading, tooLarge } from "./parse.ts";
import { MAX_RECORD_BYTES, recordPath, taskOfName } from "./record.ts";

/** The file of each task's record. Like receipts, they are looked for in this worktree and then in the main one. */
export function recordFiles({ root, home }: Pick<Project, "root" | "home">): Map<string, string> {
  const files = new Map<string, string>();
  for (const top of new Set([home, root])) {
    // Backwards, so that T1.md wins over a stray t1.md.
    for (const name of listFolder(`${top}/${RECORDS}`).sort().reverse()) {
      const id = taskOfName(name);
      if (id) files.set(id, `${top}/${RECORDS}/${name}`);
    }
  }
  return files;
}

/** Where one worktree has the task's record, or would have it. */
export function recordFileIn(root: string, id: string): string {
  return recordFiles({ root, home: root }).get(id) ?? `${root}/${recordPath(id)}`;
}

/** Undefined if the task has no record. */
export function readRecord(
  project: Pick<Project, "root" | "home">,
  id: string,
): RecordReading | undefined {
  const file = recordFiles(project).get(id);
  return file === undefined ? undefined : readRecordFile(file, id);
}

export function readRecordFile(file: string, id: string): RecordReading {
  try {
    return statSync(file).size > MAX_RECORD_BYTES
      ? tooLarge(id)
      : parseRecord(decode(readFileSync(file)), id);
  } catch (error) {
    return { problem: `${recordPath(id)} cannot be read: ${explain(error)}` };
  }
}
