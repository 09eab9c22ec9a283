import type { Project } from "../../platform/project.ts";
import { printable } from "../../platform/text.ts";
import { claimOf, type Tasks } from "../gates/task.ts";
import type { TaskView } from "../gates/view.ts";
import { redactorFor } from "./redact.ts";

/** Adds the reviewer's words, with secrets masked, to each approved or accepted task. */
export async function withClaims(
  project: Project,
  tasks: Tasks,
  views: TaskView[],
): Promise<TaskView[]> {
  const claims = views.map(({ id, state }) => {
    const task = state === "approved" || state === "accepted" ? tasks.get(id) : undefined;
    return { lines: task ? claimOf(task) : [], isMasked: task?.record?.masked };
  });

  // The scanner is slow to load, and a claim that came from a record has been through it.
  const unmasked = claims.flatMap(({ lines, isMasked }) => (isMasked ? [] : lines));
  const redactor = unmasked.length > 0 ? await redactorFor(project, unmasked) : undefined;

  return views.map((view, i) => {
    const established = (claims[i]?.lines ?? []).map((line) =>
      printable(redactor?.mask(line) ?? line),
    );
    return established.length > 0 ? { ...view, established } : view;
  });
}
