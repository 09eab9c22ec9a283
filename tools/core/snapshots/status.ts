import { join } from "node:path";
import { gitAnswer, gitList } from "../../platform/git.ts";
import { findProject, type Project } from "../../platform/project.ts";
import { ABSENT, FOLDER } from "./content-id.ts";
import { fileIds } from "./fingerprint.ts";
import { isKitWorkspace, SESSION_FOLDERS } from "./kinds.ts";
import { pathspecsFor } from "./pathspecs.ts";
import { committedIds } from "./tree.ts";

/** Each of these settings could make git miss an edit. */
const TRUST_NOTHING = ["core.fsmonitor=", "core.trustctime=true", "core.checkStat=default"];
const STATUS = [
  "--no-optional-locks",
  ...TRUST_NOTHING.flatMap((setting) => ["-c", setting]),
  "status",
  "--porcelain=v2",
  "--branch",
  "--no-ahead-behind",
  "--no-renames",
  "--ignore-submodules=none",
  "-uno",
  "-z",
];

/** Each record starts with a tag: "?" for an untracked file, and "H" for a tracked one that has no mark. */
const LISTING = [
  "ls-files",
  "-zv",
  "--cached",
  "--others",
  "--exclude-standard",
  `--exclude=${SESSION_FOLDERS}`,
];

/** How many fields stand before the path in each kind of record about a tracked file. */
const FIELDS: Record<string, number> = { "1": 8, u: 10 };

export interface WorktreeStatus {
  head: string | null;
  /** The tracked files that differ from the commit. */
  changed: string[];
  untracked: string[];
}

/**
 * What is uncommitted in a worktree, whatever git was told to overlook. It writes nothing. Given `only`, it may pass
 * over the tracked files that those patterns cannot match.
 */
export async function readStatus(project: Project, only: string[] = []): Promise<WorktreeStatus> {
  const { root } = project;
  const [records, listing] = await Promise.all([
    gitList(root, [...STATUS, "--", ...pathspecsFor(only)]),
    gitList(root, LISTING),
  ]);
  const tagged = listing.filter((record) => record[0] !== "H");
  const others = tagged.filter((record) => record[0] === "?").map((record) => record.slice(2));

  const head =
    records.map((record) => /^# branch\.oid ([0-9a-f]+)$/.exec(record)?.[1]).find(Boolean) ?? null;
  const changed = new Set([
    ...records.flatMap(changedPath),
    ...(await overlookedEdits(root, head, tagged)),
  ]);
  const untracked = others.filter(
    (path) => !isKitWorkspace(path) && !isLinkedWorktree(project, path),
  );
  return {
    head,
    changed: [...changed].filter((path) => !isKitWorkspace(path)),
    // Git lists a nested repository as a folder.
    untracked: untracked.map((path) => (path.endsWith("/") ? path.slice(0, -1) : path)),
  };
}

/** Clients put agents' worktrees inside the project, where git lists each as one untracked folder. */
export function isLinkedWorktree({ root, gitDir }: Project, path: string): boolean {
  return path.endsWith("/") && findProject(join(root, path)).gitDir === gitDir;
}

function changedPath(record: string): string[] {
  const fields = FIELDS[record.charAt(0)];
  return fields ? [record.split(" ").slice(fields).join(" ")] : [];
}

/** Git does not look at a file that is marked `--assume-unchanged` (a small letter) or `--skip-worktree` (S). */
async function overlookedEdits(
  root: string,
  head: string | null,
  tagged: string[],
): Promise<string[]> {
  const marked = tagged.filter((record) => /^[a-zS]/.test(record)).map((record) => record.slice(2));
  if (marked.length === 0) return [];

  const [present, committed, sparse] = await Promise.all([
    fileIds(root, marked),
    committedIds(root, head, marked),
    gitAnswer(root, ["config", "--bool", "core.sparseCheckout"]),
  ]);
  const isLeftOut = (id: string | undefined): boolean =>
    id === FOLDER || (id === ABSENT && sparse === "true");
  return marked.filter((path) => present[path] !== committed[path] && !isLeftOut(present[path]));
}
