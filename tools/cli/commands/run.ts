import { realpathSync } from "node:fs";
import { constants } from "node:os";
import { dirname, join } from "node:path";
import { type Command, Option } from "commander";
import type { Ending } from "../../features/jobs/ending.ts";
import { DEFAULT_MATCHER } from "../../features/jobs/logs/error-lines.ts";
import type { Run } from "../../features/jobs/runs/folder.ts";
import { runJob } from "../../features/jobs/runs/run-job.ts";
import { serveAsSupervisor, startRun } from "../../features/jobs/runs/start.ts";
import { openSlurm } from "../../features/jobs/slurm/controller.ts";
import { waitFor } from "../../features/jobs/wait/wait.ts";
import { UsageError } from "../../platform/errors.ts";
import { isInside, relativePath } from "../../platform/files.ts";
import { findProject, type Project } from "../../platform/project.ts";
import { shellQuote } from "../../platform/text.ts";
import { print, printJson, warn } from "../output.ts";
import { examples, taskArgument } from "../program.ts";
import { printWaitResult } from "../wait-report.ts";

interface Options {
  task?: string;
  name?: string;
  foreground?: boolean;
  slurm?: boolean;
  json?: boolean;
  supervise?: boolean;
}

export function define(command: Command): void {
  examples(
    command,
    "four-powers run --task CACHE_T1 --name baseline -- python bench.py --size 1e6",
    "four-powers run --slurm --time=8:00:00 --gpus=1 -- python train.py",
  )
    .usage("[options] [sbatch options] -- COMMAND...")
    .option("--task <id>", "the task that the run is evidence for", taskArgument)
    .option("--name <name>", "a name for the run and its folder (default: the script's or program's)")
    .addOption(new Option("--foreground", "stay until the job ends, and exit with its status").conflicts("slurm"))
    .option("--slurm", "submit through sbatch, and pass it every option that is not listed here")
    .option("--json", "print the result as JSON")
    .addOption(new Option("--supervise").hideHelp())
    .allowUnknownOption()
    .allowExcessArguments()
    .action((options: Options) => (options.supervise ? serveAsSupervisor() : run(options, command.args)));
}

async function run({ task, name, foreground, slurm, json }: Options, args: string[]): Promise<void> {
  const { command, others } = splitArguments(args);
  if (others.length > 0 && !slurm)
    throw new UsageError(`run has no option ${others[0]}. For sbatch's options, add --slurm.`);
  const project = findProject();
  const { run, ended } = await startRun(
    project,
    { command, task, name, foreground, sbatch: slurm ? others : undefined },
    warn,
  );
  const started = announcement(project, run, !ended);
  if (!ended) return json ? printJson(started.json) : print(started.text);
  (json ? warn : print)(started.text);
  process.exitCode = exitCodeOf(await ended);
  printWaitResult(await waitFor([runJob(run, openSlurm(0))], { max: 0, matcher: DEFAULT_MATCHER }), json);
}

/** The job's words come straight from the command line, so that none is ever taken for an option. */
function splitArguments(args: string[]): { command: string[]; others: string[] } {
  const at = process.argv.indexOf("--");
  const command = at < 0 ? [] : process.argv.slice(at + 1);
  if (!command[0]) throw new UsageError("Put the command after --, as in: run --task CACHE_T1 -- python bench.py");
  return { command, others: args.slice(0, -command.length).filter((word) => word !== "--") };
}

/** At the top of the project the paths are short, and the wait is the very command that `init` pre-approves. */
function announcement(
  { root }: Project,
  { id, dir, local, slurm }: Run,
  detached: boolean,
): { text: string; json: object } {
  const short = (path: string): string =>
    process.cwd() === root && isInside(root, path) ? relativePath(root, path) : path;
  const waitRun = join(dirname(realpathSync(process.argv[1] ?? "")), "wait-run.cjs");
  const wait = ["node", short(waitRun), "--run", short(dir)].map(shellQuote).join(" ");
  const stop = slurm
    ? `scancel ${slurm.cluster ? `-M ${slurm.cluster} ` : ""}${slurm.id}`
    : `kill ${local?.supervisor.pid}`;
  const what = slurm ? `Submitted Slurm job ${slurm.id}` : `Started pid ${local?.job.pid}`;
  return {
    text: `${what}${detached ? ` (to stop it: ${stop})` : ""}. Folder: ${short(dir)}\n${wait}`,
    json: { id, folder: dir, wait, stop, pid: local?.job.pid ?? null, slurmJob: slurm?.id ?? null },
  };
}

function exitCodeOf({ ok, status, signal }: Ending): number {
  return ok ? 0 : status || (signal ? 128 + constants.signals[signal as NodeJS.Signals] : 1);
}
