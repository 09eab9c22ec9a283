import { basename, dirname, join, resolve } from "node:path";
import type { Command } from "commander";
import { conversationOfShell } from "../../core/archive/session.ts";
import { writeVouch } from "../../features/check/vouches.ts";
import { UsageError } from "../../platform/errors.ts";
import { isInside, realPath, relativePath } from "../../platform/files.ts";
import { findRepository } from "../../platform/project.ts";
import { listSome } from "../../platform/text.ts";
import { print, printJson } from "../output.ts";
import { examples } from "../program.ts";

export function define(command: Command): void {
  examples(
    command,
    'four-powers vouch tests/golden/n2000.txt --reason "Regenerated for the new header line"',
  )
    .argument("<file...>", "the files, as they are now in the worktree")
    .requiredOption("--reason <text>", "why they need no review, for the pull request")
    .option("--json", "print the result as JSON")
    .action(async (files: string[], { reason, json }: { reason: string; json?: boolean }) => {
      // A person may pipe the output, but an agent's shell has no terminal to type at.
      if (!process.stdin.isTTY || conversationOfShell())
        throw new Error(
          "Only a person can vouch for an edit. Ask the user to run this command in a terminal of their own.",
        );

      const project = findRepository();
      const paths = files.map((file) => pathInProject(project.root, file));
      const vouch = await writeVouch(project, paths, reason);

      if (json) printJson(vouch);
      else
        print(
          `You vouch for ${listSome(paths)}, until the next edit. Commit ${vouch.file} with the change.`,
        );
    });
}

function pathInProject(root: string, file: string): string {
  const path = join(realPath(dirname(resolve(file))), basename(file));
  if (!isInside(root, path))
    throw new UsageError(`${file} is outside the project. Name a file in ${root}.`);
  return relativePath(root, path);
}
