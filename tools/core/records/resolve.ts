import { newTask, type RecordLink, recordedState, type Task } from "../gates/task.ts";
import { dataOf, type Entry, type Fields, FROM_RECORD } from "../protocol/entry.ts";
import { KIT } from "../protocol/layout.ts";
import type { RecordReading } from "./parse.ts";
import {
  byStepTime,
  foldLine,
  lineOf,
  type Reconciliation,
  reconcile,
  type TaskLine,
} from "./reconcile.ts";
import { entryStep, type RecordStep, recordPath, stepEntries, stepId } from "./record.ts";

declare module "../protocol/entry.ts" {
  interface EntryData {
    record: { steps: RecordStep[]; superseded: string[] };
  }
}

declare module "../gates/task.ts" {
  interface RecordLink {
    /** The task's claim is worded as in the record, and so is free of secrets. */
    masked?: boolean;
  }
}

/** A task as its archived entries and its record tell it together. */
export interface Resolution {
  line: TaskLine;
  task: Task;
}

/** `archived` is all that the archive has under this ID, oldest first. */
export function resolveTask(
  id: string,
  archived: Entry[],
  reading: RecordReading | undefined,
): Resolution {
  const ours = archivedLine(id, archived);
  if (!reading) return { line: ours, task: foldLine(id, ours) };

  if (!reading.record) {
    const record = { relation: "unreadable", problem: reading.problem } as const;
    const task =
      ours.entries.length > 0 ? foldLine(id, ours) : newTask(id, new Date(0).toISOString());
    return { line: ours, task: { ...task, record } };
  }

  const theirs = lineOf(reading.record);
  const { relation, line } = settle(id, ours, theirs);
  const task = foldLine(id, line);
  const recorded = line === theirs ? task : foldLine(id, theirs);

  const setAside = theirs.entries.some((entry) => line.superseded.includes(stepId(entry)));
  const link: RecordLink = { relation };
  if (relation === "unrelated") link.problem = sharedId(task, recorded);
  else if (relation === "diverged" || setAside) link.problem = divergence(task, recorded);

  const isRecorded =
    task.closed?.state === "accepted" && task.closed.time === recorded.closed?.time;
  if (!isRecorded) return { line, task: { ...task, record: link } };

  const { established, opening } = recorded;
  return { line, task: { ...task, established, opening, record: { ...link, masked: true } } };
}

/** A file that is another task's record, or that may hide a teammate's blocker, is never written over. */
export function mayWrite({ record }: Task): boolean {
  return record?.relation !== "unrelated" && record?.relation !== "unreadable";
}

/** The entry that copies a record's steps into the archive, so that they stay when the record leaves with its branch. */
export function importEntry(id: string, { entries, superseded }: TaskLine): Fields {
  const steps = entries.filter(({ session }) => session === FROM_RECORD).map(entryStep);
  const summary = `Continues ${recordPath(id)}.`;
  return {
    agent: "kit",
    type: "record",
    origin: "hook",
    task: id,
    summary,
    data: { steps, superseded },
  };
}

/** The archive's own entries and the steps that it has imported, less those that were set aside. */
function archivedLine(id: string, archived: Entry[]): TaskLine {
  const imports = archived.flatMap((entry) => dataOf(entry, "record") ?? []);
  if (imports.length === 0) return { entries: archived, superseded: [] };

  const imported = stepEntries({ id, steps: imports.flatMap(({ steps }) => steps) });
  const own = archived.filter(({ type }) => type !== "record");
  const byId = new Map([...imported, ...own].map((entry) => [stepId(entry), entry]));

  const superseded = imports.at(-1)?.superseded ?? [];
  for (const step of superseded) byId.delete(step);
  return { entries: [...byId.values()].sort(byStepTime), superseded };
}

/** A task of our own that was given up leaves its ID to the other task of that name. */
function settle(id: string, ours: TaskLine, theirs: TaskLine): Reconciliation {
  const result = reconcile(id, ours, theirs);
  const givenUp =
    result.relation === "unrelated" && /dropped|overturned/.test(recordedState(foldLine(id, ours)));
  if (!givenUp) return result;

  const superseded = [...theirs.superseded, ...ours.superseded, ...ours.entries.map(stepId)];
  return { relation: "continues", line: { entries: theirs.entries, superseded } };
}

function sharedId(task: Task, recorded: Task): string {
  const command = `${KIT} ${task.closed ? "overturn" : "drop"} ${task.id} --reason "Shared ID"`;
  const other = `${recordPath(task.id)} is the record of another task with this ID, which is ${recordedState(recorded)}.`;
  return `${other} Have this clone's work reviewed under a new ID, and run: ${command}. That leaves the other task alone.`;
}

function divergence(task: Task, recorded: Task): string {
  const states = `The record says ${recordedState(recorded)}, and the task counts as ${recordedState(task)}`;
  return `This clone's history of ${task.id} and ${recordPath(task.id)} have diverged. ${states}. Run "${KIT} verify --records" to record that.`;
}
