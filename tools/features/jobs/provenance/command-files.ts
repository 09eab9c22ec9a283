import { statSync } from "node:fs";
import { basename, dirname, extname, join, resolve } from "node:path";
import type { SyntaxNode } from "unbash";
import { WORKSPACE } from "../../../core/protocol/layout.ts";
import { decode, isInside, realPath, relativePath } from "../../../platform/files.ts";
import { findProgram } from "../../../platform/programs.ts";
import { readRange, withFile } from "../logs/lines.ts";
import { hasCompiledName, hasSourceName, isReadableFile } from "./file-kinds.ts";

/** What a command line executes, by absolute path. */
export interface CommandFiles {
  scripts: Set<string>;
  /** Compiled programs, and tools that are installed and so are no part of the work. */
  executables: Set<string>;
}

interface Search extends CommandFiles {
  root: string;
}

/** What a shell knows at one point of a script. */
interface ShellState {
  cwd: string;
  variables: Record<string, string | undefined>;
  /** The folder of the script, which a path such as `$(dirname "$0")/x.py` means. */
  ownFolder?: string;
}

const SHELL = /^(?:ba|z|da|k)?sh$/;
const INTERPRETER =
  /^(?:(?:ba|z|da|k)?sh|source|\.|python[\d.]*|pypy\d*|node|ruby|perl|Rscript|julia|lua|octave)$/;
const MAKE = /^g?make$/;
/** These start the program that one of their arguments names. */
const LAUNCHER =
  /^(?:env|exec|time|timeout|nice|nohup|stdbuf|taskset|numactl|srun|mpirun|mpiexec|perf|valgrind)$/;
