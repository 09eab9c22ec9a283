import { constants } from "node:os";
import { type Command, Option } from "commander";
import type { Ending } from "../../features/jobs/ending.ts";
import type { Run } from "../../features/jobs/runs/folder.ts";
import { recordStatus } from "../../features/jobs/runs/refresh.ts";
import { runJob } from "../../features/jobs/runs/run-job.ts";
import { serveAsSupervisor, startRun } from "../../features/jobs/runs/start.ts";
import { archiveProject } from "../../features/jobs/scratch.ts";
import { openSlurm } from "../../features/jobs/slurm/controller.ts";
import { REASONS } from "../../features/jobs/wait/decide.ts";
import { type WaitOptions, type WaitResult, waitFor } from "../../features/jobs/wait/wait.ts";
import { explain, UsageError } from "../../platform/errors.ts";
import { findProject, type Project } from "../../platform/project.ts";
import {
  addWaitFlags,
  announcement,
  slurmPatience,
  splitArguments,
  type WaitFlags,
  waitOptionsOf,
} from "../job-options.ts";
import { print, printJson, warn } from "../output.ts";
import { examples, taskArgument } from "../program.ts";
import { printWaitResult } from "../wait-report.ts";

interface RunOptions extends WaitFlags {
  task?: string;
  newTask?: boolean;
  name?: string;
  wait?: boolean;
  foreground?: boolean;
  slurm?: boolean;
  json?: boolean;
  supervise?: boolean;
}

export function define(command: Command): void {
  examples(
    command,
    "four-powers run --task CACHE_T1 --name baseline --wait -- python bench.py --size 1e6",
    "four-powers run --slurm --time=8:00:00 --gpus=1 -- python train.py",
  )
    .usage("[options] [sbatch options] -- COMMAND...")
    .option("--task <id>", "the task that the run is evidence for", taskArgument)
    .option("--new-task", "that ID is new, and no slip for a similar one")
    .option(
      "--name <name>",
      "a name for the run and its folder (default: the script's or program's)",
    )
    .option(
      "--wait",
      "wait as wait-run does, and exit with the job's status; the job outlives this call",
    );

  addWaitFlags(command)
    .addOption(
      new Option(
        "--foreground",
        "be the job's parent until it ends, and exit with its status",
      ).conflicts("slurm"),
    )
    .option("--slurm", "submit through sbatch, and pass it every option that is not listed here")
    .option("--json", "print the result as JSON")
    .addOption(new Option("--supervise").hideHelp())
    .allowUnknownOption()
    .allowExcessArguments()
    .action((options: RunOptions) =>
      options.supervise ? serveAsSupervisor() : start(options, command.args),
    );
}

async function start(options: RunOptions, args: string[]): Promise<void> {
  const { task, newTask, name, wait, foreground, slurm, json } = options;
  const { command, others } = splitArguments(args, "run --task CACHE_T1 -- python bench.py");
  if (others.length > 0 && !slurm)
    throw new UsageError(`run has no option ${others[0]}. For sbatch's options, add --slurm.`);
  checkWaitFlags(options);
  const waiting = await waitOptionsOf(options);

  const project = findProject();
  const request = { command, task, newTask, name, foreground, sbatch: slurm ? others : undefined };
  const { run, ended, notes } = await startRun(project, request, warn);
  const started = announcement(project, run, !ended, notes);
  if (!wait && !ended) return json ? printJson(started.json) : print(started.text);

  // Said at once, so that a caller who is cut off still knows how to find the job.
  const { wait: waitLine } = started.json;
  (json ? warn : print)(
    started.text.replace(waitLine, () =>
      ended ? waitLine : `Only if this call is cut off: ${waitLine}`,
    ),
  );
  await ended;

  const result = await waitForRun(project, run, waiting);
  const ending = result.watches[0]?.jobStatus.ending;
  printWaitResult(result, json, started.json);
  if (!ending && !json) print(`The job goes on. To wait again: ${started.json.wait}`);
  process.exitCode = ending ? exitCodeOf(ending) : REASONS[result.reason];
}

function checkWaitFlags({
  wait,
  foreground,
  max,
  stall,
  background,
  errorRegex,
}: RunOptions): void {
  const limitsWait = [max, stall, background].some((flag) => flag !== undefined);
  if (limitsWait && foreground)
    throw new UsageError(
      "--foreground stays until the job ends, so it takes no --max, --stall or --background.",
    );
  if ((limitsWait || errorRegex !== undefined) && !wait && !foreground)
    throw new UsageError(
      "--max, --stall, --background and --error-regex say how to wait. Add --wait.",
    );
}

async function waitForRun(project: Project, run: Run, options: WaitOptions): Promise<WaitResult> {
  const slurm = openSlurm(slurmPatience(options));
  const result = await waitFor([runJob(run, slurm)], { ...options, throughPhases: true }).finally(
    slurm.close,
  );

  // No supervisor archives the end of a Slurm job.
  for (const { jobStatus } of result.watches) {
    const recording = recordStatus(archiveProject(project), run, jobStatus);
    await recording.catch((error) => warn(`The run is not archived yet: ${explain(error)}`));
  }

  return result;
}

function exitCodeOf({ ok, status, signal }: Ending): number {
  if (ok) return 0;
  return status || (signal ? 128 + constants.signals[signal as NodeJS.Signals] : 1);
}
