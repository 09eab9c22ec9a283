import { committedIds } from "../../core/snapshots/tree.ts";
import { gitAnswer, gitList } from "../../platform/git.ts";
import type { Range } from "./range.ts";
import type { RangeTask } from "./tasks.ts";

/** The tasks, with each file that the base has renamed since their review under its new name. */
export async function followingRenames(range: Range, tasks: RangeTask[]): Promise<RangeTask[]> {
  const reviewed = tasks.flatMap(({ isNew, files }) => (isNew ? Object.keys(files) : []));
  const untouched = [...new Set(reviewed)].filter((path) => !range.changed.has(path));
  if (untouched.length === 0) return tasks;

  const atHead = await committedIds(range.root, range.head, untouched);
  const names = new Map<string, string>();
  for (const path of untouched.filter((file) => !Object.hasOwn(atHead, file))) {
    const name = await newName(range, path);
    if (name && range.changed.has(name)) names.set(path, name);
  }

  return tasks.map((task) => {
    const files = Object.entries(task.files).map(([path, id]) => [names.get(path) ?? path, id]);
    return task.isNew ? { ...task, files: Object.fromEntries(files) } : task;
  });
}

async function newName({ root, fork }: Range, path: string): Promise<string | undefined> {
  const removal = await gitAnswer(root, [
    "--literal-pathspecs",
    "rev-list",
    "-1",
    fork,
    "--",
    path,
  ]);
  if (!removal) return undefined;

  const onlyRenames = ["-r", "-z", "-M", "--diff-filter=R", "--name-status", "--no-commit-id"];
  const words = await gitList(root, ["diff-tree", ...onlyRenames, removal]);
  return words.find((_, i) => i % 3 === 2 && words[i - 1] === path);
}
