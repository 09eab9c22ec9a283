import { readFileSync } from "node:fs";
import { saveCache } from "../../platform/files.ts";
import { type Project, privatePath } from "../../platform/project.ts";
import { newTask, openBlockers, type Task, type Tasks } from "./task.ts";

/** How far a session was read: its number of entries, the hash of the last, and its folder's time of change. */
interface Mark {
  count: number;
  hash?: string;
  stamp: number;
}

/** A cache of the fold. Deleting it changes no answer, so a failure to read or write it is no error. */
export interface Checkpoint {
  marks: Map<string, Mark>;
  tasks: Tasks;
}

type Kept = Pick<Task, "id" | "started"> & Partial<Task>;

export function emptyCheckpoint(): Checkpoint {
  return { marks: new Map(), tasks: new Map() };
}

export function loadCheckpoint(project: Project): Checkpoint | undefined {
  try {
    const { build, marks, tasks } = JSON.parse(readFileSync(pathOf(project), "utf8"));
    if (build !== FOLD_DIGEST) return undefined;
    const whole = (task: Kept): [string, Task] => [task.id, Object.assign(newTask(task.id, task.started), task)];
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
    tasks: [...checkpoint.tasks.values()].map(slim),
  };
  if (project.gitDir) saveCache(pathOf(project), kept && JSON.stringify(kept));
}

/** Most tasks are closed, and every hook parses them all. */
function slim(task: Task): Kept {
  if (!task.closed) return task;
  const { id, started, updated, entries, closed, selfReported, rounds, round, moved, cleared } = task;
  const unresolved = openBlockers(task).length > 0 ? { blockers: task.blockers, files: task.files } : {};
  return {
    id,
    started,
    updated,
    entries,
    closed,
    selfReported,
    rounds,
    round,
    ...unresolved,
    ...(moved && { moved, cleared }),
  };
}

function pathOf(project: Project): string {
  return privatePath(project, "checkpoint.json") ?? "";
}
