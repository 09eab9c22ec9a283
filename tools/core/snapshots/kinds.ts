import { NOTES, WORKSPACE } from "../protocol/layout.ts";

const SOURCE_EXTENSIONS = new Set(
  `asm awk bash bat c cc cfg clj cmake cjs cpp cs css cu cuh cxx dart erl ex exs f f03 f08 f77 f90 f95 for fs glsl go
   gradle h hh hip hpp hs hxx inc ini ipynb java jl js jsx kt lua m mjs mk ml mm nf nim php pl proto ps1 pxd py pyi pyx r
   rb rmd rs s sbatch scala sh slurm smk sql stan sv svelte swift tcl toml ts tsx v vhd vue yaml yml zig zsh`.split(
    /\s+/,
  ),
);
const BUILD_FILES =
  /(?:^|\/)(?:(?:GNU)?[Mm]akefile|Dockerfile|Snakefile|CMakeLists\.txt|meson\.build)$/;

/** The kit's own parts of the workspace. A project may keep its code in a folder of that name too. */
const KIT_WORKSPACE = new RegExp(
  `^${WORKSPACE}/(?:runs|\\d{4}-\\d\\d-\\d\\d_[^/]*|[^/]+/agent_log)(?:/|$)`,
);
/** Those parts that hold most folders, as a `.gitignore` line that keeps git from walking them. */
export const SESSION_FOLDERS = `/${WORKSPACE}/[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]_*/`;
const JOB_LOG = /(?:^|\/)(?:nohup|slurm-[\d_]+)\.out$/;

/** Whether a change to this file can be part of a task. Notes, the archive and jobs' own logs change all the time. */
export function isWork(path: string): boolean {
  return !isNote(path) && !isKitWorkspace(path) && !JOB_LOG.test(path);
}

export function isNote(path: string): boolean {
  return path.startsWith(`${NOTES}/`);
}

export function isKitWorkspace(path: string): boolean {
  return path.startsWith(WORKSPACE) && KIT_WORKSPACE.test(path);
}

/** A file that people write. It only ever adds to what an approval covers: such a file is no job's output. */
export function isSource(path: string): boolean {
  return SOURCE_EXTENSIONS.has(extensionOf(path).slice(1).toLowerCase()) || BUILD_FILES.test(path);
}

/** With its dot, or empty. */
export function extensionOf(path: string): string {
  const dot = path.lastIndexOf(".");
  return dot > path.lastIndexOf("/") + 1 ? path.slice(dot) : "";
}
