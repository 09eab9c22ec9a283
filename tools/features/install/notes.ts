import { existsSync } from "node:fs";
import { join } from "node:path";
import { listSessions } from "../../core/archive/session.ts";
import { LOG_FILE, STATE_FILE } from "../../core/protocol/layout.ts";
import { explain } from "../../platform/errors.ts";
import type { Project } from "../../platform/project.ts";
import type { FilePlan } from "./plan.ts";

const STATE = `# Project state

## Goal

Not set yet.

## Phase

Starting.

## Established facts

None yet.

## Open hypotheses

None yet.

## Next highest-value action

Write the goal above, from what the user asks for.
`;

const LOG = `# Project log

History, oldest first. Add each entry at the end, and never change an earlier one.
`;

/** The notes are the user's from the start, so no manifest lists them and nothing upgrades or removes them. */
export async function planNotes(
  project: Project,
): Promise<{ plans: FilePlan[]; warnings?: string[] }> {
  const starters = Object.entries({ [STATE_FILE]: STATE, [LOG_FILE]: LOG })
    .filter(([path]) => !existsSync(join(project.root, path)))
    .map(([path, after]) => ({ path, after }));

  if (listSessions(project).length === 0) return { plans: starters };

  // The first release kept blocked work in the private archive alone. With a record, other clones see the block.
  try {
    const { missingRecords } = await import("../../core/records/write.ts");
    const records = await missingRecords(project);
    return {
      plans: [...starters, ...records.map(({ path, content }) => ({ path, after: content }))],
    };
  } catch (error) {
    return {
      plans: starters,
      warnings: [`The records of blocked tasks were not written: ${explain(error)}`],
    };
  }
}
