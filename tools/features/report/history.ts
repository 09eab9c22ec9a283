import { isResult, step } from "../../core/gates/fold.ts";
import {
  type Blocker,
  openBlockers,
  recordedState,
  type Standing,
  type Task,
  type Tasks,
  type Trigger,
} from "../../core/gates/task.ts";
import { isJudgement } from "../../core/gates/verdicts.ts";
import { dataOf, type Entry } from "../../core/protocol/entry.ts";
import type { TaskState } from "../../core/protocol/names.ts";

export const UNKNOWN_MODEL = "unknown";

/** One entry, and what the gates' fold made of it. */
export interface Moment {
  entry: Entry;
  /** The task's new state, if this entry changed it. */
  became?: TaskState;
  /** The round under way, such as R1, and whether this entry began it. */
  round?: string;
  opens?: boolean;
  /** The blockers that it raised and settled, under the numbers that the gates gave them. */
  raised?: Blocker[];
  settled?: Blocker[];
  /** Why it escalated the task. */
  triggers?: Trigger[];
  /** On a senior verdict that took effect: what the reviewer's standing verdict was. */
  ruledOn?: Standing;
  /** Why a review had less effect than its words. */
  note?: string;
  /** A result or a run that came after the approval that was accepted, so that no review covers it. */
  unreviewed?: boolean;
}

export interface TaskHistory {
  task: Task;
  moments: Moment[];
}

/** Runs the gates' own fold, oldest entry first, and watches each step. No rule of the gates is repeated here. */
export function replay(entries: Entry[]): TaskHistory[] {
  const tasks: Tasks = new Map();
  const histories = new Map<string, TaskHistory>();
  for (const entry of entries) {
    const id = taskOf(entry);
    if (!id) continue;

    const moment = entry.task ? watch(tasks, entry, tasks.get(id)) : { entry };
    const task = tasks.get(id);
    if (task && !histories.has(id)) histories.set(id, { task, moments: [] });
    histories.get(id)?.moments.push(moment);
  }

  for (const history of histories.values()) markUnreviewed(history);
  return [...histories.values()];
}

/** The end of a run that was noticed late is no evidence to the gates, but it is part of its task's story. */
export function taskOf(entry: Entry): string | undefined {
  return entry.task ?? dataOf(entry, "run-end")?.task;
}

/** The same model at another effort is another choice. */
export function modelOf({ model, effort }: Entry): string {
  return model ? (effort ? `${model} (${effort})` : model) : UNKNOWN_MODEL;
}

function watch(tasks: Tasks, entry: Entry, known: Task | undefined): Moment {
  // The fold changes the task in place, so what it was is noted first.
  const before = known ? recordedState(known) : "open";
  const { round, standing, closed } = known ?? {};
  const open = known ? openBlockers(known) : [];

  const task = step(tasks, entry) as Task;
  const state = recordedState(task);
  const settled = open.filter((blocker) => blocker.settled);
  const moment: Moment = { entry, round: task.round, opens: task.round !== round, settled };

  if (state !== before) moment.became = state;
  if (moment.became === "escalated") moment.triggers = [...task.escalation];
  if (!isJudgement(entry)) return moment;

  moment.raised = openBlockers(task).filter((blocker) => !open.includes(blocker));
  moment.note =
    closed && task.closed ? "The task was already closed, so this has no effect." : task.note;
  if (entry.agent === "senior-reviewer" && !moment.note) moment.ruledOn = standing;
  return moment;
}

function markUnreviewed({ task, moments }: TaskHistory): void {
  if (!task.closed || !task.approval) return;

  const approval = moments.findLastIndex(({ entry }) => entry.scope === task.approval);
  for (const moment of moments.slice(approval + 1))
    moment.unreviewed = isResult(moment.entry) || moment.entry.type === "run";
}
