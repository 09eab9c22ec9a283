import { SETTINGS_FILE } from "../../core/protocol/layout.ts";
import { parseSettings, type Settings } from "../../core/protocol/settings.ts";
import { explain, UsageError } from "../../platform/errors.ts";
import { checkFiles } from "./file-rules.ts";
import { MANIFEST_FILE } from "./kit-files.ts";
import { openRange, type Range, readTexts } from "./range.ts";
import { followingRenames } from "./renames.ts";
import { checkRangeState } from "./state-rules.ts";
import { readTasks } from "./tasks.ts";
import type { Violation } from "./violation.ts";
import { readVouches, type Vouch } from "./vouches.ts";

export interface CheckReport {
  ok: boolean;
  base: string;
  head: string;
  changedFiles: number;
  problems: Violation[];
  /** The tasks that the range brings to a new state. */
  tasks: { id: string; state: string; established: string[]; reason?: string }[];
  vouched: Vouch[];
  /** New facts that rest on nobody's review. */
  given: { line: number; text: string }[];
  notes: string[];
}

/** Judges what HEAD would bring to `revision`, from commits alone and under the settings of `revision`. */
export async function checkRange(root: string, revision: string): Promise<CheckReport> {
  const range = await openRange(root, revision);
  const [settings, tasks, vouched] = await Promise.all([
    baseSettings(range),
    readTasks(range),
    readVouches(range),
  ]);
  const { vouches } = vouched;

  const state = await checkRangeState(range, settings, tasks);
  const concerned = await followingRenames(range, tasks.concerned);
  const files = settings.gates
    ? await checkFiles({ range, settings, tasks: concerned, vouches })
    : [];
  const records = settings.gates ? [...tasks.violations, ...vouched.violations] : [];
  const problems = [...state.violations, ...records, ...files];

  const advanced = tasks.concerned.filter(({ isNew }) => isNew);
  return {
    ok: problems.length === 0,
    base: range.base,
    head: range.head,
    changedFiles: range.changed.size,
    problems,
    tasks: advanced.map(({ task, state, established }) => ({
      id: task.id,
      state,
      established: state === "accepted" ? established : [],
      reason: task.closed?.reason,
    })),
    vouched: vouches,
    given: state.given.map(({ line, text }) => ({ line, text })),
    notes: notesOn(range, settings),
  };
}

async function baseSettings(range: Range): Promise<Settings> {
  const [text] = await readTexts(range, [`${range.base}:${SETTINGS_FILE}`]);
  return parseSettings(text).catch((error) => {
    throw new UsageError(
      `The base's settings cannot be read, so mend them there first. ${explain(error)}`,
    );
  });
}

function notesOn({ changed }: Range, { gates }: Settings): string[] {
  return [
    changed.size === 0 && "HEAD changes nothing that the base lacks. Only commits are checked.",
    changed.has(SETTINGS_FILE) &&
      `This changes ${SETTINGS_FILE}. The base's settings were used, and the new ones apply once it is merged.`,
    changed.has(MANIFEST_FILE) &&
      "This installs, upgrades or removes the kit. The files that its manifest lists anew need no review, so read their diff.",
    !gates &&
      "The base's settings turn the gates off, so only the state file's budget was checked.",
  ].filter((note) => note !== false);
}
