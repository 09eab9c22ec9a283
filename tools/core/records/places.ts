import { existsSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { realPath } from "../../platform/files.ts";
import { linkedWorktrees, type Project } from "../../platform/project.ts";

/** What a record says in place of an absolute path that is outside the project, the home and the temporary folder. */
export const OUTSIDE = "<outside>";

/** These are the same on every machine, and a script does not run without them. */
const SYSTEM_PATH = /^\/(?:(?:usr\/)?s?bin\/[\w.+-]+$|dev\/|proc\/|sys\/)/;
const COMMON_ROOTS =
  /^(?:home|Users|Volumes|private|scratch|mnt|media|data|opt|srv|nfs|lustre|gpfs|projects?|work)$/;
/** What a slash continues: a relative path, a glob, an address, a variable or a placeholder. */
const CONTINUED = String.raw`[\w.~/\\})\]*]|\w[@+-]+|(?:\$\w+|[})])"|<(?:project|home|tmp|outside)>`;
/** A path starts after these all the same: an option such as -I, file://, \n, a colour code and bold type. */
const PREFIX = String.raw`(?:^|[\s"'=])-(?:[A-Za-z]|isystem|include)|file://|\\[nrt]|\[[\d;]*[mK]|(?:^|\s)\*\*`;
const PATH_START = `(?:(?<!${CONTINUED})|(?<=${PREFIX}))`;
const POSIX_PATH = new RegExp(
  String.raw`${PATH_START}/([\w.@+-]+)(?:/+[^\s/"'\`:;,|&<>()[\]{}\\]+)+`,
  "g",
);
const WINDOWS_PATH = /\b[A-Za-z]:[\\/](?:[\w.@+~-]+[\\/]+)+([\w.@+~-]*)/g;

/** Returns a function that replaces each absolute path in a text by a placeholder. `roots` are former worktrees. */
export function pathHider(project: Project, roots: string[] = []): (text: string) => string {
  const worktrees = [project.root, project.home, ...linkedWorktrees(project), ...roots];
  const places = [
    ...worktrees.map((folder) => ({ folder, name: "<project>" })),
    ...[homedir(), realPath(homedir())].map((folder) => ({ folder, name: "<home>" })),
    ...[tmpdir(), realPath(tmpdir()), "/tmp"].map((folder) => ({ folder, name: "<tmp>" })),
  ];
  const longestFirst = places
    .filter(({ folder }) => folder.length > 1)
    .sort((a, b) => b.folder.length - a.folder.length)
    .map(({ folder, name }) => ({ pattern: folderPattern(folder), name }));

  return (text) =>
    longestFirst
      .reduce((hidden, { pattern, name }) => hidden.replace(pattern, name), text)
      .replace(POSIX_PATH, hideOutside)
      .replace(WINDOWS_PATH, `${OUTSIDE}/$1`);
}

/** The reverse of `pathHider`, for this machine and a copy of the project at `root`. */
export function expandPlaces(text: string, root: string): string {
  const folders: Record<string, string> = {
    "<project>": root,
    "<home>": homedir(),
    "<tmp>": tmpdir(),
  };
  return text.replace(/<(?:project|home|tmp)>/g, (name) => folders[name] ?? name);
}

function folderPattern(folder: string): RegExp {
  return new RegExp(String.raw`${PATH_START}${RegExp.escape(folder)}(?![\w-]|\.\w)`, "g");
}

/** Text such as /api/users is no path, so the first folder must be a real or a usual one. */
function hideOutside(path: string, top: string): string {
  const isPrivate = !SYSTEM_PATH.test(path) && (COMMON_ROOTS.test(top) || existsSync(`/${top}`));
  return isPrivate ? `${OUTSIDE}${path.slice(path.lastIndexOf("/"))}` : path;
}
