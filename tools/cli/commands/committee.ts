import { join } from "node:path";
import { createInterface } from "node:readline/promises";
import type { Command } from "commander";
import { conversationOfShell } from "../../core/archive/session.ts";
import type { Asker } from "../../features/discussions/committee/approval.ts";
import {
  type CommitteeResult,
  isComplete,
  runCommittee,
} from "../../features/discussions/committee/committee.ts";
import { type CommitteeRequest, DEFAULTS } from "../../features/discussions/committee/config.ts";
import { NO_TARGET } from "../../features/discussions/committee/target.ts";
import type { Frontend } from "../../features/discussions/seats/discussion.ts";
import { joined } from "../../features/discussions/seats/writing.ts";
import { relativePath } from "../../platform/files.ts";
import { listField } from "../../platform/front-matter.ts";
import { findProject } from "../../platform/project.ts";
import { plural, printable, shellQuote } from "../../platform/text.ts";
import { continuation, createFrontend, seatFlags } from "../discussion.ts";
import { print, printJson } from "../output.ts";
import { examples, taskArgument } from "../program.ts";

type CommitteeFlags = Omit<CommitteeRequest, "target" | "options"> & {
  json?: boolean;
  web?: boolean;
  preApproved?: boolean;
};

export function define(command: Command): void {
  const names = (value: string, earlier: string[] = []): string[] => [
    ...earlier,
    ...listField(value),
  ];
  command
    .argument(
      "[target...]",
      'files, folders, a git range or commit, a pull request, "uncommitted", or a description',
    )
    .option(
      "--members <a,b,c>",
      "2 to 5 personas by name or file, or expert:<field> (default: three are nominated)",
      names,
    )
    .option("--yes", "approve the members that you named or have seen")
    .option("--add <a,b>", "with --resume: up to two more members", names)
    .option("--again <report>", "say for each finding of an earlier report whether it is resolved")
    .option("--task <id>", "make the serious findings this task's blockers", taskArgument)
    .option("--rounds <count>", `rounds of replies and votes (default: ${DEFAULTS.rounds})`)
    .option("--web", "let members search and fetch from the web");
  examples(
    seatFlags(command, `${DEFAULTS.budget}`),
    "four-powers committee protocol.pdf pilot.csv",
    "four-powers committee main..HEAD --members security,performance,numerics --yes",
  ).action(run);
}

async function run(words: string[], flags: CommitteeFlags): Promise<void> {
  const { json, resume, again, members, add, yes, preApproved, ...options } = flags;
  const frontend = createFrontend("committee", preApproved);
  const ask =
    process.stdin.isTTY && process.stderr.isTTY && !conversationOfShell()
      ? asker(frontend.signal)
      : undefined;
  const target =
    words.length === 0 && !resume && !again && ask
      ? [unquote(await ask(`${NO_TARGET}\n> `))]
      : words;
  const project = findProject();
  const result = await runCommittee(
    project,
    { target, options, resume, again, members, add, yes },
    frontend,
    ask,
  );
  if (result.outcome === "failed") process.exitCode = 1;
  if (json) return printJson(result);

  print(resultText(result, frontend, project.root));
}

function resultText(result: CommitteeResult, frontend: Frontend, root: string): string {
  const resume = `${frontend.command} --resume ${result.thread}`;
  if (result.outcome === "nominated") {
    const refs = shellQuote(result.nominees.map(({ ref }) => ref).join());
    const approval = `${resume} ${result.late ? "--add" : "--members"} ${refs} --yes`;
    return `${result.text}\n\nNobody is seated without the user's approval. To give it, with these or other names: ${approval}`;
  }

  const { reason, absent, recommendation, report, task, missingExpertise, placesLeft } = result;
  return joined([
    reason && `Incomplete: ${reason}.`,
    result.summary,
    ...result.warnings.map((warning) => `Unsettled and critical: ${warning}`),
    absent.length > 0 && `Absent: ${absent.join(", ")}.`,
    recommendation && `First: ${recommendation}`,
    task &&
      `${task.id}: ${plural(task.blockers, "new blocker")}${task.escalated ? ", and escalated" : ""}.`,
    report && `Report: ${relativePath(process.cwd(), join(root, report))}`,
    missingExpertise.length > 0 &&
      placesLeft > 0 &&
      `The panel misses: ${missingExpertise.join("; ")}. With the user's approval: ${resume} --add 'expert:<field>' --yes`,
    !isComplete(result) && continuation(frontend, result),
  ]);
}

/** A terminal puts quotes or backslashes round the spaces of a file that is dragged into it. */
function unquote(answer: string): string {
  return answer.replace(/^(['"])(.*)\1$/, "$2").replaceAll("\\ ", " ");
}

function asker(signal: AbortSignal): Asker {
  return (question) => {
    const terminal = createInterface({ input: process.stdin, output: process.stderr });
    return new Promise<string>((resolve, reject) => {
      // Ctrl-C and Ctrl-D close the prompt, and never count as an answer.
      const interrupted = (): void => reject(new Error("Interrupted."));
      terminal.once("close", interrupted);
      terminal
        .question(printable(question), { signal })
        .then((answer) => resolve(answer.trim()), interrupted);
    }).finally(() => terminal.close());
  };
}
