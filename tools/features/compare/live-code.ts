import { homedir } from "node:os";
import { basename, delimiter, dirname, isAbsolute, join, resolve } from "node:path";
import { isInside, listFolder, realPath, relativePath } from "../../platform/files.ts";
import { listSome } from "../../platform/text.ts";
import { readEnd } from "../jobs/logs/lines.ts";
import { sideFolder } from "./folders.ts";
import type { ComparisonPlan } from "./plan.ts";
import { rowsOf, wordsOf } from "./request.ts";
import { findInTree } from "./tree.ts";

const SEARCH_PATHS = [
  "PATH",
  "PYTHONPATH",
  "LD_LIBRARY_PATH",
  "DYLD_LIBRARY_PATH",
  "NODE_PATH",
  "CLASSPATH",
  "CPATH",
];
/** The files in which pip and setuptools point to the source of an editable install. */
const EDITABLE_POINTER = /\.pth$|\.egg-link$|^__editable__.*\.py$/;
const MAX_SCRIPT_BYTES = 2 ** 18;

/** A note if anything leads from the copies back into the live worktree, where both sides would find the same code. */
export function liveCodeNotes(plan: ComparisonPlan): string[] {
  const { request, root, subfolder, copies } = plan;
  const candidate = sideFolder(copies, "candidate");
  const links = request.link.map((path) => resolve(root, subfolder, path));

  const shared = [...links, copies];
  const isLive = (path: string): boolean =>
    isAbsolute(path) &&
    isInside(root, resolved(path)) &&
    !shared.some((folder) => isInside(folder, resolved(path)));
  const namesLive = (text = ""): boolean => [...text.split(/[\n:]/), ...wordsOf(text)].some(isLive);
  const holdsLive = (file: string): boolean => namesLive(scriptText(file));

  const lines = rowsOf(request).flatMap((row) => [
    row.baseline,
    row.candidate,
    row.setup,
    row.check,
  ]);
  const scripts = [...new Set(lines.flatMap(wordsOf))].filter((word) =>
    holdsLive(join(candidate, subfolder, word)),
  );
  const variables = SEARCH_PATHS.filter((name) => process.env[name]?.split(delimiter).some(isLive));
  const installs = sitePackages(links).flatMap((folder) => pointersIn(folder).filter(holdsLive));
  const symlinks = [
    ...findInTree(candidate, (entry) => entry.isSymbolicLink()),
    ...links.filter((path) => basename(path) === "node_modules").flatMap(packagesIn),
  ].filter(isLive);

  const routes = [
    ...(lines.some((line) => namesLive(line)) ? ["an absolute path in a command"] : []),
    ...scripts.map((word) => `an absolute path in ${word}`),
    ...variables.map((name) => `$${name}`),
    ...new Set(installs.map((file) => `an editable install (${basename(file)})`)),
    ...symlinks.map(
      (path) => `the link ${relativePath(isInside(candidate, path) ? candidate : root, path)}`,
    ),
  ];
  if (routes.length === 0) return [];
  return [
    `The sides reach into the live worktree through ${listSome(routes)}. Whatever they load from there is the same for both, and is not frozen. Use relative paths, or install in --setup.`,
  ];
}

/** Those of the linked environments, and of each Python on PATH. */
function sitePackages(links: string[]): string[] {
  const onPath = (process.env.PATH ?? "").split(delimiter).filter(isAbsolute).map(dirname);
  const prefixes = new Set([...links, ...onPath, join(homedir(), ".local")]);

  const versions = [...prefixes].flatMap((prefix) => [
    join(prefix, "Lib"),
    ...entriesOf(join(prefix, "lib")).filter((path) => basename(path).startsWith("python")),
  ]);
  return [
    ...links,
    ...versions.flatMap((folder) => [join(folder, "site-packages"), join(folder, "dist-packages")]),
  ];
}

function pointersIn(folder: string): string[] {
  return entriesOf(folder).filter((file) => EDITABLE_POINTER.test(basename(file)));
}

/** npm links the packages of a workspace into node_modules. */
function packagesIn(folder: string): string[] {
  return entriesOf(folder).flatMap((path) =>
    basename(path).startsWith("@") ? entriesOf(path) : path,
  );
}

/** A compiled program often names the folder that it was built in, and does not read from it. */
function scriptText(file: string): string {
  const text = attempt(() => readEnd(file, MAX_SCRIPT_BYTES)) ?? "";
  return text.includes("\0") ? "" : text;
}

function entriesOf(folder: string): string[] {
  return (attempt(() => listFolder(folder)) ?? []).map((name) => join(folder, name));
}

function resolved(path: string): string {
  return attempt(() => realPath(path)) ?? path;
}

/** These paths are guesses, and one that cannot be read leads nowhere. */
function attempt<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
