import { fstatSync, type Stats, statSync } from "node:fs";
import { basename, dirname, join, parse } from "node:path";
import { ifPresent, listFolder, sha256 } from "../../../platform/files.ts";
import { readRange, withFile } from "./lines.ts";
import { type Position, type Scan, scanFile } from "./scan.ts";

/** A place in a log, with enough about the file to tell when another has taken its name. */
export interface Cursor extends Position {
  file?: { inode: number; born: number };
  /** A digest of its first and last bytes, as far as `size`. */
  print?: string;
  size: number;
  /** Its size at the last report. */
  shown?: number;
  /** Where the log went when it was rotated. A job that holds it open still writes there. */
  rotated?: Cursor & { path: string };
}

const PRINT_BYTES = 256;
/** Without the `statx` call, Node gives a file's ctime as its time of creation. A folder's two times tell. */
const KEEPS_BIRTH = ((stats) => stats.birthtimeMs !== stats.ctimeMs)(
  statSync(dirname(process.execPath)),
);

export function newCursor(): Cursor {
  return { offset: 0, size: 0 };
}

/** Searches what is new in a log, through rotation and truncation. Tells whether it got to the end. */
export function follow(path: string, cursor: Cursor, scan: Scan): boolean {
  const { rotated } = cursor;
  if (rotated && advance(rotated.path, rotated, scan) === false) return false;

  const done = advance(path, cursor, scan);
  if (done !== undefined || !cursor.file) return done ?? true;

  const moved = finishRotated(path, cursor, {
    ...scan,
    settled: true,
    until: Number.POSITIVE_INFINITY,
  });
  Object.assign(cursor, newCursor(), {
    file: undefined,
    print: undefined,
    reported: false,
    shown: 0,
    rotated: moved,
  });
  return advance(path, cursor, scan) ?? true;
}

/** Undefined if the path does not hold the cursor's file, or that file was rewritten. A `copy` may be another file. */
function advance(path: string, cursor: Cursor, scan: Scan, copy = false): boolean | undefined {
  return withFile(path, (fd) => {
    const stats = fstatSync(fd);
    if (
      cursor.file &&
      !((copy || isSameFile(cursor.file, stats)) && cursor.print === printOf(fd, cursor.size))
    )
      return undefined;

    const file = { inode: stats.ino, born: stats.birthtimeMs };
    Object.assign(cursor, { file, size: stats.size, print: printOf(fd, stats.size) });
    return scanFile(fd, stats.size, cursor, scan);
  });
}

/** Reads the rest of the old log under its new name, and any logs that were rotated after it. */
function finishRotated(path: string, cursor: Cursor, scan: Scan): Cursor["rotated"] {
  const files = listFolder(dirname(path))
    .filter((name) => name !== basename(path))
    .map((name) => join(dirname(path), name))
    .flatMap((other) => {
      const stats = ifPresent(() => statSync(other, { throwIfNoEntry: false }));
      return stats?.isFile() ? [{ path: other, stats }] : [];
    })
    .sort((a, b) => a.stats.mtimeMs - b.stats.mtimeMs);
  const { name, ext, base } = parse(path);
  const numbered = files.filter((file) => {
    // What an earlier job left is no copy of this log, although any file starts like an empty one.
    if (file.stats.mtimeMs < (cursor.file?.born ?? 0)) return false;

    const other = basename(file.path);
    const dated =
      other.startsWith(`${name}.`) && /^[\d._-]+$/.test(basename(other, ext).slice(name.length));
    return (
      dated ||
      (other.startsWith(base) && /^[._-](?:[\d._T-]+|old|bak)$/.test(other.slice(base.length)))
    );
  });
  const renamed = files.filter(({ stats }) => stats.ino === cursor.file?.inode);
  const old = { ...cursor, rotated: undefined };
  const holder = [...renamed, ...numbered.toReversed()].find((file) =>
    advance(file.path, old, scan, true),
  );
  if (!holder) return undefined;

  for (const file of numbered) {
    if (
      file.stats.mtimeMs >= holder.stats.mtimeMs &&
      file !== holder &&
      file.path !== cursor.rotated?.path
    )
      advance(file.path, newCursor(), scan);
  }
  return { ...old, path: holder.path };
}

/** A new file often gets the inode of one just deleted, so its time of creation counts too, where there is a real one. */
function isSameFile(
  { inode, born }: NonNullable<Cursor["file"]>,
  { ino, birthtimeMs, ctimeMs }: Stats,
): boolean {
  return inode === ino && (born === birthtimeMs || (birthtimeMs === ctimeMs && !KEEPS_BIRTH));
}

function printOf(fd: number, size: number): string {
  const length = Math.min(size, PRINT_BYTES);
  return sha256(
    Buffer.concat([readRange(fd, 0, length), readRange(fd, size - length, length)]),
  ).slice(0, 16);
}
