import { statSync } from "node:fs";
import { byTime, type Damage, presentNumbers, readEntry, readSession } from "../archive/read.ts";
import { listSessions, type Session, sessionNamed } from "../archive/session.ts";
import { ifPresent } from "../platform/files.ts";
import type { Project } from "../platform/project.ts";
import type { Entry } from "../protocol/entry.ts";
import { type Checkpoint, emptyCheckpoint, loadCheckpoint, saveCheckpoint } from "./checkpoint.ts";
import { step } from "./fold.ts";
import type { Task, Tasks } from "./task.ts";

/** A folder that changed this recently may change again within the same tick of the file system's clock. */
const SETTLED_MS = 2000;
/** Reading a few entries again is quicker than writing the checkpoint. */
const SAVE_AFTER = 32;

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
    const numbers = presentNumbers(session);
    const reading = readSession(session, mark.count, numbers);
    if (mark.count > 0 && (numbers[mark.count - 1] !== mark.count || lastHash(session, mark.count) !== mark.hash))
      return undefined;
    fresh.push(reading.entries);
    damage.push(...reading.damage);
    const hash = reading.entries.at(-1)?.hash ?? mark.hash;
    marks.set(session.name, { count: numbers.length, hash, stamp: Date.now() - stamp > SETTLED_MS ? stamp : 0 });
    revisited++;
  }
  const entries = fresh.flat().sort(byTime);
  if (!entries.every((entry) => continues(tasks.get(entry.task ?? ""), entry))) return undefined;
  for (const entry of entries) step(tasks, entry);
  if (damage.length > 0) saveCheckpoint(project, undefined);
  else if (entries.length + revisited >= SAVE_AFTER) saveCheckpoint(project, checkpoint);
  else if (fromScratch) saveCheckpoint(project, undefined);
  return { tasks, damage };
}

function lastHash(session: Session, seq: number): string | undefined {
  const entry = readEntry(session, seq);
  return typeof entry === "string" ? undefined : entry.hash;
}

/** The checkpoint keeps too little of a closed task to reopen it, and cannot put an entry before a later one. */
function continues(task: Task | undefined, { time, type }: Entry): boolean {
  return !task || (time > task.updated && !(task.closed && (type === "review" || type === "panel")));
}
