import { extensionOf, isSource } from "./kinds.ts";
import { statsOf } from "./stats.ts";

/** More untracked files of one kind than this are output, not work. */
const MAX_OF_A_KIND = 100;
const MAX_SOURCES_OF_A_KIND = 1000;
/** If more than this remain, they are sorted again into wider kinds. */
const MAX_REMAINING = 200;
const MAX_OF_A_WIDE_KIND = 20;

/** Up to here every bulk file is looked at. It takes about 4 ms a thousand. */
const MAX_LOOKED_AT = 20_000;
/** The clock that stamps files runs a tick behind the one that stamps entries. */
export const CLOCK_TICK_MS = 20;

/** Untracked files, by their kind, such as `out/**.csv`. */
export type Bulk = Map<string, string[]>;

/** Sets apart the untracked files that come in such numbers that a program must have written them. */
export function splitBulk(untracked: string[]): { single: string[]; bulk: Bulk } {
  const bulk: Bulk = new Map();
  let single = setApart(untracked, narrowKinds(), MAX_OF_A_KIND, bulk);

  const tooMany = (): boolean => single.length > MAX_REMAINING;
  if (tooMany())
    single = setApart(single, (path) => `**${extensionOf(path)}`, MAX_OF_A_WIDE_KIND, bulk);
  if (tooMany())
    single = setApart(single, (path) => (isSource(path) ? path : "**"), MAX_REMAINING, bulk);
  return { single, bulk };
}

/**
 * The bulk files that were written since a time. Among very many, only those are looked at whose folder has gained or
 * lost a name, as it does when most editors save, and those that somebody `mentioned`.
 */
export function writtenSince(
  root: string,
  bulk: Bulk,
  time: string,
  mentioned: Set<string>,
): string[] {
  const since = Date.parse(time) - CLOCK_TICK_MS;
  const isNewer = (path: string): boolean => (statsOf(root, path)?.ctimeMs ?? 0) > since;

  let folder: string | undefined;
  let isNewerFolder = false;
  const isInNewerFolder = (path: string): boolean => {
    const end = path.lastIndexOf("/") + 1;
    if (folder?.length !== end || !path.startsWith(folder)) {
      folder = path.slice(0, end);
      isNewerFolder = isNewer(folder);
    }
    return isNewerFolder;
  };
  const named = [...mentioned].filter((word) => /[./]/.test(word) && isNewer(word));

  let budget = MAX_LOOKED_AT;
  const kinds = [...bulk.values()].sort((a, b) => a.length - b.length);
  return kinds.flatMap((paths) => {
    budget -= paths.length;
    const suspects =
      budget >= 0 ? paths : paths.filter((path) => isInNewerFolder(path) || named.includes(path));
    return suspects.filter(isNewer);
  });
}

/** Moves each kind with too many members into `bulk`, and returns the rest. */
function setApart(
  paths: string[],
  kindOf: (path: string) => string,
  limit: number,
  bulk: Bulk,
): string[] {
  const kinds: Bulk = new Map();
  for (const path of paths) {
    const kind = kindOf(path);
    const members = kinds.get(kind);
    if (members) members.push(path);
    else kinds.set(kind, [path]);
  }

  return [...kinds].flatMap(([kind, members]) => {
    if (members.length <= (isSource(members[0] ?? "") ? MAX_SOURCES_OF_A_KIND : limit))
      return members;
    bulk.set(kind, bulk.get(kind)?.concat(members) ?? members);
    return [];
  });
}

/**
 * Gives a path's top folder and extension. Numbers are blurred, so that `run17/a.csv` and `run18/a.csv` are of one kind.
 * Git lists paths in order, so most have the kind of the one before, and that test is much quicker.
 */
function narrowKinds(): (path: string) => string {
  let folder = "";
  let extension = "";
  let kind = "";

  return (path) => {
    const sameFolder = folder ? path.startsWith(folder) : !path.includes("/");
    const sameExtension = extension ? path.endsWith(extension) : !extensionOf(path);
    if (kind && sameFolder && sameExtension) return kind;

    folder = path.slice(0, path.indexOf("/") + 1);
    extension = extensionOf(path);
    kind = `${folder.replace(/\d+/g, "#")}**${extension.replace(/^\.\d+$/, ".#")}`;
    return kind;
  };
}
