import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { existsSync, rmSync } from "node:fs";
import { hostname } from "node:os";
import { basename, join } from "node:path";
import { currentSession } from "../../../core/archive/session.ts";
import { takeSnapshot } from "../../../core/snapshots/snapshot.ts";
import { explain, UsageError } from "../../../platform/errors.ts";
import { readText } from "../../../platform/files.ts";
import type { Project } from "../../../platform/project.ts";
import { submit } from "../slurm/submit.ts";
import { archiveRun } from "./archive.ts";
import { createFolder, FILES, type Run, runsFolder, writeRun } from "./folder.ts";
import { savePatch } from "./provenance.ts";
import { type Supervised, supervise } from "./supervise.ts";

export interface RunRequest {
  command: string[];
  name?: string;
  task?: string;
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

type Warn = (text: string) => void;
type SupervisorMessage = { run: Run; warnings: string[] } | { error: string; usage: boolean };

/** Records what code a job runs with, and starts it. A job that cannot start leaves nothing behind. */
export async function startRun(
  project: Project,
  request: RunRequest,
  warn: Warn,
): Promise<Pick<Supervised, "run"> & Partial<Supervised>> {
  const { command, task, foreground, sbatch } = request;
  const name = request.name ?? nameFor(command);
  const id = `${slug(name)}-${randomBytes(3).toString("hex")}`;
  const dir = join(runsFolder(project), id);
  if (existsSync(dir)) return startRun(project, request, warn);
  const place = { cwd: process.cwd(), host: hostname(), session: currentSession(project).name };
  createFolder(dir);
  try {
    const code = await recordCode(project, dir, warn);
    const own = request.comparison && { kind: "comparison" as const, launch: await request.comparison.prepare(dir) };
    const planned = { id, name, task, command, ...place, started: new Date().toISOString(), ...code, ...own, dir };
    if (foreground) return await supervise(project, planned, warn);
    if (!sbatch) return { run: await detach(project, planned, warn) };
    const run = { ...planned, slurm: await submit({ ...planned, command: own?.launch ?? command }, sbatch, warn) };
    writeRun(run);
    await archiveRun(project, run).catch((error) => warn(`The run is not archived yet: ${explain(error)}`));
    return { run };
  } catch (error) {
    if (!existsSync(join(dir, FILES.run))) rmSync(dir, { recursive: true, force: true });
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

function detach(project: Project, planned: Run, warn: Warn): Promise<Run> {
  if (/^\S*(?:bwrap|codex-linux-sandbox)\0/.test(firstProcess())) {
    warn("This sandbox may kill background jobs when the call returns. If the run is lost, use --foreground.");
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

/** A failure here warns and does not stop the work. The reviewer is then told that the code is not known. */
async function recordCode(project: Project, dir: string, warn: Warn): Promise<Pick<Run, "snapshot" | "unsaved">> {
  const warned = (what: string) => (error: unknown) => void warn(`${what} not recorded: ${explain(error)}`);
  const snapshot = project.gitDir ? await takeSnapshot(project).catch(warned("The commit is")) : undefined;
  if (!snapshot) return {};
  const unsaved = await savePatch(project, snapshot, dir).catch(warned("The uncommitted changes are"));
  return { snapshot, unsaved: unsaved ?? Object.keys(snapshot.files) };
}

/** `python train.py` is better known as train than as python. */
function nameFor(command: string[]): string {
  const script = command.slice(0, 4).find((word) => /^[\w./-]+\.[a-z]{1,6}$/i.test(word) && existsSync(word));
  return basename(script ?? command[0] ?? "").replace(/(?<=.)\.\w+$/, "");
}

function slug(name: string): string {
  const words = name.toLowerCase().match(/[\p{L}\d]+/gu) ?? ["run"];
  return [...words.join("-")].slice(0, 32).join("");
}
