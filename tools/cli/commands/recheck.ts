import { resolve } from "node:path";
import { createInterface } from "node:readline";
import type { Command } from "commander";
import type { RepeatResult } from "../../features/recheck/judge.ts";
import { planRecheck } from "../../features/recheck/plan.ts";
import { repeatRuns } from "../../features/recheck/repeat.ts";
import { conclusion, planLines, resultLines } from "../../features/recheck/wording.ts";
import { UsageError } from "../../platform/errors.ts";
import { findRepository } from "../../platform/project.ts";
import { print, printJson, warn } from "../output.ts";
import { collect, examples, taskArgument } from "../program.ts";

interface RecheckOptions {
  yes?: boolean;
  setup?: string;
  link?: string[];
  slurm?: boolean;
  json?: boolean;
}

export function define(command: Command): void {
  examples(
    command,
    "four-powers recheck FFT_T1",
    "four-powers recheck FFT_T1 --setup make --link data --yes",
  )
    .argument("<task>", "the task's ID", taskArgument)
    .option("--yes", "run the recorded commands without asking")
    .option("--setup <cmd>", "a shell line that builds the copy first")
    .option(
      "--link <path>",
      "an ignored input or environment that the copy shares; may be repeated",
      collect,
    )
    .option("--slurm", "submit the recorded Slurm jobs too")
    .option("--json", "print the result as JSON")
    .action(recheck);
}

async function recheck(
  task: string,
  { yes, setup, link = [], slurm = false, json }: RecheckOptions,
): Promise<void> {
  const project = findRepository();
  const plan = await planRecheck(project, task, slurm);
  const say = json ? warn : print;
  for (const line of planLines(plan)) say(line);

  let results: RepeatResult[] = [];
  if (plan.repeats.length > 0) {
    if (!yes) await askForConsent();

    const links = link.map((path) => resolve(path));
    const onResult = (result: RepeatResult): void => say(resultLines(result).join("\n"));
    results = await repeatRuns(project, plan, { setup, links, signal: interruption(), onResult });
  }

  const same = results.length > 0 && results.every((result) => result.same);
  const skipped = plan.skipped.map(({ run, reason }) => ({
    id: run.id,
    command: run.command,
    reason,
  }));
  say(conclusion(plan, results));
  if (json) printJson({ task, same, runs: results, skipped });
  process.exitCode = same ? 0 : 1;
}

/** Anyone who can commit could have written the commands, and they run with the user's rights. */
async function askForConsent(): Promise<void> {
  if (!process.stdin.isTTY || !process.stdout.isTTY)
    throw new UsageError(
      "Nothing was run. These commands run with your rights: read them, then add --yes.",
    );

  const terminal = createInterface({ input: process.stdin, output: process.stdout });
  const answer = await new Promise<string>((answered) => {
    terminal.once("close", () => answered(""));
    terminal.question("Run these commands, with your rights? [y/N] ", answered);
  });
  terminal.close();
  if (!/^y(?:es)?$/i.test(answer.trim())) throw new UsageError("Nothing was run.");
}

/** The first interruption stops the job and removes the copy. A second one ends the command at once. */
function interruption(): AbortSignal {
  const controller = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"])
    process.once(signal, () =>
      controller.abort(new Error("Interrupted. The recheck is incomplete.")),
    );

  return controller.signal;
}
