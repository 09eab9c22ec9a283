import { statSync } from "node:fs";
import { ifPresent, SETTLED_MS } from "../../platform/files.ts";
import type { Project } from "../../platform/project.ts";
import { lastIndexed } from "../archive/index-view.ts";
import { byTime, type Damage, readEntries, readEntry, readSession } from "../archive/read.ts";
import { listSessions, type Session } from "../archive/session.ts";
import { lastNumber } from "../archive/tail.ts";
import { type Entry, FROM_RECORD } from "../protocol/entry.ts";
import type { TaskLine } from "../records/reconcile.ts";
import { withEvidence } from "../records/record.ts";
import { resolveTask } from "../records/resolve.ts";
import { restsOnRecord, withRecords } from "../records/stand-in.ts";
import { readRecord } from "../records/store.ts";
import {
  type Checkpoint,
  emptyCheckpoint,
  loadCheckpoint,
  type Mark,
  saveCheckpoint,
} from "./checkpoint.ts";
import { step } from "./fold.ts";
import type { Task, Tasks } from "./task.ts";

/** Writing the checkpoint costs as much as reading this many entries again, and one more for each hundred tasks. */
const CHECKPOINT_COST = { entries: 8, tasksPerEntry: 100 };
const UNREAD: Mark = { count: 0, stamp: 0 };
const NO_FOLDER = -1;

export interface Ledger {
  tasks: Tasks;
  damage: Damage[];
}

/** What the sessions have gained since a checkpoint. */
interface Growth {
  entries: Entry[];
  damage: Damage[];
  /** How many sessions had to be opened to learn that. */
  opened: number;
}

/** The fold of the archive and the records. It resumes from caches, unless it is `thorough` and reads everything. */
export function loadLedger(project: Project, { thorough = false } = {}): Ledger {
  const sessions = listSessions(project);
  const checkpoint = thorough ? undefined : loadCheckpoint(project);

  const resumed = checkpoint && advance(project, checkpoint, sessions);
  const { tasks, damage } = resumed ?? (advance(project, emptyCheckpoint(), sessions) as Ledger);

  return { tasks: withRecords(project, tasks, thorough), damage };
}

/** A task's entries, oldest first. Those that only its record holds have the session `FROM_RECORD`. */
export function taskEntries(project: Project, task: Task | undefined): Entry[] {
  return task ? taskLine(project, task).entries : [];
}

export function taskLine(project: Project, task: Task): TaskLine {
  const archived = readEntries(project, task.entries);
  if (!restsOnRecord(task)) return { entries: archived, superseded: [] };

  const reading = readRecord(project, task.id);
  const { entries, superseded } = resolveTask(task.id, archived, reading).line;
  return { entries: withEvidence(entries, reading?.record?.evidence), superseded };
}

/** Folds in what is new. Gives undefined if the archive changed in any other way than by growing at its end. */
function advance(
  project: Project,
  checkpoint: Checkpoint,
  sessions: Session[],
): Ledger | undefined {
  const { tasks, marks } = checkpoint;
  const fromScratch = marks.size === 0;

  const growth = readGrowth(marks, sessions);
  if (!growth?.entries.every((entry) => continues(tasks.get(entry.task ?? ""), entry)))
    return undefined;

  for (const entry of growth.entries) {
    const task = step(tasks, entry);
    if (task && entry.type === "record") task.entries[FROM_RECORD] = [];
  }

  const { entries, damage, opened } = growth;
  const worthSaving =
    entries.length + opened >= CHECKPOINT_COST.entries + tasks.size / CHECKPOINT_COST.tasksPerEntry;
  if (damage.length === 0 && worthSaving) saveCheckpoint(project, checkpoint);
  else if (damage.length > 0 || fromScratch) saveCheckpoint(project, undefined);

  return { tasks, damage };
}

/** Reads each session from its mark on, and moves the mark. Undefined if a session is gone or was rewritten. */
function readGrowth(marks: Checkpoint["marks"], sessions: Session[]): Growth | undefined {
  const present = new Set(sessions.map(({ name }) => name));
  if ([...marks.keys()].some((name) => !present.has(name))) return undefined;

  const readings = [];
  for (const session of sessions) {
    const mark = marks.get(session.name) ?? UNREAD;
    const stamp =
      ifPresent(() => statSync(session.log, { throwIfNoEntry: false }))?.mtimeMs ?? NO_FOLDER;
    const isUntouched = stamp === mark.stamp && (stamp !== NO_FOLDER || mark.count === 0);
    if (isUntouched) continue;

    const wasRewritten = mark.count > 0 && hashAt(session, mark.count) !== mark.hash;
    if (wasRewritten) return undefined;

    const numbers = mark.count > 0 ? numbersAfter(session, mark.count) : undefined;
    const reading = readSession(session, mark.count, numbers);
    readings.push(reading);
    marks.set(session.name, movedMark(mark, reading.entries.at(-1), stamp));
  }

  return {
    entries: readings.flatMap(({ entries }) => entries).sort(byTime),
    damage: readings.flatMap(({ damage }) => damage),
    opened: readings.length,
  };
}

/** A folder that changed a moment ago may change again and keep its time, so that time is not trusted. */
function movedMark({ count, hash }: Mark, last: Entry | undefined, stamp: number): Mark {
  const isSettled = Date.now() - stamp > SETTLED_MS;
  return { count: last?.seq ?? count, hash: last?.hash ?? hash, stamp: isSettled ? stamp : 0 };
}

function numbersAfter(session: Session, count: number): number[] {
  const last = lastNumber(session, Math.max(count, lastIndexed(session)));
  return Array.from({ length: last - count }, (_, i) => count + 1 + i);
}

function hashAt(session: Session, seq: number): string | undefined {
  const entry = readEntry(session, seq);
  return typeof entry === "string" ? undefined : entry.hash;
}

/** The checkpoint keeps too little of a closed task to reopen it, and cannot put an entry before a later one. */
function continues(task: Task | undefined, { time, type }: Entry): boolean {
  if (!task) return true;

  const mayReopen = task.closed !== undefined && (type === "review" || type === "panel");
  return time > task.updated && !mayReopen;
}
