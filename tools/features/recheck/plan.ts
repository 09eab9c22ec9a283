import { existsSync } from "node:fs";
import { isAbsolute, join, posix, resolve } from "node:path";
import { loadLedger, taskEntries } from "../../core/gates/ledger.ts";
import { WORKSPACE } from "../../core/protocol/layout.ts";
import { evidenceOf } from "../../core/records/evidence.ts";
import { type RecordedRun, type RecordedScript, recordPath } from "../../core/records/record.ts";
import { mapTexts } from "../../core/records/redact.ts";
import { readRecord } from "../../core/records/store.ts";
import { UsageError } from "../../platform/errors.ts";
import { gitAnswer, gitList } from "../../platform/git.ts";
import { linkedWorktrees, type Project } from "../../platform/project.ts";

/** What `recheck` would do. Making it runs nothing. */
export interface RecheckPlan {
  task: string;
  /** Where the commands come from. */
  source: string;
  repeats: Repeat[];
  skipped: SkippedRun[];
}

export interface Repeat {
  run: RecordedRun;
  /** The scripts that are taken from the record, since today's code does not have them. */
  scripts: RecordedScript[];
}

export interface SkippedRun {
  run: RecordedRun;
  reason: string;
}

export async function planRecheck(
  project: Project,
  task: string,
  withSlurm: boolean,
): Promise<RecheckPlan> {
  const { source, runs } = findEvidence(project, task);
  const plan: RecheckPlan = { task, source, repeats: [], skipped: [] };

  for (const run of runs) {
    const reason = reasonToSkip(run, withSlurm);
    if (reason) plan.skipped.push({ run, reason });
    else plan.repeats.push({ run, scripts: await scriptsFromRecord(project, run) });
  }
  return plan;
}

/** The arguments of `compare` that repeat a comparison. */
export function comparisonArguments({ command }: RecordedRun): string[] {
  return command.slice(2);
}

/** The inputs that a comparison shared with `--link`, where this clone has them. */
export function linkedInputs({ root }: Project, run: RecordedRun): string[] {
  if (run.kind !== "comparison") return [];

  const words = comparisonArguments(run);
  const options = words.slice(0, words.indexOf("--"));
  const paths = options
    .filter((_, at) => options[at - 1] === "--link")
    .map((path) => posix.join(run.subfolder, path));
  return paths.filter((path) => isInProject(path) && existsSync(resolve(root, path)));
}

function findEvidence(project: Project, id: string): { source: string; runs: RecordedRun[] } {
  const reading = readRecord(project, id);
  if (reading?.problem) throw new Error(reading.problem);
  if (reading?.record?.evidence) return { source: recordPath(id), runs: reading.record.evidence };

  const task = loadLedger(project).tasks.get(id);
  if (!task)
    throw new UsageError(
      `There is no task ${id}, and no ${recordPath(id)}. "status" lists the tasks.`,
    );

  const runs = evidenceOf(taskEntries(project, task));
  if (runs.length > 0 || !reading)
    return { source: "this clone's archive", runs: withPlaceholders(project, runs) };

  throw new Error(
    `${recordPath(id)} holds no evidence to run. A record gets it when its task is accepted, unless the setting "records" is "claims". Recheck ${id} in the clone that ran it.`,
  );
}

/** The archive has absolute paths, which would lead out of the copy and into the live work. */
function withPlaceholders(project: Project, runs: RecordedRun[]): RecordedRun[] {
  const tops = [project.home, ...linkedWorktrees(project)].sort((a, b) => b.length - a.length);
  const hide = (text: string, top: string): string =>
    text
      .split(top)
      .reduce((done, rest) => done + (/^[\w.-]/.test(rest) ? top : "<project>") + rest);

  return mapTexts(runs, (text) => tops.reduce(hide, text));
}

function reasonToSkip(run: RecordedRun, withSlurm: boolean): string | undefined {
  if (run.reviewer) return "it was a reviewer's run";
  if (!run.ok) return `it failed at the time, with ${run.ending}`;
  if (run.slurm && !withSlurm) return "it is a Slurm job, which only --slurm submits";
  if (run.altered) return run.altered;

  const paths = [run.subfolder, ...(run.scripts ?? []).map(({ path }) => path)];
  return paths.every(isInProject)
    ? undefined
    : "its folder or one of its scripts is outside the project";
}

/** The project's own code is never put back as it was, not even where a commit has deleted it. */
async function scriptsFromRecord(
  { root }: Project,
  { scripts = [] }: RecordedRun,
): Promise<RecordedScript[]> {
  const fromRecord: RecordedScript[] = [];

  for (const script of scripts.filter(({ text }) => text !== undefined)) {
    const pathspec = ["--", `:(literal)${script.path}`];
    const untracked = script.path.startsWith(`${WORKSPACE}/`)
      ? []
      : ["--others", "--exclude-standard"];
    const listed = await gitList(root, ["ls-files", "-z", "--cached", ...untracked, ...pathspec]);
    const committed = await gitAnswer(root, ["rev-list", "-1", "HEAD", ...pathspec]);
    if (listed.length === 0 && !committed && !isInNestedRepository(root, script.path))
      fromRecord.push(script);
  }
  return fromRecord;
}

function isInNestedRepository(root: string, path: string): boolean {
  const folder = posix.dirname(path);
  return (
    folder !== "." && (existsSync(join(root, folder, ".git")) || isInNestedRepository(root, folder))
  );
}

/** A record is a committed file, so anyone may have written its paths. */
function isInProject(path: string): boolean {
  return (
    path !== "" &&
    !isAbsolute(path) &&
    path.split(/[\\/]/).every((part) => !/^(?:\.\.|\.git)$/i.test(part))
  );
}
