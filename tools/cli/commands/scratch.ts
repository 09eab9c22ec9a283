import type { Command } from "commander";
import { scratchCopy } from "../../features/jobs/scratch.ts";
import { findRepository } from "../../platform/project.ts";
import { listSome } from "../../platform/text.ts";
import { print, warn } from "../output.ts";
import { examples } from "../program.ts";

export function define(command: Command): void {
  examples(command, 'cd "$(four-powers scratch)" && git stash && make bench')
    .argument("[dir]", "the worktree to copy (default: this one)")
    .action(async (from: string | undefined) => {
      const { dir, skipped } = await scratchCopy(findRepository(from));
      const large = skipped.length > 0 ? `, and these large outputs: ${listSome(skipped)}` : "";
      warn(
        `The copy has the history and the uncommitted work. It lacks what git ignores${large}. Delete it when done.`,
      );
      print(dir);
    });
}
