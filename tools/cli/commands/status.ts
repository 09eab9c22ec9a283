import type { Command } from "commander";
import { loadLedger } from "../../core/gates/ledger.ts";
import { isFinished, sentence, type TaskView, viewTask, viewTasks } from "../../core/gates/view.ts";
import { KIT } from "../../core/protocol/layout.ts";
import { CLOSED_STATES } from "../../core/protocol/names.ts";
import { type NotableRun, notableRuns } from "../../features/jobs/evidence.ts";
import { UsageError } from "../../platform/errors.ts";
import { findProject } from "../../platform/project.ts";
import { listSome, plural } from "../../platform/text.ts";
import { print, printJson } from "../output.ts";
import { examples, taskArgument } from "../program.ts";

const MAX_LISTED = 40;
const MAX_RUNS = 10;

export function define(command: Command): void {
  examples(command, "four-powers status", "four-powers status CACHE_T1 --check")
    .argument("[task]", "tell this task's whole story", taskArgument)
    .option("--check", "exit 1 while a task is blocked, escalated or stale, or the archive is damaged")
    .option("--json", "print the result as JSON")
    .action(async (id: string | undefined, { check, json }: { check?: boolean; json?: boolean }) => {
      const project = findProject();
      const ledger = loadLedger(project);
      const { damage } = ledger;
      const one = id ? await viewTask(project, ledger, id) : undefined;
      if (id && !one) throw new UsageError(`No task is called ${id}. Run "status" alone to list them.`);
      const tasks = one ? [one] : await viewTasks(project, ledger);
      const runs = one ? [] : await notableRuns(project);
      const held = tasks.some(({ state }) => ["blocked", "escalated", "stale"].includes(state));
      process.exitCode = check && (held || damage.length > 0) ? 1 : 0;
      if (json) return printJson({ tasks, runs, damage });
      if (one)
        print(await (await import("../../features/report/story.ts")).tellStory(project, one, ledger.tasks.get(one.id)));
      else print([...overview(tasks), ...runLines(runs)].join("\n"));
      if (damage.length > 0)
        print(`The archive has ${plural(damage.length, "damaged entry", "damaged entries")}. Run "${KIT} verify".`);
    });
}

/** Unfinished tasks get a line each, the gates last, where the eye ends. Closed ones are counted, with the newest named. */
function overview(tasks: TaskView[]): string[] {
  if (tasks.length === 0) return ['No tasks yet. One begins with a delegation that has a "Task:" line.'];
  const closed = CLOSED_STATES.flatMap((state) => {
    const ids = tasks
      .filter((task) => task.state === state)
      .map(({ id, selfReported }) => (selfReported ? `${id} (self-reported)` : id));
    return ids.length > 0 ? `${ids.length} ${state}: ${listSome(ids.reverse())}` : [];
  });
  const unfinished = tasks
    .filter((task) => !isFinished(task))
    .sort((a, b) => Number(b.state === "open") - Number(a.state === "open"));
  const hidden =
    unfinished.length > MAX_LISTED ? [`${unfinished.length - MAX_LISTED} more unfinished tasks are in --json.`] : [];
  return [...closed, ...hidden, ...unfinished.slice(-MAX_LISTED).map((task) => sentence(task))];
}

/** The runs come with unread failures first, so what is cut matters least. */
function runLines(runs: NotableRun[]): string[] {
  const hidden = runs.length > MAX_RUNS ? [`--json has ${plural(runs.length - MAX_RUNS, "more run")}.`] : [];
  return [...runs.slice(0, MAX_RUNS).map(({ line }) => line), ...hidden];
}
