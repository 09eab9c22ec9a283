import type { Command } from "commander";
import { examples, runProgram } from "./program.ts";

/** Each has a module in `commands/`, which is loaded only when it is called. */
const COMMANDS = {
  init: "install or upgrade the kit in a project",
  uninstall: "remove the kit, and keep the archive and the notes",
  doctor: "test that the installation works",
  status: "show each task's state, blockers and next step",
  accept: "close an approved task, so that it can be cited",
  waive: "close a task without an approval (a person, at a terminal)",
  drop: "abandon a task",
  overturn: "withdraw an accepted result",
  scratch: "make a disposable copy of the work, for experiments",
  restore: "bring back uncommitted work as it was when a review began",
  verify: "find edited, missing or reordered entries, and repair the index",
  stats: "report rework, verdicts and cost for each choice of models",
  run: "start a job that outlives its agent",
  room: "have personas debate a question",
  committee: "have an expert panel review code, a proposal or a design",
};

export function main(): Promise<void> {
  return runProgram("four-powers", async (program) => {
    program.description("Four roles for coding agents, with reviews that are recorded and checked in code.");
    examples(program, "four-powers init", "four-powers status CACHE_T1");
    const called = process.argv[process.argv[2] === "help" ? 3 : 2];
    for (const [name, summary] of Object.entries(COMMANDS)) {
      const command = program.command(name).summary(summary);
      if (name !== called) continue;
      const { define }: { define: (command: Command) => void } = await import(`./commands/${name}.ts`);
      define(command.description(`${summary.charAt(0).toUpperCase()}${summary.slice(1)}.`));
    }
  });
}
