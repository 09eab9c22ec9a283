import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import { stripVTControlCharacters } from "node:util";
import { decode, ifPresent } from "../../../platform/files.ts";
import { printable } from "../../../platform/text.ts";

const TAIL_BYTES = 32 * 1024;

/** Runs `read` on an open file. Gives undefined if there is none. */
export function withFile<T>(path: string, read: (fd: number) => T): T | undefined {
  const fd = ifPresent(() => openSync(path, "r"));
  if (fd === undefined) return undefined;
  try {
    return read(fd);
  } finally {
    closeSync(fd);
  }
}

export function readRange(fd: number, from: number, length: number): Buffer {
  const bytes = Buffer.allocUnsafe(length);
  return bytes.subarray(0, readSync(fd, bytes, 0, length, from));
}

/** The text of at most the last `limit` bytes of a file, none of them before `from`. */
export function readEnd(path: string, limit: number, from = 0): string | undefined {
  return withFile(path, (fd) => {
    const { size } = fstatSync(fd);
    const start = Math.max(from > size ? 0 : from, size - limit);
    return decode(readRange(fd, start, size - start));
  });
}

export function withoutColour(line: string): string {
  return (line.includes("\x1b") ? stripVTControlCharacters(line) : line).replace(/^\ufeff/, "");
}

/** The last lines of a log as a terminal would leave them: a progress bar counts once, in its last state. */
export function lastLines(path: string, count: number, from = 0): string[] {
  return withoutColour(readEnd(path, TAIL_BYTES, from) ?? "")
    .split("\n")
    .map((line) => line.split("\r").findLast((frame) => frame.trim()) ?? "")
    .filter(Boolean)
    .slice(-count)
    .map((line) => printable(line.trimEnd()));
}

/** A line cut to `limit` characters. Both ends stay, since a crash may follow a progress bar on the same line. */
export function clip(line: string, limit: number): string {
  if (line.length <= limit) return line;
  const head = line.slice(0, Math.ceil(limit * 0.65)).replace(/[\ud800-\udbff]$/, "");
  return `${head}…${line.slice(1 - Math.floor(limit * 0.35)).replace(/^[\udc00-\udfff]/, "")}`;
}
