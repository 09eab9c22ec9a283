import { readEnd } from "../logs/lines.ts";
import type { SlurmNews } from "./controller.ts";
import type { OwnRecords } from "./script.ts";
import { isOver, type SlurmTask, type SlurmTasks } from "./tasks.ts";

const CAUSES = { "TIME LIMIT": "TIMEOUT", "NODE FAILURE": "NODE_FAIL", PREEMPTION: "PREEMPTED" };

/** For each task, the best source that knows it: the controller, accounting, an end seen earlier, the script's note. */
export function merge(
  news: SlurmNews,
  remembered: SlurmTasks,
  own: OwnRecords | undefined,
): SlurmTasks {
  if (news.problem) return remembered;
  const { queue = {}, accounting = {} } = news;
  const listed = { ...accounting, ...queue };
  const indexes = new Set([...(own?.expected ?? []), ...Object.keys({ ...remembered, ...listed })]);
  // After `scancel --user`, one row with no index stands for all the tasks of an array that were still queued.
  const rest = indexes.size > 1 && indexes.delete("") ? listed[""] : undefined;
  const complete = indexes.size > 0 && [...indexes].every((key) => queue[key]);
  const noted = complete ? {} : (own?.read() ?? {});
  const tasks: SlurmTasks = {};

  for (const key of new Set([...indexes, ...Object.keys(noted)])) {
    const earlier = remembered[key];
    const seenToEnd = earlier && isOver(earlier) && earlier.state !== "UNKNOWN";
    const neverRan = !earlier?.started && !noted[key];
    const unlisted = (): SlurmTask =>
      (neverRan && rest) || forgotten({ ...earlier, state: "UNKNOWN", ...noted[key] });
    const task = listed[key] ?? (seenToEnd ? earlier : unlisted());

    // Accounting drops the top bit of an exit status, so 137 comes back as 9.
    const exact = [noted[key], earlier].find(
      (other) => other?.state === "FAILED" && other.status === (task.status ?? 0) + 128,
    );
    const status = !queue[key] && exact ? exact.status : task.status;
    tasks[key] = {
      ...task,
      status,
      logs: task.logs ?? earlier?.logs,
      restarts: task.restarts ?? earlier?.restarts,
    };
  }
  if (rest && !Object.values(tasks).some(({ state }) => state === rest.state))
    tasks["the rest"] = rest;
  return tasks;
}

/** When Slurm stops a job, it says why in the job's log, and that outlasts the controller's memory. */
function forgotten(task: SlurmTask): SlurmTask {
  const text = (task.logs ?? []).map((path) => readEnd(path, 64 * 1024)).join("\n");
  const cause = [
    ...text.matchAll(/\*\*\* JOB \d+ ON \S+ CANCELLED AT \S+(?: DUE TO ([A-Z ]*[A-Z]))?/g),
  ].at(-1);
  const killed =
    !task.restarts && task.state !== "COMPLETED" && /Detected \d+ oom[-_]kill/.test(text);
  // After a requeue, the line may be about an earlier attempt.
  const stands =
    cause && cause[1] !== "JOB REQUEUE" && (!task.restarts || task.state === "UNKNOWN");
  if (!stands) return killed ? { ...task, state: "OUT_OF_MEMORY" } : task;
  return { ...task, state: CAUSES[cause[1] as keyof typeof CAUSES] ?? "CANCELLED" };
}