/** These execute nothing, whichever files they name. */
const INERT = /^(?:echo|printf|test|\[|rm|touch|chmod|ls|mkdir|git)$/;
const OUTPUT_OPTION = /^(?:-o|--out(?:put)?(?:-file)?)$/;
/** The first bytes of an ELF, a Mach-O and a Windows program. */
const COMPILED = /^(?:7f454c46|c[ef]faedfe|cafebabe|4d5a[579]0)/;
const INSTALLED = /[\\/](?:node_modules|site-packages)[\\/]/;
/** Stands for an expansion whose value only the running shell knows. */
const UNKNOWN = "\0";
const MAX_READ_BYTES = 2 ** 17;
const MAX_SCRIPTS = 100;

/**
 * Reads command lines without running them. Any word that names a script or a program counts, so no launcher can hide
 * one. It follows `sh -c`, `cd`, and what shell scripts call in turn.
 */
export async function commandFiles(
  commands: string[][],
  cwd: string,
  root: string,
): Promise<CommandFiles> {
  const search: Search = { root, scripts: new Set(), executables: new Set() };
  for (const words of commands)
    await readCommand(search, words, { cwd, variables: { ...process.env } });
  return search;
}

async function readCommand(search: Search, words: string[], state: ShellState): Promise<void> {
  const names = words.map((word) => basename(word));
  const program = programIndex(words, names);
  const tool =
    program < 0 || /[\\/]/.test(words[program] ?? "")
      ? undefined
      : findProgram(words[program] ?? "");
  if (tool && isReadableFile(tool)) search.executables.add(tool);

  const operand = words.findIndex((word, at) => at > program && !word.startsWith("-"));
  for (const [at, word] of words.entries()) {
    const previous = words[at - 1] ?? "";
    const before = names.slice(0, at);
    if (OUTPUT_OPTION.test(previous) || (tool && at === program)) continue;

    if (/^-[a-z]*c$/.test(previous) && before.some((name) => SHELL.test(name))) {
      await readShell(search, word, { ...state });
    } else if (previous === "-m") {
      const module = word.replaceAll(".", "/");
      for (const file of [`${module}.py`, `${module}/__main__.py`])
        await addFile(search, file, state, true);
    } else {
      const isRun = at === program || (at === operand && INTERPRETER.test(names[program] ?? ""));
      const file = word.replace(/^--?[\w-]+=|::.*/g, "");
      const isOutput = OUTPUT_OPTION.test(word.split("=")[0] ?? "");
      if (!isOutput)
        await addFile(
          search,
          file,
          state,
          isRun,
          at === operand && SHELL.test(names[program] ?? ""),
        );
    }
  }

  if (MAKE.test(names[program] ?? "")) await addFile(search, makefileOf(words), state, true);
}

/** The word that is the program, behind launchers such as `timeout 60` or `mpirun -n 4`. */
function programIndex(words: string[], names: string[]): number {
  if (!LAUNCHER.test(names[0] ?? "")) return 0;

  return words.findIndex((word, at) => {
    const isSetting = LAUNCHER.test(names[at] ?? "") || /^[-\d]|=/.test(word);
    return !isSetting && (word.includes("/") || findProgram(word) !== undefined);
  });
}

function makefileOf(words: string[]): string {
  const given = (option: string): string | undefined =>
    words.find((_, at) => words[at - 1] === option);
  const file = given("-f") ?? "Makefile";
  return join(given("-C") ?? ".", file);
}

async function addFile(
  search: Search,
  word: string,
  state: ShellState,
  isRun: boolean,
  byShell = false,
): Promise<void> {
  const path = locate(word, state);
  if (!path || search.scripts.has(path) || search.scripts.size >= MAX_SCRIPTS) return;

  const start = withFile(path, (fd) => readRange(fd, 0, MAX_READ_BYTES)) ?? Buffer.alloc(0);
  if (COMPILED.test(start.toString("hex", 0, 4))) return void search.executables.add(path);

  const text = decode(start);
  if (!isRun && !text.startsWith("#!") && !hasSourceName(path)) return;
  // What a compiler reads is a harness only where git does not follow it.
  if (hasCompiledName(path) && isInside(search.root, path) && !isInWorkspace(search, path)) return;
  if (isInstalled(path, search.root)) return void search.executables.add(path);

  search.scripts.add(path);
  const beside = { ...state, ownFolder: dirname(path) };
  if (byShell || extname(path) === ".sh" || /^#!.*\b(?:ba|z|da|k)?sh\b/.test(text))
    await readShell(search, text, beside);
  // Git knows the modules of the project's own code, but not a helper beside a harness in the workspace.
  else if (isInWorkspace(search, path))
    for (const helper of helpersOf(text))
      await addFile(search, join(dirname(path), helper), beside, false);
}

/** The workspace of a linked worktree is outside it. */
function isInWorkspace({ root }: Search, path: string): boolean {
  return relativePath(root, path).split("/").includes(WORKSPACE);
}

function locate(word: string, { cwd, ownFolder }: ShellState): string | undefined {
  const rest = word.slice(word.lastIndexOf(UNKNOWN) + 1);
  const folders = rest === word ? [] : [ownFolder ?? cwd, cwd];
  const candidates =
    rest === word ? [resolve(cwd, word)] : folders.map((folder) => join(folder, rest));
  const path = candidates.find(isReadableFile);
  return path && join(realPath(dirname(path)), basename(path));
}

/** A script of the system, of a virtual environment or of a package. */
function isInstalled(path: string, root: string): boolean {
  if (INSTALLED.test(path)) return true;
  if (basename(dirname(path)) !== "bin") return false;

  return (
    !isInside(root, path) ||
    statSync(join(path, "../../pyvenv.cfg"), { throwIfNoEntry: false }) !== undefined
  );
}

/** The files that a Python, JavaScript or C source may load from its own folder. */
function helpersOf(text: string): string[] {
  const modules = [...text.matchAll(/^[ \t]*(?:from|import) +\.?([\w.]+)/gm)];
  const files = [
    ...text.matchAll(/(?:include|source|require|from|import)[ (]*["']([\w./-]+)["']/g),
  ];
  return [
    ...modules.map(([, name = ""]) => `${name.replaceAll(".", "/")}.py`),
    ...files.map(([, name = ""]) => name),
  ];
}

async function readShell(search: Search, source: string, state: ShellState): Promise<void> {
  const { parse, forEachChild } = await import("unbash");
  const commands: [string[], ShellState][] = [];

  const visit = (node: SyntaxNode, outer: ShellState): void => {
    const here =
      node.type === "Subshell" || node.type === "CommandExpansion" ? { ...outer } : outer;
    forEachChild(node, (child) => visit(child, here));

    if (node.type === "Assignment" && node.value.type === "Word") {
      here.variables = { ...here.variables, [node.name]: expand(node.value.value, here) };
    } else if (node.type === "For") {
      commands.push([
        [":", ...(node.wordlist ?? []).map(({ value }) => expand(value, here))],
        { ...here },
      ]);
    } else if (node.type === "Command" && node.name) {
      const inputs = node.redirects.flatMap(
        (redirect) => (redirect.operator === "<" && redirect.target) || [],
      );
      const given = [node.name, ...node.args, ...inputs].filter((word) => word.type === "Word");
      const words = given.map(({ value }) => expand(value, here));
      if (words[0] === "cd" || words[0] === "pushd") here.cwd = enter(words.at(-1) ?? "", here);
      else if (!INERT.test(words[0] ?? "")) commands.push([words, { ...here }]);
    }
  };
  visit(parse(source), state);

  for (const [words, at] of commands) await readCommand(search, words, at);
}

function expand(word: string, { variables }: ShellState): string {
  return word
    .replace(/^~(?=\/)/, "$HOME")
    .replace(/\$\(.*\)|`.*`/gs, UNKNOWN)
    .replace(
      /\$(?:(\w+)|\{([^}]*)\})/g,
      (_, bare, braced) => `${variables[bare ?? braced] ?? UNKNOWN}`,
    );
}

function enter(folder: string, { cwd, ownFolder = cwd }: ShellState): string {
  const unknownUpTo = folder.lastIndexOf(UNKNOWN) + 1;
  return unknownUpTo > 0 ? join(ownFolder, folder.slice(unknownUpTo)) : resolve(cwd, folder);
}
