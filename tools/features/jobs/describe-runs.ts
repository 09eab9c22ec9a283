import { isAbsolute } from "node:path";
import { listSessions } from "../../core/archive/session.ts";
import { readBackwards } from "../../core/archive/tail.ts";
import { describeComparison } from "../../core/protocol/comparison.ts";
import { type Entry, FROM_RECORD, type Snapshot } from "../../core/protocol/entry.ts";
import type { RunExecutable } from "../../core/protocol/run.ts";
import { isInside } from "../../platform/files.ts";
import type { Project } from "../../platform/project.ts";
import { listSome, oneLine, plural } from "../../platform/text.ts";
import { type DriftReader, driftReader } from "./provenance/drift.ts";
import { hardwareText, variableSettings } from "./provenance/machine.ts";
import { commandLine } from "./runs/archive.ts";
import { FILES, RUNS, runsFolder } from "./runs/folder.ts";
import { statusText } from "./runs/liveness.ts";
import { type TaskRun, taskRuns } from "./runs/task-runs.ts";

/** The runs that had the same code, scripts and programs. */
interface RunGroup {
  runs: TaskRun[];
  changedScripts: string[];
  programs: string[];
}

/** What a task's reviewer is told about its runs: all of them, grouped by the code that they ran with. */
export async function describeRuns(project: Project, entries: Entry[]): Promise<string> {
  const all = await taskRuns(project, entries);
  const own = all.filter(({ run }) => !run.reviewer);
  const experiments = all.filter(({ run }) => run.reviewer);
  const drift = driftReader(project);

  const lines = all.length > 0 ? introduction(project, own) : [];
  lines.push(...(await groupLines(own, drift)));
  if (experiments.length > 0) {
    lines.push(
      `Reviewers made ${plural(experiments.length, "run")} of their own. Those answer no blocker.`,
    );
    lines.push(...(await groupLines(experiments, drift)));
  }

  const machines = new Set(
    all.flatMap(({ run, end }) => end?.machine ?? run.machine ?? []).map(hardwareText),
  );
  if (machines.size > 0) lines.push(`They ran on: ${[...machines].join("; ")}.`);

  const [first] = entries;
  if (first) lines.push(...(await unassignedLines(project, first.time, all.length > 0)));
  return lines.join("\n");
}

function introduction(project: Project, runs: TaskRun[]): string[] {
  const count = (ok?: boolean): number => runs.filter(({ end }) => end?.ok === ok).length;
  const tally = `${count(true)} ended with exit status 0, ${count(false)} ended otherwise, ${count()} not ended`;
  const folder = isInside(project.root, runsFolder(project)) ? RUNS : runsFolder(project);
  const comparisons = runs.filter(({ run }) => run.kind === "comparison").length;

  return [
    `This task has ${plural(runs.length, "recorded run")}: ${tally}.`,
    `Each has a folder in ${folder}/ with its output, its scripts, and its uncommitted changes in ${FILES.patch}.`,
    ...(comparisons > 1
      ? [`${comparisons} are comparisons. Every attempt is listed: weigh them all.`]
      : []),
  ];
}

async function groupLines(runs: TaskRun[], drift: DriftReader): Promise<string[]> {
  const groups = new Map<string, RunGroup>();
  for (const found of runs) {
    const { snapshot, scripts = [], session } = found.run;
    const changed = scripts.filter((script) => !drift.isUnchanged(snapshot, script));
    const programs = programsOf(found).map((program) =>
      programText(program, drift.isUnchanged(snapshot, program)),
    );

    const key = JSON.stringify([
      snapshot,
      changed.map(({ sha256 }) => sha256),
      programs,
      session === FROM_RECORD,
    ]);
    const group = groups.get(key) ?? {
      runs: [],
      changedScripts: changed.map(({ path }) => path),
      programs,
    };
    group.runs.push(found);
    groups.set(key, group);
  }

  const attempts = runs.filter(({ run }) => run.kind === "comparison");
  const label = (found: TaskRun): string =>
    attempts.length > 1 && attempts.includes(found)
      ? `Attempt ${attempts.indexOf(found) + 1} of ${attempts.length}`
      : "";

  const lines: string[] = [];
  for (const group of groups.values())
    lines.push(
      await heading(group, drift),
      ...group.runs.flatMap((found) => runLines(found, label(found))),
    );
  return lines;
}

