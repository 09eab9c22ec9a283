import { listSome, oneLine, plural, shellQuote } from "../../platform/text.ts";
import type { ScopePart } from "../protocol/entry.ts";
import { KIT } from "../protocol/layout.ts";
import { without } from "../snapshots/path-lists.ts";
import { worktreeAt } from "../snapshots/snapshot.ts";
import { blockerLine } from "./brief.ts";
import type { WorktreeChanges } from "./changes.ts";
import type { Context } from "./context.ts";
import type { TaskWork } from "./scope.ts";
import { coveredFiles, openBlockers, type Task, unclearedIn } from "./task.ts";

const MAX_LISTED = 200;
const MAX_LEFT_OUT = 20;
const MAX_RELATED = 10;

/** The files that an approval will cover, what was left out, and other tasks' blockers on those files. */
export function describeWork(context: Context, task: Task, work: TaskWork): string {
  const { scope } = work;
  const isEmpty = Object.keys(coveredFiles(scope)).length === 0;

  const lines = [
    "## The work",
    isEmpty
      ? 'No changed file is on record. Name the files that your verdict rests on in a "Files:" line, or write "Files: none".'
      : 'An approval covers the files below. If it also rests on others, name them in a "Files:" line.',
    ...[scope, ...(scope.others ?? [])].flatMap((part) => describePart(context, part, work)),
    labelled("Protected, so the senior reviewer must clear them", unclearedIn(task, scope)),
  ];
  return [lines.filter(Boolean).join("\n"), relatedBlockers(context, task, work)]
    .filter(Boolean)
    .join("\n\n");
}

function describePart(
  { project }: Context,
  part: ScopePart,
  { scope, worktrees }: TaskWork,
): string[] {
  const { root } = worktreeAt(project, part.worktree);
  const measured = worktrees.find((each) => each.project.root === root);
  const base = measured?.base;
  const changed = measured?.changed.filter((path) => Object.hasOwn(part.files, path)) ?? [];
  const builtOn = measured?.builtOn ?? [];

  const isElsewhere = root !== project.root;
  const copy = isElsewhere ? ` Copy it with: ${KIT} scratch ${shellQuote(root)}` : "";
  const place =
    part === scope ? `It is in the worktree ${root}.${copy}` : `Also in the worktree ${root}:`;

  return [
    isElsewhere || scope.others ? place : "",
    labelled(`Changed${base ? ` from commit ${base.slice(0, 12)}` : ""}`, changed),
    labelled("Uncommitted when the task began", builtOn),
    labelled(
      "Run by the task, or covered earlier",
      without(Object.keys(part.files), [...changed, ...builtOn]),
    ),
    ...(measured ? leftOut(measured) : []),
  ];
}

function leftOut({ arrived, output, snapshot }: WorktreeChanges): string[] {
  const bulk = Object.entries(snapshot.bulk ?? {}).map(
    ([kind, count]) => `${kind} (${plural(count, "file")})`,
  );
  // Their names would read as part of the work.
  const merged =
    arrived.length > 0
      ? `Not covered: ${plural(arrived.length, "file")} that only a merge or a rebase changed.`
      : "";
  return [
    merged,
    output.length > 0
      ? `Not covered: ${plural(output.length, "untracked file")} that a job is writing.`
      : "",
    labelled("Not covered unless listed above, as untracked bulk output", bulk, MAX_LEFT_OUT),
  ];
}

/** A task that was renamed may have changed nothing since, so with no files of its own, any other task counts. */
function relatedBlockers(context: Context, task: Task, { scope, worktrees }: TaskWork): string {
  const files = coveredFiles(scope);
  const hasNoChanges = worktrees.every(({ changed }) => changed.length === 0);
  const lines = [...context.ledger().tasks.values()]
    .filter((other) => other.id !== task.id && openBlockers(other).length > 0)
    .filter((other) => hasNoChanges || other.files.some((path) => Object.hasOwn(files, path)))
    .slice(-MAX_RELATED)
    .flatMap((other) =>
      openBlockers(other).map((blocker) => `- ${other.id}, ${blockerLine(blocker)}`),
    );

  const heading =
    "## Unresolved blockers of other tasks\nRaise any that applies to this work as your own.";
  return lines.length > 0 ? [heading, ...lines].join("\n") : "";
}

function labelled(label: string, paths: string[], limit = MAX_LISTED): string {
  return paths.length > 0 ? `${label}: ${oneLine(listSome(paths, limit))}` : "";
}
