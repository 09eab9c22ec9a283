import { type Command, InvalidArgumentError } from "commander";
import { matcherFor } from "../features/jobs/logs/error-lines.ts";
import { openSlurm } from "../features/jobs/slurm/controller.ts";
import { REASONS } from "../features/jobs/wait/decide.ts";
import { jobsFor, type Targets } from "../features/jobs/wait/targets.ts";
import { MAX_WAIT, waitFor } from "../features/jobs/wait/wait.ts";
import { warn } from "./output.ts";
import { collect, examples, runProgram } from "./program.ts";
import { printWaitResult } from "./wait-report.ts";

interface Options extends Targets {
  max?: number;
  errorRegex?: string;
  all?: boolean;
  background?: boolean;
  json?: boolean;
}

const CODES = Object.entries(REASONS).map(([reason, code]) => `${reason} ${code}`);

export function main(): Promise<void> {
  return runProgram("wait-run", define);
}

function define(program: Command): void {
  program
    .description("Wait until something happens to a job, then report it. It never starts, signals or kills a job.")
    .option("--run <dir...>", 'a folder that "four-powers run" printed; may be repeated')
    .option("--slurm <jobid...>", "a Slurm job that was submitted by hand; may be repeated")
    .option("--pid <pid>", "the process of a job that was started by hand", pid)
    .option("--exit-file <file>", "where that job writes its exit status")
    .option("--log <file>", "a log to search for errors; may be repeated", collect)
    .option("--progress <file>", "a JSON file whose step, phase or stage is watched")
    .option("--stall <seconds>", "report when the job writes nothing for this long (default: never)", seconds)
    .option("--max <seconds>", `the longest wait; 0 looks once (default and cap: ${MAX_WAIT.foreground})`, seconds)
    .option("--background", `raise that default and cap to ${MAX_WAIT.background}, for a call made in the background`)
    .option("--all", "with several jobs, wait for every end and not for the first event")
    .option("--error-regex <pattern>", "what an error line is, in place of the default; '' for nothing")
    .option("--json", "print the report as JSON")
    .addHelpText(
      "after",
      `\nExit codes: ${CODES.join(", ")}.\nEXITED is not success: the report gives the job's status.`,
    )
    .action(waitRun);
  examples(
    program,
    "wait-run --run workspace/runs/train-3fa9c1",
    "wait-run --pid 4242 --log train.log --exit-file train.exit",
  );
}

async function waitRun(options: Options): Promise<void> {
  const cap = MAX_WAIT[options.background ? "background" : "foreground"];
  const max = Math.min(options.max ?? cap, cap);
  const matcher = await matcherFor(options.errorRegex);
  // Even a single look gives Slurm a few seconds to answer.
  const slurm = openSlurm(Math.min(Math.max(max, 5), 20) * 1000);
  try {
    const jobs = await jobsFor(options, slurm);
    if (max < (options.max ?? 0))
      warn(`--max is capped at ${cap} s${options.background ? "" : " without --background"}.`);
    const result = await waitFor(jobs, { max, matcher, all: options.all, stall: options.stall || undefined });
    printWaitResult(result, options.json);
    process.exitCode = REASONS[result.reason];
  } finally {
    slurm.close();
  }
}

function seconds(text: string): number {
  const [, number, unit = ""] = /^(\d+\.?\d*|\.\d+) ?(s|m|min|h)?$/i.exec(text.trim()) ?? [];
  if (!number) throw new InvalidArgumentError("Give a time in seconds, such as 300, or with a unit, such as 5m or 2h.");
  return Number(number) * ({ m: 60, h: 3600 }[unit.charAt(0).toLowerCase()] ?? 1);
}

function pid(text: string): number {
  if (/^[1-9]\d{0,8}$/.test(text.trim())) return Number(text);
  throw new InvalidArgumentError("A pid is a whole number above 0.");
}
