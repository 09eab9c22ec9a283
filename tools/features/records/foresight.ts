import { openContext } from "../../core/gates/context.ts";
import { type Ledger, taskEntries } from "../../core/gates/ledger.ts";
import type { TaskView } from "../../core/gates/view.ts";
import { loadSettings } from "../../core/protocol/settings.ts";
import type { Project } from "../../platform/project.ts";

/** Measuring a task's work takes several git processes, so only the newest tasks are looked at. */
const MAX_MEASURED = 3;

/** Adds `willEscalate` to the newest unfinished tasks that have changed a protected file. */
export async function withForesight(
  project: Project,
  ledger: Ledger,
  views: TaskView[],
): Promise<TaskView[]> {
  const newest = views
    .filter(({ state, fromRecord }) => ["open", "blocked", "stale"].includes(state) && !fromRecord)
    .flatMap(({ id }) => ledger.tasks.get(id) ?? [])
    .sort((a, b) => Date.parse(b.updated) - Date.parse(a.updated))
    .slice(0, MAX_MEASURED)
    .filter((task) => taskEntries(project, task).some(({ snapshot }) => snapshot));
  if (newest.length === 0) return views;

  const { foreseenProtectedFiles } = await import("../../core/gates/foresight.ts");
  const foreseen = new Map<string, string[]>();
  try {
    const context = openContext(project, await loadSettings(project), undefined, ledger);
    await Promise.all(
      newest.map(async (task) =>
        foreseen.set(task.id, await foreseenProtectedFiles(context, task)),
      ),
    );
  } catch {
    // This is only a forecast. The review's own hook reports broken settings or a failure of git.
  }

  return views.map((view) =>
    foreseen.get(view.id)?.length ? { ...view, willEscalate: foreseen.get(view.id) } : view,
  );
}
