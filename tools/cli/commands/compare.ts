import { join } from "node:path";
import { type Command, InvalidArgumentError, Option } from "commander";
import type { ComparisonResult } from "../../core/protocol/comparison.ts";
import { runComparison } from "../../features/compare/job.ts";
import { metricPattern } from "../../features/compare/metric.ts";
import { parseNumber } from "../../features/compare/outputs.ts";
import {
  type ComparisonRequest,
  DEFAULT_MIN_GAIN,
  type Parameter,
} from "../../features/compare/request.ts";
import { startComparison } from "../../features/compare/start.ts";
import { matcherFor } from "../../features/jobs/logs/error-lines.ts";
import { FILES, type Run } from "../../features/jobs/runs/folder.ts";
import { recordStatus } from "../../features/jobs/runs/refresh.ts";
import { runJob } from "../../features/jobs/runs/run-job.ts";
import { archiveProject } from "../../features/jobs/scratch.ts";
import { openSlurm } from "../../features/jobs/slurm/controller.ts";
import { REASONS } from "../../features/jobs/wait/decide.ts";
import { MAX_WAIT, remember, waitFor } from "../../features/jobs/wait/wait.ts";
import { explain, UsageError } from "../../platform/errors.ts";
import { readJson } from "../../platform/json.ts";
import { findRepository, type Project } from "../../platform/project.ts";
import { oneLine } from "../../platform/text.ts";
import { announcement, seconds, slurmPatience, splitArguments } from "../job-options.ts";
import { print, printJson, warn } from "../output.ts";
import { collect, examples, taskArgument } from "../program.ts";
import { printWaitResult } from "../wait-report.ts";

interface CompareOptions extends Partial<Omit<ComparisonRequest, "command">> {
  task?: string;
  newTask?: boolean;
  name?: string;
  wait?: boolean;
  slurm?: boolean;
  json?: boolean;
  measure?: boolean;
}

const REDRAW_MS = 250;

export function define(command: Command): void {
  examples(
    command,
    "four-powers compare --task FFT_T1 --setup 'make' --each N=2000,12000 --wait -- ./bench {N}",
    "four-powers compare --metric 'loss=(\\S+)' --link data --wait -- python train.py",
  )
    .usage("[options] [sbatch options] -- COMMAND...")
    .option("--task <id>", "the task that the comparison is evidence for", taskArgument)
    .option("--new-task", "that ID is new, and no slip for a similar one")
    .option("--base <rev>", "the baseline (default: where the task began, else HEAD)")
    .option("--against <cmd>", "a shell line that is the baseline, on the same code", shellLine)
    .option("--setup <cmd>", "a shell line that builds each side", shellLine)
    .option(
      "--each <name=a,b>",
      "one row for each value, which replaces {name}; may be repeated",
      parameter,
    )
    .option(
      "--link <path>",
      "an ignored input or environment that both sides share; may be repeated",
      collect,
    )
    .option(
      "--metric <regex>",
      "measure the number that this captures in the output, and not wall time",
      pattern,
    )
    .option("--higher-is-better", "for a metric such as accuracy or GFLOP/s")
    .option(
      "--check <cmd>",
      "a shell line that prints other output to compare, after each run",
      shellLine,
    )
    .option(
      "--tolerance <number>",
      "how far numbers in the output may differ, relatively, such as 1e-9",
      tolerance,
    )
    .option("--min-gain <percent>", "the smallest difference that counts (default: 2%)", minGain)
    .option(
      "--max-time <seconds>",
      "the limit on measuring, for all rows (default: about 60 for each row)",
      maxTime,
    )
    .option("--name <name>", "a name for the run and its folder")
    .option("--wait", "wait for the result; the comparison outlives this call")
    .option(
      "--slurm",
      "measure in one allocation, and pass sbatch every option that is not listed here",
    )
    .option("--json", "print the result as JSON")
    .addOption(new Option("--measure").hideHelp())
    .allowUnknownOption()
    .allowExcessArguments()
    .action((options: CompareOptions) =>
      options.measure ? measure() : compare(options, command.args),
    );
}

async function compare(options: CompareOptions, args: string[]): Promise<void> {
  const { task, newTask, name, wait, slurm, json = false, ...given } = options;
  const { command, others } = splitArguments(args, "compare --wait -- ./bench");
  if (others.length > 0 && !slurm)
    throw new UsageError(`compare has no option ${others[0]}. For sbatch's options, add --slurm.`);
  if (others.some((word) => /^(?:-a|--array)/.test(word)))
    throw new UsageError(
      "A comparison runs in one allocation, so it takes no --array. Use --each.",
    );

  const project = findRepository();
  const request = {
    each: [],
    link: [],
    higherIsBetter: false,
    minGain: DEFAULT_MIN_GAIN,
    ...given,
    command,
  };
  const sbatch = slurm ? others : undefined;
  const { run, notes } = await startComparison(
    project,
    request,
    { task, newTask, name, sbatch },
    warn,
  );

  const started = announcement(project, run, true, notes);
  if (!wait) return json ? printJson(started.json) : print(started.text);

  for (const note of notes) warn(note);
  await waitForResult(project, run, json, started.text);
}

