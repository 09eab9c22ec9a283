import { existsSync } from "node:fs";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import { realPath } from "../../platform/files.ts";
import { gitList } from "../../platform/git.ts";
import type { Project } from "../../platform/project.ts";
import type { Scope } from "../protocol/entry.ts";
import { LOG_FILE, RECORDS, STATE_FILE } from "../protocol/layout.ts";
import { isWork } from "../snapshots/kinds.ts";
import { worktreeAt } from "../snapshots/snapshot.ts";
import { statsOf } from "../snapshots/stats.ts";
import { matching } from "./patterns.ts";
import { expandHome, locate } from "./worktrees.ts";

/** A folder or a glob that stands for more than this is bulk data. */
const MAX_PER_ENTRY = 5000;
/** A path in a reviewer's scratch copy stands for the same path in the original. */
const SCRATCH_COPY = /^\/.*\/four-powers-scratch[^/]*\//;

export interface NamedFile {
  /** The top of the worktree that holds it. */
  root: string;
  path: string;
}

export interface NamedFiles {
  files: NamedFile[];
  /** The entries that stand for no file. */
  unbound: string[];
}

/** One worktree, as far as names are looked up in it. */
interface SearchPlace {
  project: Project;
  covered: string[];
  /** The files that git sees there. */
  listing: () => Promise<string[]>;
}

/** The files that the entries of a `Files:` line mean. Each is looked for in the worktree of the work first. */
export async function filesNamed(
  project: Project,
  scope: Scope,
  entries: string[],
): Promise<NamedFiles> {
  const parts = [scope, ...(scope.others ?? []), { worktree: ".", files: {} }];
  const places = parts.map(({ worktree, files }) =>
    placeOf(worktreeAt(project, worktree), Object.keys(files)),
  );

  const named: NamedFiles = { files: [], unbound: [] };
  for (const entry of new Set(entries)) {
    const whole = await lookUp(places, entry);
    const words = whole.length === 0 && /\s/.test(entry) ? entry.split(/\s+/) : [];
    const byWord = await Promise.all(words.map((word) => lookUp(places, word)));

    named.files.push(...whole, ...byWord.flat());
    if (whole.length === 0 && byWord.flat().length === 0) named.unbound.push(entry);
    // Beside a word that names a file, only words that look like paths must name one too.
    else
      named.unbound.push(
        ...words.filter((word, i) => byWord[i]?.length === 0 && /\w[./]\w/.test(word)),
      );
  }
  return named;
}

function placeOf(project: Project, covered: string[]): SearchPlace {
  let listed: Promise<string[]> | undefined;
  const list = (): Promise<string[]> =>
    gitList(project.root, ["ls-files", "-zco", "--exclude-standard"]);
  return { project, covered, listing: () => (listed ??= list()) };
}

async function lookUp(places: SearchPlace[], entry: string): Promise<NamedFile[]> {
  const written = expandHome(entry.replace(SCRATCH_COPY, ""));
  if (!written) return [];

  for (const way of [byPath, byGlob, byEnding]) {
    for (const place of places) {
      const found = (await way(place, written)).filter(({ path }) => isBindable(path));
      if (found.length > 0) return found.length > MAX_PER_ENTRY ? [] : found;
    }
  }
  return [];
}

/** A file, with what it links to, or the files that git sees in a folder. */
async function byPath({ project, covered }: SearchPlace, written: string): Promise<NamedFile[]> {
  if (covered.includes(written))
    return [{ root: project.root, path: written }, ...linkTarget(project, written)];

  const file = resolve(project.root, written);
  if (!statsOf(file, "")) return [];
  const found = locate(project, join(realPath(dirname(file)), basename(file)));
  if (!found) return [];

  const { root, path } = found;
  const isFolder =
    statsOf(root, path)?.isDirectory() && (path === "." || !existsSync(join(file, ".git")));
  if (!isFolder) return [found, ...linkTarget({ ...project, root }, path)];

  const inside = await gitList(root, [
    "--literal-pathspecs",
    "ls-files",
    "-zco",
    "--exclude-standard",
    "--",
    path,
  ]);
  return filesIn(root, inside);
}

function linkTarget(project: Project, path: string): NamedFile[] {
  const file = join(project.root, path);
  const isLink = statsOf(file, "")?.isSymbolicLink() && existsSync(file);
  const target = isLink && locate(project, realPath(file));
  return target ? [target] : [];
}

async function byGlob(
  { project, covered, listing }: SearchPlace,
  written: string,
): Promise<NamedFile[]> {
  if (!/[*?[{]/.test(written) || written.startsWith("!")) return [];

  const pattern = written.replace(`${project.root}/`, "/");
  return filesIn(
    project.root,
    await matching([pattern], [...new Set([...covered, ...(await listing())])]),
  );
}

/** People write `rdf.c` for `src/rdf.c`. That is clear if the task covers such a file, or the project has only one. */
async function byEnding(
  { project, covered, listing }: SearchPlace,
  written: string,
): Promise<NamedFile[]> {
  if (isAbsolute(written)) return [];

  const endsSo = (path: string): boolean => path.endsWith(`/${written}`);
  const own = covered.filter(endsSo);
  if (own.length > 0) return filesIn(project.root, own);

  const anywhere = (await listing()).filter(endsSo);
  return anywhere.length === 1 ? filesIn(project.root, anywhere) : [];
}

function filesIn(root: string, paths: string[]): NamedFile[] {
  return paths
    .filter((path) => isWork(path) && !path.endsWith("/"))
    .map((path) => ({ root, path }));
}

/** The kit and the orchestrator write these as a task closes, so an approval of them could never be accepted. */
function isBindable(path: string): boolean {
  return (
    path !== STATE_FILE &&
    path !== LOG_FILE &&
    !path.startsWith(`${RECORDS}/`) &&
    !path.startsWith(".git/")
  );
}
