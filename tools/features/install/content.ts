import { isUtf8 } from "node:buffer";
import { existsSync, lstatSync, readFileSync, readlinkSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { UsageError } from "../../platform/errors.ts";
import { ifPresent, isInside, relativePath, sha256 } from "../../platform/files.ts";

const MAX_MB = 16;

/** A file's text, from which the same bytes can be written again: the byte order mark and the line ends stay. */
export function readExact(path: string): string | undefined {
  const stats = ifPresent(() => statSync(path, { throwIfNoEntry: false }));
  if (!stats) return undefined;
  if (!stats.isFile()) throw new UsageError(`${path} is not a file. Move it away and try again.`);
  if (stats.size > MAX_MB * 2 ** 20)
    throw new UsageError(`${path} is over ${MAX_MB} MB. Shorten it and try again.`);

  const bytes = readFileSync(path);
  if (isUtf8(bytes) && !bytes.includes(0)) return bytes.toString();
  throw new UsageError(`${path} is not UTF-8 text. Save it as UTF-8 and try again.`);
}

/** Git and editors change line ends and trailing spaces on their own, so those do not count as an edit. */
export function digest(text: string): string {
  const lines = text.trim().split("\n");
  return sha256(lines.map((line) => line.trimEnd()).join("\n")).slice(0, 16);
}

export function lineEnd(text: string): string {
  return /\r?\n/.exec(text)?.[0] ?? "\n";
}

/** Where a write to this path lands, also through a link whose target does not exist yet. */
export function destination(path: string): string {
  if (existsSync(path)) return realpathSync(path);

  const folder = destination(dirname(path));
  const isLink = ifPresent(() => lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink());
  return isLink ? destination(resolve(folder, readlinkSync(path))) : join(folder, basename(path));
}

/** A path as the manifest and the messages give it. */
export function shownPath(root: string, path: string): string {
  const file = resolve(root, path);
  return isInside(root, file) ? relativePath(root, file) : file;
}

/** Whether a script or a settings file has this word outside its `#` comments. */
export function mentions(text: string | undefined, word: string): boolean {
  return (text ?? "").split("\n").some((line) => line.replace(/(^|\s)#.*/, "").includes(word));
}

/** Windows has no such mode, and there git runs any hook. */
export function isExecutable(path: string): boolean {
  return (
    process.platform === "win32" || ((ifPresent(() => statSync(path).mode) ?? 0) & 0o100) !== 0
  );
}
