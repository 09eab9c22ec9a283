import { accessSync, constants, statSync } from "node:fs";
import { extname } from "node:path";

/** The endings of the files that a compiler reads. */
export const COMPILED_SOURCES =
  "c cc cpp cxx h hh hpp cu cuh hip f for f90 f95 f03 f08 rs go zig swift".split(" ");
const SCRIPTS =
  "sh bash zsh sbatch slurm py ipynb r rmd jl m js cjs mjs ts mts rb pl lua awk sql mk java ps1 cmd bat";
const SOURCE_NAME = new RegExp(
  `\\.(?:${[...COMPILED_SOURCES, ...SCRIPTS.split(" ")].join("|")})$|Makefile$`,
  "i",
);

export function hasCompiledName(path: string): boolean {
  return COMPILED_SOURCES.includes(extname(path).slice(1).toLowerCase());
}

export function hasSourceName(path: string): boolean {
  return SOURCE_NAME.test(path);
}

/** A sandbox covers files such as `.bashrc` with placeholders, which git lists and nobody can read. */
export function isReadableFile(path: string | Buffer): boolean {
  try {
    accessSync(path, constants.R_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
