import type { Command } from "commander";
import { openContext } from "../../core/gates/context.ts";
import { declareGone, type GoneChoice } from "../../core/gates/gone.ts";
import { JOB } from "../../core/gates/motion.ts";
import { sentence, viewTask } from "../../core/gates/view.ts";
import { loadSettings } from "../../core/protocol/settings.ts";
import { findRepository } from "../../platform/project.ts";
import { oneLine } from "../../platform/text.ts";
import { print, printJson } from "../output.ts";
import { examples, taskArgument } from "../program.ts";

export function define(command: Command): void {
  examples(command, "four-powers gone CACHE_T1", "four-powers gone CACHE_T1 --agent reviewer")
    .argument("<task>", "the task's ID", taskArgument)
    .option(
      "--agent <name>",
      "only the agents of this name (default: all that are at work on the task)",
    )
    .option("--run <id>", "a job whose end will never be known")
    .option("--json", "print the result as JSON")
    .action(async (id: string, options: GoneChoice & { json?: boolean }) => {
      const project = findRepository();
      const context = openContext(project, await loadSettings(project));

      const gone = await declareGone(context, id, options);
      const view = await viewTask(project, context.ledger(), id);
      if (options.json) return printJson({ ...view, gone });

      const names = gone.map((worker) =>
        worker.agent === JOB ? `the run ${worker.id}` : `the ${worker.agent}`,
      );
      print(
        gone.length > 0
          ? oneLine(`Declared gone: ${names.join(", ")}.`)
          : `No agent is at work on ${id}.`,
      );
      if (view) print(sentence(view));
    });
}
