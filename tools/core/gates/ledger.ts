import { statSync } from "node:fs";
import { ifPresent, SETTLED_MS } from "../../platform/files.ts";
import type { Project } from "../../platform/project.ts";
import { lastIndexed } from "../archive/index-view.ts";
import { byTime, type Damage, readEntry, readSession } from "../archive/read.ts";
import { listSessions, type Session, sessionNamed } from "../archive/session.ts";
import { lastNumber } from "../archive/tail.ts";
import type { Entry } from "../protocol/entry.ts";
import { type Checkpoint, emptyCheckpoint, loadCheckpoint, saveCheckpoint } from "./checkpoint.ts";
import { step } from "./fold.ts";
import type { Task, Tasks } from "./task.ts";

/** Writing the checkpoint of this many tasks takes as long as reading one entry again. */
const TASKS_PER_ENTRY = 100;

export interface Ledger {
  tasks: Tasks;
  damage: Damage[];
}

/** The fold of the whole archive, resumed from a checkpoint. `thorough` reads every entry again. */
export function loadLedger(project: Project, { thorough = false } = {}): Ledger {
  const sessions = listSessions(project);
  const checkpoint = thorough ? undefined : loadCheckpoint(project);
  return (
    (checkpoint && advance(project, checkpoint, sessions)) ?? (advance(project, emptyCheckpoint(), sessions) as Ledger)
  );
}

/** A task's entries, oldest first. */
export function taskEntries(project: Project, task: Task | undefined): Entry[] {
  return Object.entries(task?.entries ?? {})
    .flatMap(([name, numbers]) => numbers.map((seq) => readEntry(sessionNamed(project, name), seq)))
    .filter((entry) => typeof entry !== "string")
    .sort(byTime);
}

/** Folds in what is new. Gives undefined if the archive changed in any other way than by growing at its end. */
function advance(project: Project, checkpoint: Checkpoint, sessions: Session[]): Ledger | undefined {
  const { tasks, marks } = checkpoint;
  const names = new Set(sessions.map(({ name }) => name));
  if ([...marks.keys()].some((name) => !names.has(name))) return undefined;
  const fromScratch = marks.size === 0;
  const damage: Damage[] = [];
  const fresh: Entry[][] = [];
  let revisited = 0;
  for (const session of sessions) {
    const mark = marks.get(session.name) ?? { count: 0, stamp: 0 };
    const stamp = ifPresent(() => statSync(session.log, { throwIfNoEntry: false }))?.mtimeMs ?? -1;
    if (stamp === mark.stamp && (stamp !== -1 || mark.count === 0)) continue;
    if (mark.count > 0 && lastHash(session, mark.count) !== mark.hash) return undefined;
    const reading = readSession(session, mark.count, mark.count > 0 ? numbersAfter(session, mark.count) : undefined);
    fresh.push(reading.entries);
    damage.push(...reading.damage);
    const { seq: count = mark.count, hash = mark.hash } = reading.entries.at(-1) ?? {};
    marks.set(session.name, { count, hash, stamp: Date.now() - stamp > SETTLED_MS ? stamp : 0 });
    revisited++;
  }
  const entries = fresh.flat().sort(byTime);
  if (!entries.every((entry) => continues(tasks.get(entry.task ?? ""), entry))) return undefined;
  for (const entry of entries) step(tasks, entry);
  if (damage.length > 0) saveCheckpoint(project, undefined);
  else if (entries.length + revisited >= 8 + tasks.size / TASKS_PER_ENTRY) saveCheckpoint(project, checkpoint);
  else if (fromScratch) saveCheckpoint(project, undefined);
  return { tasks, damage };
}

function numbersAfter(session: Session, count: number): number[] {
  const last = lastNumber(session, Math.max(count, lastIndexed(session)));
  return Array.from({ length: last - count }, (_, i) => count + 1 + i);
}

function lastHash(session: Session, seq: number): string | undefined {
  const entry = readEntry(session, seq);
  return typeof entry === "string" ? undefined : entry.hash;
}

/** The checkpoint keeps too little of a closed task to reopen it, and cannot put an entry before a later one. */
function continues(task: Task | undefined, { time, type }: Entry): boolean {
  return !task || (time > task.updated && !(task.closed && (type === "review" || type === "panel")));
}
