import { type Dirent, readdirSync } from "node:fs";
import { join } from "node:path";
import ignore from "ignore";
import { LOG_FOLDER } from "../../../core/archive/session.ts";
import { BUNDLES } from "../../../core/protocol/layout.ts";
import { CREDENTIAL_FILES, type PathRules, type SeatSpec } from "../../../core/protocol/seat.ts";
import { isInside, relativePath } from "../../../platform/files.ts";

/** Where personas are kept, in a project and under the user's home. The first is also their place in the kit. */
export const PERSONA_FOLDERS = [
  ".claude/skills/committee/personas",
  ".agents/skills/committee/personas",
] as const;

/** What no seat may read: credentials, what other seats have said, and their personas, also as the kit bundles them. */
export const HIDDEN = [
  ...CREDENTIAL_FILES,
  LOG_FOLDER,
  ...PERSONA_FOLDERS.map((folder) => `/${folder}`),
  `/${BUNDLES}/lib-kit.cjs`,
];

/** A search covers what git ignores, such as the logs of runs, but these would drown its results. */
export const DEPENDENCY_FOLDERS = ["node_modules", ".venv", "venv", "site-packages", "__pycache__"];

/** A command line has room for only so many paths. A folder with more is hidden whole. */
const MAX_LISTED = 500;

/** A name that only a rule for a whole folder matches. */
export const ANY_FILE = "any-file";

export type ReadLimits = Pick<SeatSpec, "root" | "hidden" | "denied">;
export type PathTest = (path: string) => boolean;

/** `HIDDEN` and the files of these personas, as far as they are in the project. */
export function hiddenPatterns(root: string, personas: { file?: string }[]): string[] {
  const inside = personas.flatMap(({ file }) =>
    file && isInside(root, file) ? relativePath(root, file) : [],
  );
  return [...HIDDEN, ...inside.map((path) => `/${literalPattern(path)}`)];
}

/** Tests a relative path against gitignore patterns. A folder's path may end in a slash. */
export function matcher(patterns: string[]): PathTest {
  const rules = ignore({ allowRelativePaths: true }).add(patterns);
  return (path) => path !== "" && rules.ignores(path);
}

/** Tests an absolute path against the user's deny rules. */
export function deniedMatcher(denied: PathRules[]): PathTest {
  const tests = denied.map(matcher);
  return (path) => tests.some((test) => test(diskPath(path).slice(1)));
}

/** Tests a path, spelt from the top of the project, against all that a seat may not read. */
export function unreadableMatcher({ root, hidden, denied }: ReadLimits): PathTest {
  const isHidden = matcher(hidden);
  const isDenied = deniedMatcher(denied);
  return (path) => isHidden(path) || isDenied(join(root, path));
}

/** The paths that a test matches now, for a client that cannot be given the rules themselves. */
export function matchingPaths(root: string, matches: PathTest, folder = ""): string[] {
  const entries = readableEntries(join(root, folder));
  const paths = entries.flatMap((entry) => {
    const path = folder + entry.name;
    if (entry.isDirectory())
      return matches(`${path}/`) ? path : matchingPaths(root, matches, `${path}/`);

    // A sandbox cannot cover a link. What it leads to is judged by its own path.
    return matches(path) && !entry.isSymbolicLink() ? path : [];
  });

  // Under a rule such as `data/**`, the folder itself is named, which also covers a file that appears later.
  const isCovered = (entry: Dirent): boolean =>
    entry.isSymbolicLink() || paths.includes(folder + entry.name);
  const isWhole =
    paths.length > MAX_LISTED || (matches(folder + ANY_FILE) && entries.every(isCovered));
  return folder && isWhole ? [folder.slice(0, -1)] : paths;
}

/** The pattern that matches this path and no other. */
export function literalPattern(path: string): string {
  return path.replace(/[\\[\]*?]/g, "\\$&");
}

/** An absolute path as rules spell it, which on Windows is `/c/Users`. */
export function diskPath(path: string): string {
  return process.platform === "win32" ? path.replaceAll("\\", "/").replace(/^(\w):/, "/$1") : path;
}

function readableEntries(folder: string) {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    // What we cannot list, a seat cannot either.
    return [];
  }
}
