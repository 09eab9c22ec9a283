import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { ABSENT, parseContentId } from "../../core/snapshots/content-id.ts";
import { differing } from "../../core/snapshots/snapshot.ts";
import { temporaryFolder } from "../../platform/files.ts";
import { git, gitBlobs, gitBytes, gitList } from "../../platform/git.ts";
import { RAW_DIFF, type Range, rawChanges } from "./range.ts";

/** How many of the base's versions of one file are tried as the start of reviewed work. */
const MAX_VERSIONS = 20;

/**
 * Whether the head's content of a changed file is one of those that were seen. The base's later changes may have been
 * merged into it: taken out again, they must leave exactly what was seen.
 */
export async function holdsSeenContent(
  range: Range,
  path: string,
  seen: string[],
): Promise<boolean> {
  if (seen.length === 0) return false;
  if (seen.includes(range.changed.get(path) ?? ABSENT)) return true;

  // An approval by the first release has digests that no tree can match, so the checkout is read.
  for (const id of seen.filter((other) => other !== ABSENT && !parseContentId(other))) {
    if ((await differing(range.root, { [path]: id })).length === 0) return true;
  }
  return isRebased(range, path, seen);
}

/** The content IDs that a file has had in the history of these commits, newest first. */
export async function versionsOf({ root }: Range, path: string, commit: string): Promise<string[]> {
  const log = [
    "--literal-pathspecs",
    "log",
    "--format=",
    "--root",
    "-m",
    "--no-show-signature",
    ...RAW_DIFF,
  ];
  const records = await gitList(root, [...log, commit, "--", path]);
  return [...new Set(rawChanges(records).flatMap(([file, id]) => (file === path ? id : [])))];
}

/** The clone may lack the content that was seen, but it can be made again, and known by its ID. */
async function isRebased(range: Range, path: string, seen: string[]): Promise<boolean> {
  const { root, fork } = range;
  const head = parseContentId(range.changed.get(path) ?? ABSENT);
  const versions = (await versionsOf(range, path, fork))
    .slice(0, MAX_VERSIONS)
    .flatMap((id) => parseContentId(id) ?? []);
  const [latest] = versions;
  if (!head || !latest || versions.length < 2) return false;

  const objectIds = versions.map(({ objectId }) => objectId);
  const [final, atFork, ...earlier] = await gitBlobs(root, [
    head.objectId,
    `${fork}:${path}`,
    ...objectIds,
  ]);
  if (!final || !atFork) return false;

  using folder = temporaryFolder();
  const files = ["final", "fork", "start"].map((name) => join(folder.path, name)) as [
    string,
    string,
    string,
  ];
  writeFileSync(files[0], final);
  writeFileSync(files[1], atFork);

  for (const [i, start] of earlier.entries()) {
    writeFileSync(files[2], start ?? "");
    // A conflict, or a binary file, means that the work did not start from this version.
    const input = await gitBytes(root, ["merge-file", "-p", ...files]).catch(() => undefined);
    if (!input) continue;

    const objectId = await git(root, ["hash-object", "--stdin", "--no-filters"], { input });
    const mode = head.mode === latest.mode ? versions[i]?.mode : head.mode;
    if (seen.includes(`${mode}:${objectId}`) || seen.includes(`${head.mode}:${objectId}`))
      return true;
  }
  return false;
}
