import { existsSync } from "node:fs";
import type { Command } from "commander";
import { KIT } from "../../core/protocol/layout.ts";
import { scratchCopy } from "../../features/jobs/scratch.ts";
import { UsageError } from "../../platform/errors.ts";
import { findRepository } from "../../platform/project.ts";
import { listSome } from "../../platform/text.ts";
import { print, warn } from "../output.ts";
import { examples } from "../program.ts";

export function define(command: Command): void {
  examples(
    command,
    'cd "$(four-powers scratch)" && four-powers run --task CACHE_T1 --wait -- make bench',
  )
    .argument("[dir]", "the worktree to copy (default: this one)")
    .action(scratch);
}

async function scratch(from: string | undefined): Promise<void> {
  if (from !== undefined && !existsSync(from))
    throw new UsageError(`There is no folder ${from}. "git worktree list" shows the worktrees.`);

  const { dir, skipped } = await scratchCopy(findRepository(from));
  const large =
    skipped.length > 0 ? `, and these large or unreadable files: ${listSome(skipped)}` : "";

  warn(
    `The copy has the history, the uncommitted work and the small files of workspace/. It lacks what else git ignores${large}.`,
  );
  warn(
    `Start experiments there with "${KIT} run --task ID --wait -- …", which keeps them. The copy goes after a day without use.`,
  );
  print(dir);
}
