import {
  accessSync,
  closeSync,
  constants,
  lstatSync,
  openSync,
  readlinkSync,
  readSync,
  type Stats,
} from "node:fs";
import { join } from "node:path";
import { ifPresent, readText, SETTLED_MS, saveCache, sha256 } from "../../platform/files.ts";
import { git, gitBlobs, nameBytes, onDisk } from "../../platform/git.ts";
import { findProject, type Project, privatePath } from "../../platform/project.ts";
import type { Fingerprints } from "../protocol/entry.ts";
import { ABSENT, contentId, FOLDER, MODES, parseContentId } from "./content-id.ts";
import { statsOf } from "./stats.ts";
import { committedIds, trackedAmong } from "./tree.ts";

/** Above this, size and time of change stand in for an untracked file's content, so that outputs slow no hook. */
export const MAX_HASHED_BYTES = 32 * 2 ** 20;
const REMEMBERED_ABOVE_BYTES = 2 ** 16;
/** As much of a file as git reads to tell text from binary data. */
const SNIFFED_BYTES = 8000;

interface RegularFile {
  path: string;
  stats: Stats;
}

/** The content ID of each path, as git would commit it now. Any folder gets `FOLDER`. */
export function fileIds(root: string, paths: string[]): Promise<Fingerprints> {
  // A job's temporary file can vanish between the look at it and the reading.
  return readIds(root, paths).catch(() => readIds(root, paths));
}

export function sizeAndTime({ size, mtimeMs }: Stats): string {
  return `large:${size}:${mtimeMs}`;
}

export function isReadable(root: string, path: string): boolean {
  try {
    accessSync(onDisk(root, path), constants.R_OK);
    return true;
  } catch {
    return false;
  }
}

/** The content ID that a plain file had when it was only this long, if it has only grown since. */
export async function idOfStart(root: string, path: string, length: number): Promise<string> {
  const input = readStart(root, path, length);
  return contentId(
    MODES.file,
    await git(root, ["hash-object", "--stdin", `--path=${path}`], { input }),
  );
}

async function readIds(root: string, paths: string[]): Promise<Fingerprints> {
  const ids = new Map<string, string>();
  const regular: RegularFile[] = [];

  for (const path of new Set(paths)) {
    const stats = statsOf(root, path);
    ids.set(path, stats ? sizeAndTime(stats) : ABSENT);
    if (stats?.isDirectory()) ids.set(path, FOLDER);
    else if (stats?.isSymbolicLink()) ids.set(path, await linkId(root, path));
    else if (stats?.isFile() && isReadable(root, path)) regular.push({ path, stats });
  }

  const large = regular.filter(({ stats }) => stats.size > MAX_HASHED_BYTES);
  const tracked = await trackedAmong(root, pathsOf(large));
  const hashed = regular.filter(
    ({ path, stats }) => stats.size <= MAX_HASHED_BYTES || tracked.has(path),
  );
  if (hashed.length === 0) return Object.fromEntries(ids);

  const project = findProject(root);
  const objects = await objectIds(project, hashed);
  const modeOf = await modeReader(project, hashed);
  for (const file of hashed)
    ids.set(file.path, contentId(modeOf(file), objects.get(file.path) ?? ""));
  return Object.fromEntries(ids);
}

function readStart(root: string, path: string, length: number): Buffer {
  const buffer = Buffer.alloc(length);
  const descriptor = openSync(onDisk(root, path), "r");
  try {
    return buffer.subarray(0, readSync(descriptor, buffer));
  } finally {
    closeSync(descriptor);
  }
}

async function linkId(root: string, path: string): Promise<string> {
  const input = readlinkSync(onDisk(root, path), "buffer");
  return contentId(MODES.link, await git(root, ["hash-object", "--stdin"], { input }));
}

/** Experiments leave gigabytes of output, so a large file is read again only once it has been touched. */
async function objectIds(project: Project, files: RegularFile[]): Promise<Map<string, string>> {
  const ids = new Map<string, string>();
  for (const file of files) {
    const cache = cacheOf(project, file);
    const known = cache && readText(cache.path);
    if (cache && known?.startsWith(cache.stamp))
      ids.set(file.path, known.slice(cache.stamp.length));
  }

  const unknown = files.filter(({ path }) => !ids.has(path));
  const settled = unknown.filter(({ stats }) => Date.now() - stats.ctimeMs > SETTLED_MS);
  const verbatim = await committedWithCrlf(project.root, pathsOf(unknown));
  const filtered = pathsOf(unknown).filter((path) => !verbatim.has(path));
  for (const [path, id] of await hashObjects(project.root, filtered, [])) ids.set(path, id);
  for (const [path, id] of await hashObjects(project.root, [...verbatim], ["--no-filters"]))
    ids.set(path, id);

  for (const file of settled) {
    const cache = cacheOf(project, file);
    if (cache) saveCache(cache.path, cache.stamp + ids.get(file.path));
  }
  return ids;
}

function cacheOf(
  project: Project,
  { path, stats }: RegularFile,
): { path: string; stamp: string } | undefined {
  const { size, ino, mtimeMs, ctimeMs } = stats;
  const cache =
    size > REMEMBERED_ABOVE_BYTES &&
    privatePath(project, "digests", sha256(join(project.root, path)));
  return cache ? { path: cache, stamp: `git ${size} ${ino} ${mtimeMs} ${ctimeMs} ` } : undefined;
}

async function hashObjects(
  root: string,
  paths: string[],
  flags: string[],
): Promise<[string, string][]> {
  if (paths.length === 0) return [];

  const quoted = paths.map(
    (path) => `"${path.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"\n`,
  );
  const output = await git(root, ["hash-object", ...flags, "--stdin-paths"], {
    input: nameBytes(quoted.join("")),
  });
  const ids = output.split("\n");
  return paths.map((path, i) => [path, ids[i] ?? ""]);
}

/** `git add` leaves the line ends of such a file alone, whatever `autocrlf` says. `hash-object` would convert them. */
async function committedWithCrlf(root: string, paths: string[]): Promise<Set<string>> {
  const suspects = paths.filter((path) => {
    const start = readStart(root, path, SNIFFED_BYTES);
    return start.includes("\r\n") && !start.includes(0) && !path.includes("\n");
  });
  if (suspects.length === 0) return new Set();

  const names = suspects.map((path) => `:0:${path}`);
  const staged = await gitBlobs(root, names);
  return new Set(suspects.filter((_, i) => staged[i]?.includes("\r\n")));
}

/** The executable bit is read from the disk even under `core.fileMode=false`, unless the disk cannot keep one. */
async function modeReader(
  { root, gitDir = "" }: Project,
  files: RegularFile[],
): Promise<(file: RegularFile) => string> {
  const probe = ifPresent(() => lstatSync(join(gitDir, "HEAD")));
  const keepsModes = process.platform !== "win32" && !isExecutable(probe);
  if (keepsModes) return ({ stats }) => (isExecutable(stats) ? MODES.executable : MODES.file);

  const committed = await committedIds(root, "HEAD", pathsOf(files));
  return ({ path }) => parseContentId(committed[path] ?? "")?.mode ?? MODES.file;
}

function isExecutable(stats: Stats | undefined): boolean {
  return ((stats?.mode ?? 0) & 0o100) !== 0;
}

function pathsOf(files: RegularFile[]): string[] {
  return files.map(({ path }) => path);
}
