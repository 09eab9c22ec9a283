import type { Project } from "../../platform/project.ts";
import { motionOf } from "./motion.ts";
import { staleFiles } from "./stale.ts";
import type { Task } from "./task.ts";

/** The state that an approved task is shown in while it cannot be accepted, with the cause and the way on. */
export interface Obstacle {
  state: "stale" | "open";
  changed?: string[];
  note?: string;
  next: string;
}

/** Why an approval cannot be accepted now. Jobs that have ended must be archived first. */
export async function obstacleToAcceptance(
  project: Project,
  task: Task,
): Promise<Obstacle | undefined> {
  const motion = motionOf(task);
  const changed = task.approval
    ? await staleFiles(project, task.approval, task.approvalBegan ?? task.updated)
    : [];
  if (changed.length > 0) {
    return {
      state: "stale",
      changed,
      note: motion?.note,
      next: "Ask the reviewer again, or undo the change.",
    };
  }

  return motion && { state: "open", ...motion };
}
