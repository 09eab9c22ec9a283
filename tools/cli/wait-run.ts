import { type Command, InvalidArgumentError } from "commander";
import { openSlurm } from "../features/jobs/slurm/controller.ts";
import { REASONS } from "../features/jobs/wait/decide.ts";
import { jobsFor, type Targets } from "../features/jobs/wait/targets.ts";
import { waitFor } from "../features/jobs/wait/wait.ts";
import { addWaitFlags, slurmPatience, type WaitFlags, waitOptionsOf } from "./job-options.ts";
import { collect, examples, runProgram } from "./program.ts";
import { printWaitResult } from "./wait-report.ts";

interface WaitRunOptions extends Targets, WaitFlags {
  all?: boolean;
  json?: boolean;
}

const CODES = Object.entries(REASONS).map(([reason, code]) => `${reason} ${code}`);

export function main(): Promise<void> {
  return runProgram("wait-run", define);
}

function define(program: Command): void {
  program
    .description(
      "Wait until something happens to a job, then report it. It never starts, signals or kills a job.",
    )
    .option("--run <dir...>", 'a folder that "four-powers run" printed; may be repeated')
    .option("--slurm <jobid...>", "a Slurm job that was submitted by hand; may be repeated")
    .option("--pid <pid>", "the process of a job that was started by hand", pid)
    .option("--exit-file <file>", "where that job writes its exit status")
    .option("--log <file>", "a log to search for errors; may be repeated", collect)
    .option("--progress <file>", "a JSON file whose step, phase or stage is watched")
    .option("--all", "with several jobs, wait for every end and not for the first event");

  addWaitFlags(program)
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

async function waitRun(options: WaitRunOptions): Promise<void> {
  const waiting = await waitOptionsOf(options);
  const slurm = openSlurm(slurmPatience(waiting));

  try {
    const jobs = await jobsFor(options, slurm);
    const result = await waitFor(jobs, { ...waiting, all: options.all });
    printWaitResult(result, options.json);
    process.exitCode = REASONS[result.reason];
  } finally {
    slurm.close();
  }
}

function pid(text: string): number {
  if (/^[1-9]\d{0,8}$/.test(text.trim())) return Number(text);
  throw new InvalidArgumentError("A pid is a whole number above 0.");
}
