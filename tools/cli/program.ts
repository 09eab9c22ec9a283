import { Command, CommanderError, InvalidArgumentError } from "commander";
import { TASK_ID_RULE, taskId } from "../core/protocol/names.ts";
import { requireSupportedNode } from "../platform/node-version.ts";
import { fail, write } from "./output.ts";

/** Runs a command line. Every command gets the same exit codes, and no stack trace reaches its user. */
export async function runProgram(
  name: string,
  define: (program: Command) => void | Promise<void>,
): Promise<void> {
  const program = new Command(name)
    .version(KIT_VERSION)
    .exitOverride()
    .configureOutput({ writeOut: write })
    .enablePositionalOptions()
    .showHelpAfterError("Add --help for the options and an example.");
  try {
    requireSupportedNode();
    await define(program);
    await program.parseAsync();
  } catch (error) {
    if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : 2;
    else fail(error);
  }
}

/** Ends a command's help with examples. */
export function examples(command: Command, ...lines: string[]): Command {
  return command.addHelpText("after", `\nExample:\n${lines.map((line) => `  ${line}`).join("\n")}`);
}

export function taskArgument(text: string): string {
  const id = taskId(text);
  if (!id) throw new InvalidArgumentError(TASK_ID_RULE);
  return id;
}

/** For an option that may be given more than once. */
export function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}
