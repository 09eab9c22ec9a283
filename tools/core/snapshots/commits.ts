import { git, gitAnswer, gitList } from "../../platform/git.ts";

const DIFF = ["diff-tree", "-r", "-z", "--name-only", "--no-renames", "--ignore-submodules=none"];
const MAX_REFLOG_STEPS = 5000;

/** A merge commit that git made, or that was finished by hand, and a fast-forward. */
const MERGE = /^(?:merge |pull\b(?![^:]*\()|commit \(merge\))/;
/** The first step of a rebase, which moves to the new base. */
const REBASE = /^(?:rebase|pull)\b(?:[^:]*\(start\))?: checkout |^pull\b[^:]*\(start\):/;
const SWITCH = /^checkout: moving from (\S+) to (\S+)$/;

/** One movement of HEAD. */
interface ReflogStep {
  commit: string;
  parents: string[];
  subject: string;
  /** Where HEAD was before. */
  from?: string;
}

export interface CommittedChanges {
  own: string[];
  /** The files that only a merge or a rebase has changed. */
  arrived: string[];
}

export interface CommitOrigins {
  /** Commits made here after this many reflog steps are the task's own, even if they reached HEAD by a merge. */
  madeAfterStep?: number;
  /** So are those made after this many steps on a branch that was new then, whoever of the task's agents made them. */
  branchedAfterStep?: number;
  /** For a linked worktree, the main one: what it had when this one was added came from there. */
  home?: string;
}

/** The files that differ between two commits. If there was no first, or it is gone, all count: that is the safe side. */
export async function committedBetween(
  root: string,
  from: string | null,
  to: string | null,
): Promise<string[]> {
  if (!to || from === to) return [];

  const changed = from
    ? await gitList(root, [...DIFF, from, to]).catch(() => undefined)
    : undefined;
  return changed ?? gitList(root, ["ls-tree", "-r", "-z", "--name-only", to]);
}

/** Sorts those files by who changed them. A commit is the task's own unless the reflog shows that it came from elsewhere. */
export async function committedChanges(
  root: string,
  from: string | null,
  to: string | null,
  origins: CommitOrigins = {},
): Promise<CommittedChanges> {
  if (!to || from === to) return { own: [], arrived: [] };

  const [changed, range, steps] = await Promise.all([
    committedBetween(root, from, to),
    commitsBetween(root, from, to),
    readReflog(root),
  ]);
  const foreign = await foreignCommits(root, steps, new Set(range), origins);
  if (foreign.size === 0) return { own: changed, arrived: [] };

  const [theirs, ours] = await Promise.all([
    filesOf(root, [...foreign]),
    filesOf(
      root,
      range.filter((commit) => !foreign.has(commit)),
    ),
  ]);
  const hasArrived = (path: string): boolean => theirs.has(path) && !ours.has(path);
  return { own: changed.filter((path) => !hasArrived(path)), arrived: changed.filter(hasArrived) };
}

/** The files of the commits that were made since a time. */
export async function committedSince(root: string, time: string, to: string): Promise<Set<string>> {
  const listed = await git(root, [
    "rev-list",
    `--max-age=${Math.floor(Date.parse(time) / 1000)}`,
    to,
    "--",
  ]);
  return filesOf(root, listed.split("\n").filter(Boolean));
}

export async function reflogLength(root: string): Promise<number> {
  return Number(
    (await gitAnswer(root, ["rev-list", "--walk-reflogs", "--count", "HEAD", "--"])) ?? 0,
  );
}

export function mergeBase(
  root: string,
  a: string | null,
  b: string | null,
): Promise<string | undefined> {
  return a && b ? gitAnswer(root, ["merge-base", a, b]) : Promise.resolve(undefined);
}

export function resolveCommit(root: string, name: string): Promise<string | undefined> {
  return gitAnswer(root, [
    "rev-parse",
    "--quiet",
    "--verify",
    "--end-of-options",
    `${name}^{commit}`,
  ]);
}

async function foreignCommits(
  root: string,
  steps: ReflogStep[],
  range: Set<string>,
  origins: CommitOrigins,
): Promise<Set<string>> {
  const foreign = new Set<string>();
  const add = (commits: string[]): void => {
    for (const commit of commits) if (range.has(commit)) foreign.add(commit);
  };

  const { home } = origins;
  const madeHere = await commitsMadeHere(root, steps, origins);

  for (const step of steps) {
    for (const tip of incomingTips(step).filter((commit) => range.has(commit))) {
      const incoming = await commitsBetween(root, step.from ?? null, tip);
      add(
        REBASE.test(step.subject) ? incoming : incoming.filter((commit) => !madeHere.has(commit)),
      );
    }
  }

  const added = steps.at(-1)?.commit;
  if (home && added && range.has(added)) {
    const inherited = await mergeBase(home, added, "HEAD");
    if (inherited) add(await commitsBetween(root, null, inherited, range.size));
  }
  return foreign;
}

async function commitsMadeHere(
  root: string,
  steps: ReflogStep[],
  origins: CommitOrigins,
): Promise<Set<string>> {
  const { madeAfterStep, branchedAfterStep } = origins;
  const afterStep = madeAfterStep ?? branchedAfterStep;
  if (afterStep === undefined || !steps.some(({ subject }) => MERGE.test(subject)))
    return new Set();

  const count = Math.max(0, (await reflogLength(root)) - afterStep);
  const switchOf = ({ subject }: ReflogStep): string[] => SWITCH.exec(subject)?.slice(1) ?? [];
  const recent = steps.slice(0, count).reverse();

  // The first switch leaves the branch that the task began on.
  const oldBranches = new Set([
    ...steps.slice(count).flatMap(switchOf),
    recent.flatMap(switchOf)[0],
  ]);

  const made = new Set<string>();
  let isOnNewBranch = false;
  for (const step of recent) {
    const [, branch] = switchOf(step);
    if (branch) isOnNewBranch = !oldBranches.has(branch);
    if (step.subject.startsWith("commit") && (isOnNewBranch || madeAfterStep !== undefined))
      made.add(step.commit);
  }
  return made;
}

/** The commits that a step brought in, each with its ancestors. */
function incomingTips({ commit, parents, subject, from }: ReflogStep): string[] {
  if (!from) return [];
  if (REBASE.test(subject)) return [commit];
  if (!MERGE.test(subject)) return [];
  return /: fast-forward/i.test(subject) ? [commit] : parents.slice(1);
}

async function commitsBetween(
  root: string,
  from: string | null,
  to: string,
  limit = -1,
): Promise<string[]> {
  const listed = await gitAnswer(root, [
    "rev-list",
    `--max-count=${limit}`,
    to,
    ...(from ? [`^${from}`] : []),
    "--",
  ]);
  return listed?.split("\n").filter(Boolean) ?? [];
}

/** What these commits changed. A merge counts for the files in which it differs from all its parents. */
async function filesOf(root: string, commits: string[]): Promise<Set<string>> {
  const input = commits.map((commit) => `${commit}\n`).join("");
  return new Set(
    await gitList(root, [...DIFF, "--stdin", "--no-commit-id", "--root", "-c"], { input }),
  );
}

/** The newest step first. */
async function readReflog(root: string): Promise<ReflogStep[]> {
  const args = [
    "log",
    "-g",
    `-${MAX_REFLOG_STEPS}`,
    "--no-show-signature",
    "--format=%H%x09%P%x09%gs",
    "HEAD",
    "--",
  ];
  const lines = (await git(root, args)).split("\n").filter(Boolean);
  const fields = lines.map((line) => line.split("\t"));
  return fields.map(([commit = "", parents = "", subject = ""], i) => {
    return { commit, parents: parents.split(" "), subject, from: fields[i + 1]?.[0] };
  });
}
