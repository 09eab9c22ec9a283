import { rmSync } from "node:fs";
import { join } from "node:path";
import { sessionNamed } from "../../../core/archive/session.ts";
import { logEntry, openContext } from "../../../core/gates/context.ts";
import type { ComparisonResult } from "../../../core/protocol/comparison.ts";
import type { Fields } from "../../../core/protocol/entry.ts";
import type { RunEndData, RunExecutable, RunMachine } from "../../../core/protocol/run.ts";
import { DEFAULT_SETTINGS, loadSettings } from "../../../core/protocol/settings.ts";
import { variableMasker } from "../../../core/records/redact.ts";
import { readText } from "../../../platform/files.ts";
import { readJson } from "../../../platform/json.ts";
import type { Project } from "../../../platform/project.ts";
import { fenced, oneLine, shellQuote } from "../../../platform/text.ts";
import type { Ending } from "../ending.ts";
import { clip, lastLines } from "../logs/lines.ts";
import { hardwareText, variableSettings } from "../provenance/machine.ts";
import { keptScript } from "../provenance/scripts.ts";
import { nodeMachine } from "../slurm/script.ts";
import {
  archivedMarker,
  FILES,
  isArchived,
  markArchived,
  RUNS,
  type Run,
  type RunEntryType,
} from "./folder.ts";

/** The end of the output: this many lines in the entry's message, and fewer and shorter ones in its data. */
const MESSAGE_LINES = 200;
const DATA_LINES = 20;
const DATA_WIDTH = 1000;
/** Of an array's logs, which come with the failed tasks first. */
const MAX_LOGS = 3;

export function commandLine({ command }: Pick<Run, "command">): string {
  return command.map(shellQuote).join(" ");
}

/** Archives a run's start and, if it is known, its end. Anyone may call this, any number of times: each is written once. */
export async function archiveRun(project: Project, run: Run, ending?: Ending): Promise<void> {
  if (!isArchived(run.dir, "run")) await archiveStart(project, run);
  if (ending && !isArchived(run.dir, "run-end")) await archiveEnd(project, run, ending);
}

/** A run's end, with what its job left in the folder. */
export function endData({ id, task, reviewer, kind, slurm, dir }: Run, ending: Ending): RunEndData {
  const result =
    kind === "comparison" ? readJson<ComparisonResult>(join(dir, FILES.result)) : undefined;
  return { id, task, reviewer, ...ending, machine: slurm && nodeMachine(dir), result };
}

function archiveStart(project: Project, run: Run): Promise<void> {
  const { dir, snapshot, session, ...data } = run;
  const uncommitted = Object.keys(snapshot?.files ?? {});
  const scripts = (run.scripts ?? []).flatMap((script) => {
    const text = script.text ?? readText(keptScript(dir, script));
    return [
      "",
      `Script: ${script.path} (SHA-256 ${script.sha256})`,
      ...(text ? [fenced(text.trimEnd())] : []),
    ];
  });

  return writeEntry(
    project,
    run,
    "run",
    { summary: `${run.id}: ${commandLine(run)}`, snapshot, data },
    [
      `Command: ${commandLine(run)}`,
      `In: ${run.cwd} on ${run.host}${run.slurm ? `, as Slurm job ${run.slurm.id}` : ""}`,
      `Commit: ${snapshot?.head ?? "none"}`,
      `Uncommitted: ${uncommitted.map(shellQuote).join(" ") || "nothing"}`,
      ...(run.executables ?? []).map(programLine),
      ...machineLines(run.machine),
      `Folder: ${RUNS}/${run.id}`,
      ...scripts,
    ],
  );
}

function archiveEnd(project: Project, run: Run, ending: Ending): Promise<void> {
  const logs = ending.logs?.length ? ending.logs.slice(0, MAX_LOGS) : [join(run.dir, FILES.log)];
  const outputs = logs.map(endOfLog).filter((lines) => lines.length > 0);
  const tail = (outputs[0] ?? []).slice(-DATA_LINES).map((line) => clip(line, DATA_WIDTH));

  const summary = `${run.id} ended with ${ending.text}`;
  const data = { ...endData(run, ending), tail };
  return writeEntry(project, run, "run-end", { summary, data }, [
    summary,
    `Ended: ${ending.time ?? "unknown"}`,
    ...(ending.overlapped ? [`Overlapped: ${ending.overlapped.join(", ")}`] : []),
    ...(ending.executables ?? []).map(programLine),
    ...machineLines(data.machine),
    `Folder: ${RUNS}/${run.id}`,
    ...outputs.flatMap((lines) => ["", "End of the output:", fenced(lines.join("\n"))]),
  ]);
}

/** Only the supervisor knows the secrets of the job's environment. A log that cannot be read costs no run its end. */
function endOfLog(path: string): string[] {
  try {
    return lastLines(path, MESSAGE_LINES).map(variableMasker());
  } catch {
    return [];
  }
}

function programLine({ path, sha256, modified, doubt }: RunExecutable): string {
  return `Program: ${path} (SHA-256 ${sha256}, written ${modified}${doubt ? `; ${doubt}` : ""})`;
}

function machineLines(machine: RunMachine | undefined): string[] {
  if (!machine) return [];
  return [
    [
      `Machine: ${hardwareText(machine)}`,
      `load ${machine.load}`,
      ...variableSettings(machine),
    ].join("; "),
  ];
}

async function writeEntry(
  project: Project,
  run: Run,
  type: RunEntryType,
  fields: Pick<Fields, "snapshot" | "data"> & { summary: string },
  lines: string[],
): Promise<void> {
  // A mistake in the settings must not cost a run its record.
  const settings = await loadSettings(project).catch(() => DEFAULT_SETTINGS);
  const context = openContext(project, settings, sessionNamed(project, run.session));
  if (!markArchived(run.dir, type)) return;

  try {
    const entry = { agent: "run", type, origin: "hook", task: run.task } as const;
    logEntry(
      context,
      { ...entry, ...fields, summary: oneLine(fields.summary, 200) },
      `${lines.join("\n")}\n`,
    );
  } catch (error) {
    rmSync(archivedMarker(run.dir, type), { force: true });
    throw error;
  }
}
