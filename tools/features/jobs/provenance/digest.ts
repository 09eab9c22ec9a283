import { readSync, statSync } from "node:fs";
import { readText, SETTLED_MS, saveCache, sha256 } from "../../../platform/files.ts";
import { type Project, privatePath } from "../../../platform/project.ts";
import { withFile } from "../logs/lines.ts";

const BLOCK_BYTES = 2 ** 20;
const REMEMBERED_ABOVE_BYTES = 4 * 2 ** 20;

/** The SHA-256 of a file of any size. A large one, such as an interpreter, is read again only once it has changed. */
export function fileDigest(project: Project, file: string): string {
  const { size, ino, mtimeMs, ctimeMs } = statSync(file);
  const cache =
    size > REMEMBERED_ABOVE_BYTES && privatePath(project, "program-digests", sha256(file));
  const stamp = `${size} ${ino} ${mtimeMs} ${ctimeMs} `;
  const known = cache ? readText(cache) : undefined;
  if (known?.startsWith(stamp)) return known.slice(stamp.length);

  const hash = process.getBuiltinModule("node:crypto").createHash("sha256");
  const block = Buffer.allocUnsafe(BLOCK_BYTES);
  withFile(file, (fd) => {
    for (let length = readSync(fd, block); length > 0; length = readSync(fd, block))
      hash.update(block.subarray(0, length));
  });

  const digest = hash.digest("hex");
  if (cache && Date.now() - ctimeMs > SETTLED_MS) saveCache(cache, stamp + digest);
  return digest;
}
