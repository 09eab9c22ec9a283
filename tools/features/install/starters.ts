import { existsSync } from "node:fs";
import { join } from "node:path";
import { LOG_FILE, STATE_FILE } from "../../core/protocol/layout.ts";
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

Agree the goal with the user, and write it above.
`;

const LOG = `# Project log

History, oldest first. Add each entry at the end, and never change an earlier one.
`;

/** The notes are the user's from the start, so no manifest lists them and nothing upgrades or removes them. */
export function starterFiles(root: string): FilePlan[] {
  return Object.entries({ [STATE_FILE]: STATE, [LOG_FILE]: LOG })
    .filter(([path]) => !existsSync(join(root, path)))
    .map(([path, after]) => ({ path, after }));
}
