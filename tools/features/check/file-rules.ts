import { matching } from "../../core/gates/patterns.ts";
import { openBlockers } from "../../core/gates/task.ts";
import { KIT, WORKSPACE } from "../../core/protocol/layout.ts";
import type { Settings } from "../../core/protocol/settings.ts";
import { ABSENT, parseContentId } from "../../core/snapshots/content-id.ts";
import { isSource, isWork } from "../../core/snapshots/kinds.ts";
import { committedIds } from "../../core/snapshots/tree.ts";
import { gitAnswer } from "../../platform/git.ts";
import { oneLine, shellQuote } from "../../platform/text.ts";
import { holdsSeenContent, versionsOf } from "./content.ts";
import { installerChanges } from "./kit-files.ts";
import { isShallow, type Range } from "./range.ts";
import { isBlocked, type RangeTask } from "./tasks.ts";
import type { Violation } from "./violation.ts";
import type { Vouch } from "./vouches.ts";

/** What the rules for files are judged on. */
export interface FileCase {
  range: Range;
  settings: Settings;
  tasks: RangeTask[];
  vouches: Vouch[];
}

const MAX_BLOCKER_LENGTH = 300;

export async function checkFiles(fileCase: FileCase): Promise<Violation[]> {
  const { range } = fileCase;
  const installed = await installerChanges(range);
  const work = [...range.changed.keys()].filter((path) => isWork(path) && !installed.has(path));

  const violations = [
    ...underBlockers(fileCase, work),
    ...(await editedAfterAcceptance(fileCase, installed)),
    ...(await unclearedProtected(fileCase, work)),
    ...(await unreviewed(fileCase, work)),
  ];
  if (violations.every(({ rule }) => rule === "blocked") || !(await isShallow(range.root)))
    return violations;

  const advice =
    "This clone is shallow, so if the change came from the base, run: git fetch --unshallow origin";
  return violations.map((found) =>
    found.rule === "blocked" ? found : { ...found, remedy: `${found.remedy}\n${advice}` },
  );
}

function underBlockers({ tasks }: FileCase, work: string[]): Violation[] {
  const changed = new Set(work);

  return tasks.flatMap(({ task }) => {
    if (!isBlocked(task)) return [];

    const blockers = openBlockers(task).map(
      ({ id, text }) => `${id} (${oneLine(text, MAX_BLOCKER_LENGTH)})`,
    );
    const problem = `${task.id} is blocked by ${blockers.join(" and ")}`;
    const remedy = `Finish the task, and commit its record. Or give it up:\n${KIT} drop ${task.id} --reason "why"`;
    const files = task.files.filter((file) => changed.has(file));
    return files.map(
      (file) => ({ rule: "blocked", file, task: task.id, problem, remedy }) as const,
    );
  });
}

async function editedAfterAcceptance(
  fileCase: FileCase,
  installed: Set<string>,
): Promise<Violation[]> {
  const { range, tasks } = fileCase;
  const accepted = tasks.filter(({ isNew, state }) => isNew && state === "accepted");
  const paths = new Set(accepted.flatMap(({ files }) => Object.keys(files)));
  const untouched = [...paths].filter((path) => !range.changed.has(path));
  const atHead = await committedIds(range.root, range.head, untouched);
  const violations: Violation[] = [];

  for (const { task, files } of accepted) {
    const since = tasks.filter(
      (other) => (other.task.closed?.time ?? "") >= (task.closed?.time ?? ""),
    );

    for (const file of Object.keys(files).filter((path) => isWork(path) && !installed.has(path))) {
      const seen = [...acceptedContent(since, file), ...vouchedContent(fileCase, file)];
      const final = range.changed.get(file) ?? atHead[file] ?? ABSENT;
      if (seen.includes(final)) continue;

      const isChanged = range.changed.has(file);
      if (
        await (isChanged
          ? holdsSeenContent(range, file, seen)
          : isNotOurs(range, file, final, seen))
      )
        continue;

      const found = { rule: "edited", file, task: task.id } as const;
      if (isChanged || final !== ABSENT) {
        const problem = `it is not as it was when ${task.id} was accepted`;
        violations.push({
          ...found,
          problem,
          remedy: `Undo the edit, or have it accepted in a new task. ${orVouch(file)}`,
        });
      } else {
        const problem = `${task.id} was accepted with this file, and it is not committed`;
        violations.push({ ...found, problem, remedy: "Commit it, or list it in .gitignore." });
      }
    }
  }
  return violations;
}

/**
 * The range leaves this file as the base has it, yet the reviewer saw something else. Either the base has moved on, or
 * the file was never meant for git, or else the accepted change was left out.
 */
async function isNotOurs(
  range: Range,
  file: string,
  final: string,
  seen: string[],
): Promise<boolean> {
  if (!seen.every((id) => id === ABSENT || parseContentId(id))) return true;

  if (final === ABSENT) {
    if (!isSource(file) || file.startsWith(`${WORKSPACE}/`)) return true;
    if (await gitAnswer(range.root, ["check-ignore", "--no-index", "--", file])) return true;
  }

  const versions = await versionsOf(range, file, range.base);
  return seen.some((id) => versions.includes(id));
}

async function unclearedProtected(fileCase: FileCase, work: string[]): Promise<Violation[]> {
  const { settings, tasks } = fileCase;
  const rulings = tasks.filter(({ state }) => state !== "overturned");
  const cleared = (file: string): string[] =>
    rulings.flatMap(
      ({ task, state }) => (state === "waived" ? task.moved?.[file] : task.cleared[file]) ?? [],
    );

  const files = await withoutSeen(fileCase, await matching(settings.protected, work), cleared);
  return files.map((file) => ({
    rule: "protected",
    file,
    problem: "it is protected, and no senior reviewer cleared this content",
    remedy: `Have the senior reviewer clear it in a task, and commit that task's record. ${orVouch(file)}`,
  }));
}

async function unreviewed(fileCase: FileCase, work: string[]): Promise<Violation[]> {
  const { settings, tasks } = fileCase;

  const required = await matching(settings.requireReview, work);
  const files = await withoutSeen(fileCase, required, (file) => acceptedContent(tasks, file));
  return files.map((file) => ({
    rule: "unreviewed",
    file,
    problem: "it requires a review, and no accepted task covers this content",
    remedy: `Have it accepted in a task, and commit that task's record. ${orVouch(file)}`,
  }));
}

async function withoutSeen(
  fileCase: FileCase,
  files: string[],
  seenOf: (file: string) => string[],
): Promise<string[]> {
  const unseen: string[] = [];
  for (const file of files) {
    const seen = [...seenOf(file), ...vouchedContent(fileCase, file)];
    if (!(await holdsSeenContent(fileCase.range, file, seen))) unseen.push(file);
  }
  return unseen;
}

/** A waiver is a person's decision on the content that was last reviewed. */
function acceptedContent(tasks: RangeTask[], file: string): string[] {
  return tasks.flatMap(
    ({ state, files }) =>
      (/accepted|waived/.test(state) && Object.hasOwn(files, file) && files[file]) || [],
  );
}

function vouchedContent({ vouches }: FileCase, file: string): string[] {
  return vouches.flatMap(({ files }) => (Object.hasOwn(files, file) && files[file]) || []);
}

function orVouch(file: string): string {
  return `Or a person can vouch for it:\n${KIT} vouch ${shellQuote(file.replace(/^-/, "./-"))} --reason "why"`;
}
