import type { Command } from "commander";
import { type Ledger, loadLedger } from "../../core/gates/ledger.ts";
import { type TaskView, viewTask, viewTasks } from "../../core/gates/view.ts";
import { withAgentNames } from "../../core/protocol/agent-names.ts";
import { KIT } from "../../core/protocol/layout.ts";
import { withAge } from "../../core/records/age.ts";
import { withClaims } from "../../core/records/claims.ts";
import type { NotableRun } from "../../features/jobs/evidence.ts";
import { withForesight } from "../../features/records/foresight.ts";
import { overview } from "../../features/records/overview.ts";
import { runNews } from "../../features/records/run-news.ts";
import { UsageError } from "../../platform/errors.ts";
import { findProject, type Project } from "../../platform/project.ts";
import { plural } from "../../platform/text.ts";
import { print, printJson } from "../output.ts";
import { examples, taskArgument } from "../program.ts";

const MAX_RUNS = 10;

interface StatusOptions {
  check?: boolean;
  json?: boolean;
}

export function define(command: Command): void {
  examples(command, "four-powers status", "four-powers status CACHE_T1 --check")
    .argument("[task]", "tell this task's whole story", taskArgument)
    .option(
      "--check",
      "exit 1 while a task is blocked, escalated or stale, or the archive or a record is damaged",
    )
    .option("--json", "print the result as JSON")
    .action(status);
}

async function status(id: string | undefined, { check, json }: StatusOptions): Promise<void> {
  const project = findProject();

  // Looking at the runs archives those that have ended, so it comes before the ledger is read.
  const news = await runNews(project);
  const runs = id ? [] : news;

  const ledger = loadLedger(project, { thorough: check });
  const { damage } = ledger;
  const chosen = await chosenViews(project, ledger, id);
  const views = await withForesight(project, ledger, await withAge(project, ledger.tasks, chosen));
  process.exitCode = check && (views.some(failsCheck) || damage.length > 0) ? 1 : 0;

  if (json)
    return printJson({ tasks: await withClaims(project, ledger.tasks, views), runs, damage });

  const lines = id
    ? [await story(project, ledger, views)]
    : [...(await overview(project, ledger, views)), ...runLines(runs)];
  if (damage.length > 0)
    lines.push(
      `The archive has ${plural(damage.length, "damaged entry", "damaged entries")}. Run "${KIT} verify".`,
    );
  print(withAgentNames(lines.join("\n")));
}

async function chosenViews(
  project: Project,
  ledger: Ledger,
  id: string | undefined,
): Promise<TaskView[]> {
  if (!id) return viewTasks(project, ledger);

  const view = await viewTask(project, ledger, id);
  if (!view) throw new UsageError(`No task is called ${id}. Run "status" alone to list them.`);
  return [view];
}

function failsCheck({ state, recordProblem }: TaskView): boolean {
  return ["blocked", "escalated", "stale"].includes(state) || recordProblem !== undefined;
}

async function story(project: Project, { tasks }: Ledger, views: TaskView[]): Promise<string> {
  const { tellStory } = await import("../../features/report/story.ts");
  const [view] = (await withClaims(project, tasks, views)) as [TaskView];
  return tellStory(project, view, tasks.get(view.id));
}

/** The runs come with unread failures first, so what is cut matters least. */
function runLines(runs: NotableRun[]): string[] {
  const hidden =
    runs.length > MAX_RUNS ? [`--json has ${plural(runs.length - MAX_RUNS, "more run")}.`] : [];
  return [...runs.slice(0, MAX_RUNS).map(({ line }) => line), ...hidden];
}
