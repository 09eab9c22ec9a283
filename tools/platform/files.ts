import {
  chmodSync,
  constants,
  mkdirSync,
  mkdtempDisposableSync,
  readdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  unlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, isAbsolute, join, relative, sep } from "node:path";
import { errorCode } from "./errors.ts";

/** A file that changed this recently may change again within the same tick of the file system's clock. */
export const SETTLED_MS = 2000;
/** Node takes a number as a flag, though its types name only words. */
const CREATE_IN_PLACE = (constants.O_WRONLY | constants.O_CREAT) as unknown as string;

/** UTF-8 bytes as text, without a byte order mark. */
export function decode(bytes: Uint8Array): string {
  return new TextDecoder().decode(bytes);
}

export function sha256(content: string | Uint8Array): string {
  // Not an import, which would add 3 ms to the commands that hash nothing.
  return process.getBuiltinModule("node:crypto").hash("sha256", content);
}

/** The result of a file operation, or undefined if its path does not exist. */
export function ifPresent<T>(operation: () => T): T | undefined {
  try {
    return operation();
  } catch (error) {
    if (errorCode(error) === "ENOENT" || errorCode(error) === "ENOTDIR") return undefined;
    throw error;
  }
}

export function readText(path: string): string | undefined {
  return ifPresent(() => decode(readFileSync(path)));
}

export function listFolder(path: string): string[] {
  return ifPresent(() => readdirSync(path)) ?? [];
}

/** Readers see the old file or the new one, never a part. A symbolic link and the file's mode are kept. */
export function writeAtomic(path: string, content: string | Uint8Array, mode?: number): void {
  const target = ifPresent(() => realpathSync(path)) ?? path;
  const temporary = `${target}.${process.pid}.tmp`;
  const wanted = mode ?? ifPresent(() => statSync(target).mode);
  mkdirSync(dirname(target), { recursive: true });
  try {
    writeFileSync(temporary, content);
    if (wanted !== undefined) chmodSync(temporary, wanted);
    renameSync(temporary, target);
  } catch (error) {
    rmSync(temporary, { force: true });
    throw error;
  }
}

/** Writes a cache, or with undefined discards it. In a read-only sandbox that fails, which only costs time. */
export function saveCache(path: string, content: string | undefined): void {
  try {
    if (content === undefined) unlinkSync(path);
    else writeAtomic(path, content);
  } catch {}
}

/** A temporary folder for a `using` declaration, which removes it at the end of its block. */
export function temporaryFolder(): ReturnType<typeof mkdtempDisposableSync> {
  return mkdtempDisposableSync(join(tmpdir(), "four-powers-"));
}

/** Creates a file unless it exists. One that a full disk or a kill has left empty is filled. */
export function writeOnce(path: string, content: string): void {
  const size = ifPresent(() => statSync(path).size);
  // Without truncation, so that writers who race never empty each other's file.
  if (size === undefined || (size === 0 && content))
    writeFileSync(path, content, { flag: CREATE_IN_PLACE });
}

/** A path as the disk spells it, with links followed, though it need not exist yet. On macOS, /tmp is a link. */
export function realPath(path: string): string {
  // Only the native call corrects letter case where the file system ignores it.
  return (
    ifPresent(() => realpathSync.native(path)) ?? join(realPath(dirname(path)), basename(path))
  );
}

/** A relative path with forward slashes, as git and the archive spell it. */
export function relativePath(from: string, to: string): string {
  return relative(from, to).replaceAll(sep, "/") || ".";
}

export function isInside(folder: string, path: string): boolean {
  const rest = relativePath(folder, path);
  return rest !== ".." && !rest.startsWith("../") && !isAbsolute(rest);
}
