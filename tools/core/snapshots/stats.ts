import { lstatSync, type Stats } from "node:fs";
import { errorCode } from "../../platform/errors.ts";
import { onDisk } from "../../platform/git.ts";

/** Undefined where no file can be seen. */
export function statsOf(root: string, path: string): Stats | undefined {
  try {
    return lstatSync(onDisk(root, path), { throwIfNoEntry: false });
  } catch (error) {
    if (["ENOTDIR", "EACCES", "ELOOP", "ENAMETOOLONG"].includes(errorCode(error) ?? ""))
      return undefined;
    throw error;
  }
}
