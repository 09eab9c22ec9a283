import { InvalidArgumentError } from "commander";
import { MANUAL_TYPES } from "../core/protocol/entry.ts";
import { VERDICTS } from "../core/protocol/names.ts";
import { verdictWord } from "../core/protocol/verdict.ts";
import {
  type LogRequest,
  type LogStepResult,
  planSteps,
  runSteps,
} from "../features/log-event/steps.ts";
import { oneLine } from "../platform/text.ts";
import { print, printJson, warn } from "./output.ts";
import { collect, examples, runProgram, taskArgument } from "./program.ts";

const TYPES = MANUAL_TYPES.join(", ");

/** An option's parser, from a function that gives undefined for a bad value. */
function checked<T>(parse: (text: string) => T | undefined, rule: string): (text: string) => T {
  return (text) => {
    const value = parse(text.trim());
    if (value === undefined) throw new InvalidArgumentError(rule);
    return value;
  };
}

const name = checked(
  (text) => (text && text === oneLine(text, 80) ? text : undefined),
  "Give a short name, such as reviewer.",
);
const type = checked(
  (text) => MANUAL_TYPES.find((known) => known === text.toLowerCase()),
  `Choose from: ${TYPES}.`,
);
const round = checked(
  (text) => /^[RE]\d{1,6}$/.exec(text.toUpperCase())?.[0],
  "Write R1 for rework or E1 for evidence.",
);
const verdict = checked(
  verdictWord,
  `Choose from: ${[...new Set(Object.values(VERDICTS).flat())].join(", ")}.`,
);

export const main = (): Promise<void> =>
  runProgram("log-event", (program) => {
    examples(
      program,
      "log-event --agent reviewer --type review --task CACHE_T1 --from review.md --status",
    )
      .description("Archive a message by hand, where no hook does it.")
      .option("--session <dir>", "the session's folder (default: this conversation's, or today's)")
      .option("--agent <name>", "who wrote the message", name)
      .option("--type <type>", TYPES, type)
      .option("--from <file>", 'the message, or "-" for stdin')
      .option("--to <name>", "who receives a delegation", name)
      .option("--task <id>", 'its task (default: the message\'s "Task:" line)', taskArgument)
      .option("--event <round>", "R<N> or E<N> (default: counted by code)", round)
      .option("--verdict <word>", "refuse the review unless it says this", verdict)
      .option("--summary <text>", "for the index (default: the first line)")
      .option("--init", "create the log and its index")
      .option("--status", 'update the "Last event:" line of the live status file')
      .option("--check-state", "check the project's state file")
      .option(
        "--commit <message>",
        "commit this log, the status file and each --path, and nothing else",
      )
      .option("--path <path>", "one more file or folder for --commit", collect)
      .option("--dry-run", "show the plan, and change nothing")
      .option("--json", "print the steps as JSON")
      .action(
        async ({ dryRun, json, ...request }: LogRequest & { dryRun?: boolean; json?: boolean }) => {
          const steps = await planSteps(request);
          const planned = steps.map(
            ({ name: step, plan }): LogStepResult => ({ step, status: "planned", detail: plan }),
          );
          const outcomes = dryRun ? planned : await runSteps(steps);
          const ok = outcomes.every(({ status }) => status !== "failed");
          process.exitCode = ok ? 0 : 1;
          if (json) return printJson({ ok, steps: outcomes });
          for (const { step, status, detail } of outcomes)
            (status === "failed" ? warn : print)(`${step} ${status}: ${detail}`);
        },
      );
  });
