/**
 * A content ID says what a file holds. It is git's mode and object ID, such as `100644:e69de29b…`, so it can be
 * compared with a commit's tree. Only where git has no ID does it take another form:
 *
 * - `absent` for a deleted file, and `folder` for a folder in a file's place.
 * - `large:<size>:<mtime>` for a large untracked file, or one that cannot be read.
 * - `160000:<commit>+<digest>` for a submodule with uncommitted changes.
 *
 * The first release stored SHA-256 digests. `first-release.ts` still computes those, to compare with its approvals.
 */
export const ABSENT = "absent";
export const FOLDER = "folder";

export const MODES = {
  file: "100644",
  executable: "100755",
  link: "120000",
  submodule: "160000",
} as const;

export function contentId(mode: string, objectId: string): string {
  return `${mode}:${objectId}`;
}

/** Undefined for an ID that names no git object. */
export function parseContentId(id: string): { mode: string; objectId: string } | undefined {
  const [, mode, objectId] = /^(\d{6}):([0-9a-f]{40,64})$/.exec(id) ?? [];
  return mode && objectId ? { mode, objectId } : undefined;
}

/** Whether a recorded value is one that `firstReleaseDigest` gives. Large files are still recorded that way. */
export function isFirstReleaseDigest(value: string): boolean {
  return /^(?:link:|large:|repository:|[0-9a-f]{64})/.test(value);
}
