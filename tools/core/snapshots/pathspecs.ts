import { join } from "node:path";
import { listFolder } from "../../platform/files.ts";
import { WORKSPACE } from "../protocol/layout.ts";
import { isKitWorkspace } from "./kinds.ts";
import { statsOf } from "./stats.ts";
import { narrowing } from "./tree.ts";

/** Pathspecs that keep git to where these `.gitignore` lines can match. With none, git looks everywhere. */
export function pathspecsFor(patterns: string[]): string[] {
  return asPathspecs(fixedFolders(patterns) ?? []);
}

/**
 * The same for a search of the disk, which never needs the archive's many folders. Undefined if there is nowhere to
 * look.
 */
export function pathspecsOnDisk(root: string, patterns: string[]): string[] | undefined {
  const existing = fixedFolders(patterns)?.filter((path) => statsOf(root, path));
  if (existing?.length === 0) return undefined;

  return asPathspecs(existing ?? outsideArchive(root));
}

/** Each pattern up to the last slash before a wildcard. Undefined if one of them can match in any folder. */
function fixedFolders(patterns: string[]): string[] | undefined {
  const folders = patterns
    .filter((pattern) => !pattern.startsWith("!"))
    .map((pattern) => {
      const parts = pattern.trimEnd().replace(/\/$/, "").split("/");
      if (parts.length === 1) return "";

      const names = parts[0] === "" ? parts.slice(1) : parts;
      const end = names.findIndex((name) => /[*?[\\]|^\.{0,2}$/.test(name));
      return (end < 0 ? names : names.slice(0, end)).join("/");
    });
  return folders.includes("") ? undefined : [...new Set(folders)];
}

function outsideArchive(root: string): string[] {
  const top = listFolder(root).filter((name) => name !== WORKSPACE);
  const isFolder = statsOf(root, WORKSPACE)?.isDirectory();
  const inside = isFolder
    ? listFolder(join(root, WORKSPACE)).map((name) => `${WORKSPACE}/${name}`)
    : [WORKSPACE];
  const paths = [...top, ...inside.filter((path) => !isKitWorkspace(path))];

  // A name that is not UTF-8 was read with a replacement character, and would match nothing.
  return paths.some((path) => path.includes("\ufffd")) ? [] : paths;
}

function asPathspecs(paths: string[]): string[] {
  return narrowing(paths).map((path) => `:(literal,icase)${path}`);
}
