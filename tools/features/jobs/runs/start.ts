import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { existsSync, rmSync } from "node:fs";
import { hostname } from "node:os";
import { basename, join } from "node:path";
import { currentSession } from "../../../core/archive/session.ts";
import { variableMasker } from "../../../core/records/redact.ts";
import { explain, UsageError } from "../../../platform/errors.ts";
import { readText, relativePath } from "../../../platform/files.ts";
import type { Project } from "../../../platform/project.ts";
import { listSome } from "../../../platform/text.ts";
import { describeMachine } from "../provenance/machine.ts";
import { recordProvenance } from "../provenance/record.ts";
import { archiveProject } from "../scratch.ts";
import { submit } from "../slurm/submit.ts";
import { archiveRun } from "./archive.ts";
import { createFolder, FILES, type Run, runsFolder, writeRun } from "./folder.ts";
import { overlappingRuns } from "./overlap.ts";
import { runOwner } from "./owner.ts";
import { type Supervised, supervise } from "./supervise.ts";

export interface RunRequest {
  command: string[];
  name?: string;
  task?: string;
  /** The task is meant to be new, though its ID is close to a known one. */
  newTask?: boolean;
  foreground?: boolean;
  /** The options for sbatch, if the job is for Slurm. */
  sbatch?: string[];
  comparison?: ComparisonJob;
}

/** A comparison is recorded under the command that repeats it, while another process does the work. */
export interface ComparisonJob {
  /** The user's command lines, whose scripts the run keeps. */
  executes: string[][];
  /** Fills the run's folder before the job starts, and returns the command to start. */
  prepare(dir: string): Promise<string[]>;
}

export interface StartedRun {
  run: Run;
  /** Only a job in the foreground has this. */
  ended?: Supervised["ended"];
  /** What the caller may not expect, such as a new task or another job on this machine. */
  notes: string[];
}

type Warn = (text: string) => void;
type SupervisorMessage = { run: Run; warnings: string[] } | { error: string; usage: boolean };

/** Records what code a job runs with, and starts it. A job that cannot start leaves nothing behind. */
export async function startRun(
  project: Project,
  request: RunRequest,
  warn: Warn,
): Promise<StartedRun> {
  const keeper = archiveProject(project);
  const { note, ...owner } = runOwner(keeper, request, keeper !== project);
  const named = { ...newRun(project, keeper, request), ...owner };
  createFolder(named.dir);

  try {
    const planned = await prepare(project, named, request, warn);
    const { run, ended } = await launch(project, planned, request, warn);

    const others = await overlappingRuns(run).catch(() => []);
    const overlap =
      others.length > 0 &&
      `It shares this machine with ${listSome(others)}, which can disturb timings.`;
    return { run, ended, notes: [note, overlap].filter((text) => typeof text === "string") };
  } catch (error) {
    if (!existsSync(join(named.dir, FILES.run)))
      rmSync(named.dir, { recursive: true, force: true });
    throw error;
  }
}

/** The detached process: it takes one run from the command that started it, answers, and stays until the job ends. */
export function serveAsSupervisor(): void {
  process.once("message", async ({ project, planned }: { project: Project; planned: Run }) => {
    // The command may be dead by now, which is no reason to stop.
    const reply = (message: SupervisorMessage): unknown =>
      process.send?.(message, () => process.connected && process.disconnect?.());
    const warnings: string[] = [];
    try {
      const { run, ended } = await supervise(project, planned, (text) => warnings.push(text));
      reply({ run, warnings });
      await ended;
    } catch (error) {
      reply({ error: explain(error), usage: error instanceof UsageError });
    }
  });
}

function newRun(project: Project, keeper: Project, request: RunRequest): Run {
  const name = request.name ?? nameFor(request.command);
  const id = `${slug(name)}-${randomBytes(3).toString("hex")}`;
  const dir = join(runsFolder(keeper), id);
  if (existsSync(dir)) return newRun(project, keeper, request);

  const cwd = process.cwd();
  const place = { cwd, subfolder: relativePath(project.root, cwd), host: hostname() };
  const started = new Date().toISOString();
  const { command } = request;
  const session = currentSession(keeper).name;

  return {
    id,
    name,
    command,
    secretArguments: secretArguments(command),
    ...place,
    session,
    started,
    dir,
  };
}

/** A record is written in another shell, which may not know this one's secrets. */
function secretArguments(command: string[]): number[] | undefined {
  const mask = variableMasker();
  const indexes = command.flatMap((word, at) => (mask(word) === word ? [] : at));
  return indexes.length > 0 ? indexes : undefined;
}

async function prepare(
  project: Project,
  run: Run,
  { comparison, sbatch }: RunRequest,
  warn: Warn,
): Promise<Run> {
  const provenance = await recordProvenance(
    project,
    run,
    comparison?.executes ?? [run.command],
    warn,
  );
  // A Slurm job describes the node that it gets.
  const machine = sbatch ? undefined : await describeMachine();
  if (!comparison) return { ...run, ...provenance, machine };

  // A comparison builds its own programs, so those in the worktree say nothing about it.
  const launch = await comparison.prepare(run.dir);
  return { ...run, ...provenance, machine, executables: undefined, kind: "comparison", launch };
}

async function launch(
  project: Project,
  planned: Run,
  { foreground, sbatch }: RunRequest,
  warn: Warn,
): Promise<Omit<StartedRun, "notes">> {
  if (foreground) return supervise(project, planned, warn);
  if (!sbatch) return { run: await detach(project, planned, warn) };

  const slurm = await submit(
    { ...planned, command: planned.launch ?? planned.command },
    sbatch,
    warn,
  );
  const run = { ...planned, slurm };
  writeRun(run);
  await archiveRun(archiveProject(project), run).catch((error) =>
    warn(`The run is not archived yet: ${explain(error)}`),
  );

  return { run };
}

function detach(project: Project, planned: Run, warn: Warn): Promise<Run> {
  if (/^\S*(?:bwrap|codex-linux-sandbox)\0/.test(firstProcess())) {
    warn(
      "This sandbox may kill background jobs when the call returns. If the run is lost, use --foreground.",
    );
  }

  const supervisor = spawn(process.execPath, [process.argv[1] ?? "", "run", "--supervise"], {
    detached: true,
    windowsHide: true,
    stdio: ["ignore", "ignore", "ignore", "ipc"],
  });
  return new Promise<Run>((resolve, reject) => {
    supervisor.on("error", reject);
    supervisor.once("disconnect", () =>
      reject(new Error("The job's supervisor died as it started. Try --foreground.")),
    );
    supervisor.once("message", (reply: SupervisorMessage) => {
      if ("error" in reply) return reject(new (reply.usage ? UsageError : Error)(reply.error));
      for (const text of reply.warnings) warn(text);
      resolve(reply.run);
    });
    supervisor.send({ project, planned });
  }).finally(() => supervisor.unref());
}

function firstProcess(): string {
  try {
    return readText("/proc/1/cmdline") ?? "";
  } catch {
    return "";
  }
}

/** `python train.py` is better known as train than as python. */
function nameFor(command: string[]): string {
  const script = command
    .slice(0, 4)
    .find((word) => /^[\w./-]+\.[a-z]{1,6}$/i.test(word) && existsSync(word));
  return basename(script ?? command[0] ?? "").replace(/(?<=.)\.\w+$/, "");
}

function slug(name: string): string {
  const words = name.toLowerCase().match(/[\p{L}\d]+/gu) ?? ["run"];
  return [...words.join("-")].slice(0, 32).join("");
}
