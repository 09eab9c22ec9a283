import { cpSync, type Dirent, existsSync, lstatSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { LOG_FOLDER } from "../../core/archive/session.ts";
import { WORKSPACE } from "../../core/protocol/layout.ts";
import { isInside, realPath } from "../../platform/files.ts";
import type { Project } from "../../platform/project.ts";
import { hasSourceName, isReadableFile } from "./provenance/file-kinds.ts";
import { RUNS } from "./runs/folder.ts";

const MAX_FILE_BYTES = 2 ** 20;
const MAX_TOTAL_BYTES = 64 * 2 ** 20;
const MAX_FILES = 5000;
/** A folder that holds one of these is a repository or an environment. */
const FOREIGN = new Set([".git", "pyvenv.cfg", "conda-meta"]);
const LEFT_OUT = new Set([LOG_FOLDER, "node_modules", "__pycache__"]);

/** Copies the small files of the workspace, which git ignores. If there are too many, scripts and new sessions go first. */
export function copyHarness({ root, home }: Project, dir: string): void {
  const files = [...new Set([root, home])].flatMap((top) =>
    filesBelow(top, WORKSPACE).map((path) => ({ top, path })),
  );
  const isHarness = ({ path }: { path: string }): boolean =>
    hasSourceName(path) || /\/(?:[^./]+|\.gitignore)$/.test(path);
  const wanted = [...files.filter(isHarness), ...files.filter((file) => !isHarness(file))];

  let room = MAX_TOTAL_BYTES;
  for (const { top, path } of wanted.slice(0, MAX_FILES)) {
    const [source, target] = [join(top, path), join(dir, path)];
    const size = isReadableFile(source) ? lstatSync(source).size : Number.POSITIVE_INFINITY;
    if (size > Math.min(MAX_FILE_BYTES, room) || existsSync(target)) continue;
    // A workspace that is a committed link would lead out of the copy.
    if (!isInside(dir, realPath(dirname(target)))) continue;

    cpSync(source, target, { preserveTimestamps: true });
    room -= size;
  }
}

function filesBelow(top: string, folder: string): string[] {
  const children = childrenOf(join(top, folder)).sort((a, b) => (a.name < b.name ? 1 : -1));
  if (children.some(({ name }) => FOREIGN.has(name))) return [];

  const files = children.filter((child) => child.isFile()).map(({ name }) => `${folder}/${name}`);
  const folders = children
    .filter((child) => child.isDirectory() && !LEFT_OUT.has(child.name))
    .map(({ name }) => `${folder}/${name}`);
  const below = folders.filter((path) => path !== RUNS).flatMap((path) => filesBelow(top, path));

  // A session that holds only its log is no part of any harness.
  return below.length === 0 && files.every((path) => path.endsWith("/.gitignore"))
    ? []
    : [...files, ...below];
}

function childrenOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    // It is absent, or it belongs to another user.
    return [];
  }
}