/** The run's own process. What it prints is the end of the log, which `wait-run` shows. */
async function measure(): Promise<void> {
  const result = await runComparison(process.env.FOUR_POWERS_RUN ?? ".");
  print(result.summary.join("\n"));
  process.exitCode = exitCodeOf(result);
}

async function waitForResult(
  project: Project,
  run: Run,
  json: boolean,
  howToFollow: string,
): Promise<void> {
  // An agent's call has a time limit, and a person's has none.
  const max = process.stderr.isTTY ? Number.POSITIVE_INFINITY : MAX_WAIT.foreground;
  const options = { max, matcher: await matcherFor(""), all: true };
  const slurm = openSlurm(slurmPatience(options));
  const endProgress = showProgress(run);
  process.once("SIGINT", () => {
    endProgress();
    warn(`The comparison goes on.\n${howToFollow}`);
    process.exit(130);
  });

  const waited = await waitFor([runJob(run, slurm)], options).finally(() => {
    endProgress();
    slurm.close();
  });

  for (const { jobStatus } of waited.watches)
    await recordStatus(archiveProject(project), run, jobStatus);

  const result = readJson<Required<ComparisonResult>>(join(run.dir, FILES.result));
  if (!result) {
    printWaitResult(waited, json);
    process.exitCode = REASONS[waited.reason] || 1;
    return;
  }

  if (json) printJson({ ...result, id: run.id, folder: run.dir });
  else print([...result.summary, `Folder: ${run.dir}`].join("\n"));
  remember(waited.watches, waited.reason, waited.rules);
  process.exitCode = exitCodeOf(result);
}

/** Keeps one line up to date at a terminal. Returns the way to clear it. */
function showProgress({ dir }: Run): () => void {
  const { stderr } = process;
  if (!stderr.isTTY) return () => {};

  const draw = (text: string): unknown =>
    stderr.write(`\r\x1b[K${oneLine(text, (stderr.columns || 80) - 1)}`);
  const status = (): string =>
    readJson<{ status: string }>(join(dir, FILES.progress))?.status ?? "waiting to start";
  const timer = setInterval(() => draw(status()), REDRAW_MS);
  return () => {
    clearInterval(timer);
    draw("");
  };
}

function exitCodeOf({ comparisons }: ComparisonResult): number {
  return comparisons.some(({ problem }) => problem !== null) ? 1 : 0;
}

function shellLine(text: string): string {
  if (text.trim() === "")
    throw new InvalidArgumentError("Give a command, or leave the option out.");
  return text;
}

function parameter(text: string, earlier: Parameter[] = []): Parameter[] {
  const [, name, list = ""] = /^\s*([A-Za-z_]\w*)\s*=(.*)$/s.exec(text) ?? [];
  const values = list.split(",").map((value) => value.trim());
  if (!name || values.includes(""))
    throw new InvalidArgumentError("Give a name and its values, such as N=2000,12000.");
  return [...earlier, { name, values: [...new Set(values)] }];
}

function pattern(text: string): string {
  try {
    if (text !== "" && metricPattern(text)) return text;
  } catch (error) {
    throw new InvalidArgumentError(`${explain(error)}. The syntax is JavaScript's.`);
  }
  throw new InvalidArgumentError(
    "Give a pattern with a group round the number, such as 'loss=(\\S+)'.",
  );
}

function tolerance(text: string): number {
  const value = fraction(text);
  if (value >= 0 && value < 1) return value;
  throw new InvalidArgumentError("Give a relative tolerance below 1, such as 1e-9 or 0.1%.");
}

/** Nobody means a gain of 500% by a bare 5. */
function minGain(text: string): number {
  const value = fraction(text);
  if (value >= 0) return value >= 1 && !text.includes("%") ? value / 100 : value;
  throw new InvalidArgumentError("Give a percentage, such as 5%.");
}

function maxTime(text: string): number {
  const value = seconds(text);
  if (value > 0) return value;
  throw new InvalidArgumentError("Give a time above 0.");
}

/** 0.05 or 5%. Anything else is NaN. */
function fraction(text: string): number {
  const value = parseNumber(text.replace(/%\s*$/, "").trim()) ?? Number.NaN;
  return text.includes("%") ? value / 100 : value;
}
