import { existsSync } from "node:fs";
import { delimiter, resolve } from "node:path";

/** Where a shell would find this program, which may also be given by its full path. */
export function findProgram(program: string): string | undefined {
  const endings = ["", ...(process.env.PATHEXT?.split(";") ?? [])];
  const folders = (process.env.PATH ?? "").split(delimiter).filter(Boolean);
  return folders
    .flatMap((folder) => endings.map((ending) => resolve(folder, program + ending)))
    .find(existsSync);
}