async function heading(
  { runs: [first], changedScripts, programs }: RunGroup,
  drift: DriftReader,
): Promise<string> {
  const { snapshot, reviewer, session } = first?.run ?? {};
  if (session === FROM_RECORD)
    return "In another clone, by the task's record. These have no folder here:";
  if (!snapshot) return ["With code that was not recorded:", ...programs].join(" ");

  return [
    codeOf(snapshot),
    await drift.describe(snapshot, changedScripts, reviewer),
    ...programs,
  ].join(" ");
}

function codeOf({ head, files }: Snapshot): string {
  const changes = Object.keys(files).length;
  const commit = head ? `At commit ${head.slice(0, 10)}` : "Before the first commit";
  return `${commit}${changes > 0 ? `, with ${plural(changes, "uncommitted file")}` : ""}.`;
}

/** Installed tools are archived too, but only the project's own programs and doubtful ones are worth a line. */
function programsOf({ run, end }: TaskRun): (RunExecutable & { built: boolean })[] {
  const built = (end?.executables ?? []).map((program) => ({ ...program, built: true }));
  const found = (run.executables ?? []).filter(
    ({ path }) => !built.some((program) => program.path === path),
  );

  return [...built, ...found.map((program) => ({ ...program, built: false }))].filter(
    ({ path, doubt }) => doubt || !isAbsolute(path),
  );
}

function programText(
  { path, sha256, doubt, built }: RunExecutable & { built: boolean },
  unchanged: boolean,
): string {
  const origin = built
    ? "was built during the run"
    : "was built before the run, so that code need not be its source";
  const since = unchanged ? "" : " That program has changed since, or is gone.";
  return oneLine(
    `The program ${path} (SHA-256 ${sha256.slice(0, 12)}) ${origin}${doubt ? `: ${doubt}` : ""}.${since}`,
  );
}

function runLines(found: TaskRun, label = ""): string[] {
  const { run, jobStatus, end } = found;
  const result = end?.result?.summary ?? end?.result?.comparisons.map(describeComparison) ?? [];
  const details = [[label, ...conditions(found)].filter(Boolean).join("; "), ...result];

  // A comparison's options are its design, so they are not cut short.
  const command = oneLine(commandLine(run), run.kind === "comparison" ? 1000 : 200);
  const indented = details.filter(Boolean).map((line) => `  ${oneLine(line, 1000)}`);
  return [`- ${run.id} ${statusText(run, jobStatus)}: ${command}`, ...indented];
}

/** What may have disturbed a timing, or sets it apart from another. */
function conditions({ run, end }: TaskRun): string[] {
  const machine = end?.machine ?? run.machine;
  const busy = machine && machine.load > machine.cores / 2;

  return [
    ...(end?.overlapped ? [`Overlapped with ${listSome(end.overlapped)}`] : []),
    ...(busy ? [`Load ${machine.load} at its start`] : []),
    ...(machine ? variableSettings(machine) : []),
  ];
}

/** Leaving out --task must hide neither a run that went badly nor an attempt at a comparison. */
async function unassignedLines(
  project: Project,
  since: string,
  hasRuns: boolean,
): Promise<string[]> {
  const runs = await taskRuns(project, unassignedEntries(project, since));
  const comparisons = runs.filter(({ run }) => run.kind === "comparison");
  if (runs.length === 0 || (!hasRuns && comparisons.length === 0)) return [];

  const place = hasRuns ? "that folder" : `${RUNS}/`;
  const count = `${plural(runs.length, "other run")} in ${place} began during this task and named no task.`;
  if (comparisons.length === 0) return [count];
  return [
    `${count} The comparisons among them:`,
    ...comparisons.flatMap((found) => runLines(found)),
  ];
}

/** From the archive, oldest first, so that removing a run's folder hides nothing. */
function unassignedEntries(project: Project, since: string): Entry[] {
  const found: Entry[] = [];

  for (const session of listSessions(project))
    for (const entry of readBackwards(session)) {
      if (entry.time < since) break;
      if (!entry.task) found.push(entry);
    }
  return found.sort((a, b) => a.time.localeCompare(b.time));
}
