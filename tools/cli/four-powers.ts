import type { Command } from "commander";
import { examples, runProgram } from "./program.ts";

type Define = (command: Command) => void;

/** Each command's summary, and its definition, which is loaded only when it is called. */
const COMMANDS: Record<string, [summary: string, load: () => Promise<Define>]> = {
  init: [
    "install or upgrade the kit in a project",
    async () => (await import("./commands/init.ts")).define,
  ],
  uninstall: [
    "remove the kit, and keep the archive and the notes",
    async () => (await import("./commands/uninstall.ts")).define,
  ],
  doctor: [
    "test that the installation works",
    async () => (await import("./commands/doctor.ts")).define,
  ],
  status: [
    "show each task's state, blockers and next step",
    async () => (await import("./commands/status.ts")).define,
  ],
  accept: [
    "close an approved task, so that it can be cited",
    async () => (await import("./commands/close.ts")).defineAccept,
  ],
  waive: [
    "close a task without an approval (a person, at a terminal)",
    async () => (await import("./commands/close.ts")).defineWaive,
  ],
  drop: ["abandon a task", async () => (await import("./commands/close.ts")).defineDrop],
  overturn: [
    "withdraw an accepted result",
    async () => (await import("./commands/close.ts")).defineOverturn,
  ],
  gone: [
    "declare that an agent or job of a task will never report",
    async () => (await import("./commands/gone.ts")).define,
  ],
  run: [
    "start a job that outlives its agent",
    async () => (await import("./commands/run.ts")).define,
  ],
  compare: [
    "decide whether a change is faster or more accurate, with the same results",
    async () => (await import("./commands/compare.ts")).define,
  ],
  scratch: [
    "make a disposable copy of the work, for experiments",
    async () => (await import("./commands/scratch.ts")).define,
  ],
  restore: [
    "bring back uncommitted work as it was when a review began",
    async () => (await import("./commands/restore.ts")).define,
  ],
  recheck: [
    "run an accepted task's evidence again on today's code",
    async () => (await import("./commands/recheck.ts")).define,
  ],
  check: [
    "check a pull request's changes against the task records",
    async () => (await import("./commands/check.ts")).define,
  ],
  vouch: [
    "answer for an edit that no review covers (a person)",
    async () => (await import("./commands/vouch.ts")).define,
  ],
  verify: [
    "find edited, missing or reordered entries, and repair the index",
    async () => (await import("./commands/verify.ts")).define,
  ],
  stats: [
    "report rework, verdicts and cost for each choice of models",
    async () => (await import("./commands/stats.ts")).define,
  ],
  room: [
    "have personas debate a question",
    async () => (await import("./commands/room.ts")).define,
  ],
  committee: [
    "have an expert panel review code, a proposal or a design",
    async () => (await import("./commands/committee.ts")).define,
  ],
};

/** Programs of their own, which also answer as `four-powers NAME`. */
const PROGRAMS: Record<string, [summary: string, load: () => Promise<{ main(): Promise<void> }>]> =
  {
    "log-event": [
      "archive a message by hand, where no hook does it",
      () => import("./log-event.ts"),
    ],
    "wait-run": ["wait until something happens to a job", () => import("./wait-run.ts")],
    "check-project-state": [
      "check the project's state file",
      () => import("./check-project-state.ts"),
    ],
  };

export async function main(): Promise<void> {
  const wantsHelp = process.argv[2] === "help";
  const called = process.argv[wantsHelp ? 3 : 2] ?? "";

  const loadProgram = Object.hasOwn(PROGRAMS, called) ? PROGRAMS[called]?.[1] : undefined;
  if (loadProgram) {
    process.argv.splice(2, wantsHelp ? 2 : 1, ...(wantsHelp ? ["--help"] : []));
    return (await loadProgram()).main();
  }

  return runProgram("four-powers", async (program) => {
    program.description(
      "Four roles for coding agents, with reviews that are recorded and checked in code.",
    );
    examples(program, "four-powers init", "four-powers status CACHE_T1");

    for (const [name, [summary, load]] of Object.entries(COMMANDS)) {
      const command = program.command(name).summary(summary);
      if (name !== called) continue;

      const define = await load();
      define(command.description(`${summary.charAt(0).toUpperCase()}${summary.slice(1)}.`));
    }

    for (const [name, [summary]] of Object.entries(PROGRAMS))
      program.command(name).summary(summary);
  });
}
