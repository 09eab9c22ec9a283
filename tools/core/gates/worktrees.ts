import { existsSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { isInside, realPath, relativePath } from "../../platform/files.ts";
import { gitAnswer } from "../../platform/git.ts";
import { linkedWorktrees, type Project } from "../../platform/project.ts";
import type { Entry } from "../protocol/entry.ts";
import { worktreeAt } from "../snapshots/snapshot.ts";
import type { Context } from "./context.ts";
import { isPrompt, isResult } from "./fold.ts";

/**
 * Every worktree that may hold a task's work. A hook knows only the folder that an agent started in, so the others come
 * from what the prompts and reports `said`, and from when they were added.
 */
export async function candidateWorktrees(
  context: Context,
  history: Entry[],
  said: () => string[],
): Promise<Project[]> {
  const { project } = context;
  const reported = history.flatMap((entry) => (isResult(entry) && entry.worktree) || []).reverse();
  const started = reported.length > 0 ? reported : [firstPrompt(history)?.snapshot?.worktree];
  const roots = started.map((worktree) => worktreeAt(project, worktree).root);

  const linked = linkedWorktrees(project);
  if (linked.length > 0) {
    roots.push(...(await namedAmong(project, linked, said())));
    roots.push(...addedFor(context, linked, history));
  }
  return [...new Set(roots)].map((root) => ({ ...project, root }));
}

/** The prompt whose snapshot says where the task began. */
export function firstPrompt(history: Entry[]): Entry | undefined {
  return history.find((entry) => isPrompt(entry) && entry.snapshot);
}

/** The worktree that holds a file, and the file's path there. Worktrees can lie inside each other. */
export function locate(project: Project, file: string): { root: string; path: string } | undefined {
  const holders = [project.home, ...linkedWorktrees(project)].filter((root) =>
    isInside(root, file),
  );
  const [root] = holders.sort((a, b) => b.length - a.length);
  return root ? { root, path: relativePath(root, file) } : undefined;
}

/** The words of some texts, as paths are written in them. */
export function wordsOf(texts: string[]): Set<string> {
  const words = texts.flatMap((text) => text.split(/[\s"'`()[\]*,;:=]+/));
  return new Set(words.map((word) => word.replace(/^\.\//, "").replace(/(?<![./])[./]+$/, "")));
}

export function expandHome(path: string): string {
  return path.replace(/^~(?=\/)/, homedir);
}

async function namedAmong(project: Project, linked: string[], said: string[]): Promise<string[]> {
  const words = wordsOf(said);
  // Git records a worktree's real path, and people write /tmp/side for /private/tmp/side, or ~/side.
  const paths = [...words]
    .filter((word) => word.includes("/"))
    .map((word) => resolve(project.root, expandHome(word)));
  const existing = paths.filter((path) => existsSync(path)).map(realPath);
  const isWritten = (path: string): boolean =>
    path.includes(" ") ? said.some((text) => text.includes(path)) : words.has(path);

  const branches = await branchesByWorktree(project);
  return linked.filter(
    (root) =>
      existing.some((path) => isInside(root, path)) ||
      isWritten(root) ||
      isWritten(relativePath(project.root, root)) ||
      namesBranch(said, words, branches.get(root)),
  );
}

/** A branch such as "fix" is also a common word, so it counts only where it is written as a branch. */
function namesBranch(said: string[], words: Set<string>, branch: string | undefined): boolean {
  if (!branch) return false;
  if (/[^A-Za-z]/.test(branch) && words.has(branch)) return true;

  const forms = [
    `..${branch}`,
    `\`${branch}\``,
    `branch ${branch}`,
    `${branch} branch`,
    `worktree ${branch}`,
    `${branch} worktree`,
  ];
  return said.some((text) => forms.some((form) => text.includes(form)));
}

async function branchesByWorktree({ root }: Project): Promise<Map<string, string>> {
  const listing = (await gitAnswer(root, ["worktree", "list", "--porcelain"])) ?? "";
  const found = listing.matchAll(/^worktree (.+)\nHEAD \w+\nbranch refs\/heads\/(.+)$/gm);
  return new Map([...found].map(([, path = "", branch = ""]) => [realPath(path), branch]));
}

/** The worktrees that were added since the task began, unless another task could have asked for them. */
function addedFor(context: Context, linked: string[], history: Entry[]): string[] {
  const [first] = history;
  if (!first) return [];

  const added = linked.filter(
    (root) => statSync(join(root, ".git")).mtimeMs > Date.parse(first.time),
  );
  if (added.length === 0) return [];

  const others = [...context.ledger().tasks.values()].filter(({ id }) => id !== first.task);
  const isAlone = others.every(
    ({ updated, atWork, closed }) => updated < first.time && (closed || atWork.length === 0),
  );
  return isAlone ? added : [];
}
