import { sha256 } from "../../platform/files.ts";
import { fold, isResult } from "../gates/fold.ts";
import { newTask, openBlockers, type RecordLink, recordedState, type Task } from "../gates/task.ts";
import { isJudgement } from "../gates/verdicts.ts";
import type { Entry } from "../protocol/entry.ts";
import { stepEntries, stepId, type TaskRecord } from "./record.ts";

/** One line of a task's entries, oldest first, and the IDs of the steps that it has set aside. */
export interface TaskLine {
  entries: Entry[];
  superseded: string[];
}

/**
 * How another history stands to ours. `known`: it has nothing new. `continues`: it has all that matters of ours, and
 * more. `diverged`: each has a verdict, a result or a closing that the other lacks. `unrelated`: they share no step.
 */
export type Relation = Exclude<RecordLink["relation"], "unreadable">;

export interface Reconciliation {
  relation: Relation;
  /** The history that counts from now on. */
  line: TaskLine;
}

export function lineOf(record: TaskRecord): TaskLine {
  return { entries: stepEntries(record), superseded: record.superseded ?? [] };
}

/** Decides between two histories of one ID. Unrelated ones are never joined: ours stands, and the caller reports it. */
export function reconcile(id: string, ours: TaskLine, theirs: TaskLine): Reconciliation {
  if (ours.entries.length === 0) return { relation: "continues", line: theirs };

  const knownToUs = idsOf(ours);
  const knownToThem = idsOf(theirs);
  const onlyOurs = ours.entries.filter((entry) => !knownToThem.has(stepId(entry)));
  const onlyTheirs = theirs.entries.filter((entry) => !knownToUs.has(stepId(entry)));

  if (![...knownToThem].some((known) => knownToUs.has(known)))
    return reconcileStrangers(ours, theirs);
  if (!onlyTheirs.some(isDecisive)) return { relation: "known", line: ours };

  const adopted = adopt(ours, theirs);
  if (!onlyOurs.some(isDecisive)) return { relation: "continues", line: adopted };

  const ourTask = foldLine(id, ours);
  const theirTask = foldLine(id, theirs);
  const line =
    weight(ourTask) > weight(theirTask)
      ? {
          entries: ours.entries,
          superseded: union(ours.superseded, theirs.superseded, onlyTheirs.map(stepId)),
        }
      : withBlockersOf(ourTask, theirTask, adopted);
  return { relation: "diverged", line };
}

export function foldLine(id: string, { entries }: TaskLine): Task {
  return fold(entries).get(id) ?? newTask(id, "");
}

export function isClosing({ type }: Entry): boolean {
  return type === "accept" || type === "waive" || type === "drop" || type === "overturn";
}

/** Prompts and runs do not make a history of their own. */
function isDecisive(entry: Entry): boolean {
  return isJudgement(entry) || isResult(entry) || isClosing(entry);
}

/** A clone that knew a task only from its receipt has an overturn and no history. That belongs to the task all the same. */
function reconcileStrangers(ours: TaskLine, theirs: TaskLine): Reconciliation {
  const onlyOverturns = ({ entries }: TaskLine): boolean =>
    entries.every(({ type }) => type === "overturn");
  if (!onlyOverturns(ours) && !onlyOverturns(theirs)) return { relation: "unrelated", line: ours };

  const entries = [...ours.entries, ...theirs.entries].sort(byStepTime);
  return {
    relation: "continues",
    line: { entries, superseded: union(ours.superseded, theirs.superseded) },
  };
}

/** Their history, told with our own fuller entries as far as the two ran together, and with ours that came after it. */
function adopt(ours: TaskLine, theirs: TaskLine): TaskLine {
  const theirIds = new Set(theirs.entries.map(stepId));
  const parted = ours.entries.findLast((entry) => theirIds.has(stepId(entry)))?.time ?? "";
  // A prompt must go if its reply does, or its agent would seem to be at work for ever.
  const end =
    [...ours.entries.filter(isDecisive), ...theirs.entries].sort(byStepTime).at(-1)?.time ?? "";

  const fits = (entry: Entry): boolean =>
    !isDecisive(entry) && (entry.time < parted || entry.time > end);
  const kept = ours.entries.filter((entry) => theirIds.has(stepId(entry)) || fits(entry));
  const keptIds = new Set(kept.map(stepId));
  const added = theirs.entries.filter((entry) => !keptIds.has(stepId(entry)));

  const superseded = union(ours.superseded, theirs.superseded, ours.entries.map(stepId));
  return {
    entries: [...kept, ...added].sort(byStepTime),
    superseded: superseded.filter((id) => !keptIds.has(id) && !theirIds.has(id)),
  };
}

export function byStepTime(a: Entry, b: Entry): number {
  return Number(a.time > b.time) - Number(a.time < b.time);
}

/** An overturn is final. After that, a history that blocks wins. */
function weight(task: Task): number {
  const state = recordedState(task);
  if (state === "overturned") return 2;
  return !task.closed && (openBlockers(task).length > 0 || task.standing === "block") ? 1 : 0;
}

/** When both histories block, one more review raises the loser's blockers in the winner, so that none is lost. */
function withBlockersOf(loser: Task, winner: Task, line: TaskLine): TaskLine {
  const stands = new Set(openBlockers(winner).map(({ text }) => text));
  const lost = openBlockers(loser).filter(({ text }) => !stands.has(text));
  const last = line.entries.at(-1);
  if (lost.length === 0 || loser.closed || winner.closed || !last) return line;

  const step = {
    id: sha256(`${stepId(last)} ${loser.updated}`).slice(0, 10),
    time: new Date(Date.parse(last.time) + 1).toISOString(),
    began: winner.started,
    agent: "reviewer",
    type: "review",
    origin: "hook",
    verdict: "REQUEST CHANGES",
    summary: "These blockers were raised in a history that diverged from this one.",
    objections: lost.map(({ text }) => ({ status: "new" as const, text })),
  } as const;
  return { ...line, entries: [...line.entries, ...stepEntries({ id: winner.id, steps: [step] })] };
}

function idsOf({ entries, superseded }: TaskLine): Set<string> {
  return new Set([...entries.map(stepId), ...superseded]);
}

function union(...lists: string[][]): string[] {
  return [...new Set(lists.flat())];
}
