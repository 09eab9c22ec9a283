import { ABSENT, contentId } from "../../core/snapshots/content-id.ts";
import { UsageError } from "../../platform/errors.ts";
import { decode } from "../../platform/files.ts";
import { gitAnswer, gitBlobs, gitList } from "../../platform/git.ts";

/** Flags that keep a user's git settings from hiding or renaming a change. */
export const RAW_DIFF = [
  "--raw",
  "-r",
  "-z",
  "--no-abbrev",
  "--no-renames",
  "--ignore-submodules=none",
];

/** What a pull request would bring to its base. Only trees are compared, so squashes and rebases change nothing. */
export interface Range {
  root: string;
  base: string;
  head: string;
  /** The last commit that both have. */
  fork: string;
  /** The head's content ID of each file that it changed since the fork, unless the base has the same content. */
  changed: Map<string, string>;
}

export async function openRange(root: string, revision: string): Promise<Range> {
  const [base, head] = await Promise.all([commitNamed(root, revision), commitNamed(root, "HEAD")]);
  if (!head) throw new UsageError("There is no commit to check. Commit the work first.");
  if (!base)
    throw new UsageError(
      `"${revision}" is no commit in this clone. ${await howToFetch(root, revision)}`,
    );

  const fork = await gitAnswer(root, ["merge-base", base, head]);
  if (!fork && (await isShallow(root)))
    throw new UsageError(
      `This clone does not reach back to where HEAD left ${revision}. ${await howToFetch(root, revision)}`,
    );
  if (!fork)
    throw new UsageError(
      `HEAD and ${revision} have no history in common. Name the branch that it merges into.`,
    );

  const diff = async (from: string): Promise<Map<string, string>> =>
    new Map(rawChanges(await gitList(root, ["diff-tree", ...RAW_DIFF, from, head])));
  const sinceFork = await diff(fork);
  const againstBase = fork === base ? sinceFork : await diff(base);

  const changed = new Map([...sinceFork].filter(([path]) => againstBase.has(path)));
  return { root, base, head, fork, changed };
}

/** The text of each `commit:path`, or undefined where there is none. */
export async function readTexts({ root }: Range, names: string[]): Promise<(string | undefined)[]> {
  const blobs = names.length > 0 ? await gitBlobs(root, names) : [];
  return blobs.map((blob) => blob && decode(blob));
}

/** Each path of git's raw diff format, with its new content ID. */
export function rawChanges(records: string[]): [path: string, id: string][] {
  const changes: [string, string][] = [];
  for (let i = 0; i + 1 < records.length; i += 2) {
    const [, mode = "", , objectId = "", status] = (records[i] ?? "").trim().split(" ");
    changes.push([records[i + 1] ?? "", status === "D" ? ABSENT : contentId(mode, objectId)]);
  }
  return changes;
}

export async function isShallow(root: string): Promise<boolean> {
  return (await gitAnswer(root, ["rev-parse", "--is-shallow-repository"])) === "true";
}

async function howToFetch(root: string, revision: string): Promise<string> {
  const branch = /^(?:refs\/remotes\/)?origin\/([\w./-]+)$/.exec(revision)?.[1];
  const refspec = branch ? ` +refs/heads/${branch}:refs/remotes/origin/${branch}` : "";
  if (!(await isShallow(root))) return `Check its spelling, or run: git fetch origin${refspec}`;

  const settings = '"fetch-depth: 0" in GitHub Actions, or "GIT_DEPTH: 0" in GitLab';
  return `It is shallow. Set ${settings}, or run: git fetch --unshallow origin${refspec}`;
}

function commitNamed(root: string, revision: string): Promise<string | undefined> {
  return gitAnswer(root, [
    "rev-parse",
    "--verify",
    "--quiet",
    "--end-of-options",
    `${revision}^{commit}`,
  ]);
}
