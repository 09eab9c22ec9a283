import { readFileSync } from "node:fs";
import { saveCache } from "../../platform/files.ts";
import { type Project, privatePath } from "../../platform/project.ts";
import { acceptedFiles, newTask, openBlockers, type Task, type Tasks } from "./task.ts";

/** How far a session was read: its number of entries, the hash of the last, and its folder's time of change. */
export interface Mark {
  count: number;
  hash?: string;
  stamp: number;
}

/** A cache of the fold. Deleting it changes no answer, so a failure to read or write it is no error. */
export interface Checkpoint {
  marks: Map<string, Mark>;
  tasks: Tasks;
}

export type SlimTask = Pick<Task, "id" | "started"> & Partial<Task>;

export function emptyCheckpoint(): Checkpoint {
  return { marks: new Map(), tasks: new Map() };
}

export function loadCheckpoint(project: Project): Checkpoint | undefined {
  try {
    const { build, marks, tasks } = JSON.parse(readFileSync(pathOf(project), "utf8"));
    if (build !== FOLD_DIGEST) return undefined;

    const whole = (task: SlimTask): [string, Task] => [task.id, wholeTask(task)];
    return { marks: new Map(marks), tasks: new Map(tasks.map(whole)) };
  } catch {
    return undefined;
  }
}

/** Saves a checkpoint, or with undefined discards the saved one. */
export function saveCheckpoint(project: Project, checkpoint: Checkpoint | undefined): void {
  const kept = checkpoint && {
    build: FOLD_DIGEST,
    marks: [...checkpoint.marks],
    tasks: [...checkpoint.tasks.values()].map(slimTask),
  };
  if (project.gitDir) saveCache(pathOf(project), kept && JSON.stringify(kept));
}

/** Most tasks are closed, and every hook parses them all, so a cache keeps only what is still asked of them. */
export function slimTask(task: Task): SlimTask {
  if (!task.closed) return task;

  const { id, started, updated, entries, closed, record, selfReported, rounds, round } = task;
  const { approval, established, opening, blockers, files, moved, cleared } = task;
  return {
    ...{ id, started, updated, entries, closed, record, selfReported, rounds, round },
    ...(approval && { accepted: acceptedFiles(task), established, opening }),
    ...(approval && approval.worktree !== "." && { approval }),
    ...(openBlockers(task).length > 0 && { blockers, files }),
    ...(moved && { moved, cleared }),
  };
}

export function wholeTask(task: SlimTask): Task {
  return Object.assign(newTask(task.id, task.started), task);
}

function pathOf(project: Project): string {
  return privatePath(project, "checkpoint.json") ?? "";
}
