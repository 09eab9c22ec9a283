import { step } from "../../core/gates/fold.ts";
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
import type { Entry } from "../../core/protocol/entry.ts";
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
}

export interface History {
  task: Task;
  moments: Moment[];
}

/** Runs the gates' own fold, oldest entry first, and watches each step. No rule of the gates is repeated here. */
export function replay(entries: Entry[]): History[] {
  const tasks: Tasks = new Map();
  const histories = new Map<string, History>();
  for (const entry of entries) {
    const id = taskOf(entry);
    if (!id) continue;
    const moment = entry.task ? watch(tasks, entry, tasks.get(id)) : { entry };
    const task = tasks.get(id);
    if (task && !histories.has(id)) histories.set(id, { task, moments: [] });
    histories.get(id)?.moments.push(moment);
  }
  return [...histories.values()];
}

/** The end of a run that was noticed late is no evidence to the gates, but it is part of its task's story. */
export function taskOf({ task, type, data }: Entry): string | undefined {
  return task ?? (type === "run-end" && typeof data?.task === "string" ? data.task : undefined);
}

/** The same model at another effort is another choice. */
export function modelOf({ model, effort }: Entry): string {
  return model ? (effort ? `${model} (${effort})` : model) : UNKNOWN_MODEL;
}

function watch(tasks: Tasks, entry: Entry, known: Task | undefined): Moment {
  const before = known ? recordedState(known) : "open";
  const round = known?.round;
  const standing = known?.standing;
  const wasClosed = known?.closed;
  const open = known && isJudgement(entry) ? openBlockers(known) : [];
  const task = step(tasks, entry) as Task;
  const state = recordedState(task);
  const moment: Moment = { entry, round: task.round, opens: task.round !== round };
  if (state !== before) moment.became = state;
  if (moment.became === "escalated") moment.triggers = task.escalation.slice();
  if (!isJudgement(entry)) return moment;
  moment.raised = openBlockers(task).filter((blocker) => !open.includes(blocker));
  moment.settled = open.filter(({ settled }) => settled);
  moment.note = wasClosed && task.closed ? "The task was already closed, so this has no effect." : task.note;
  if (entry.agent === "senior-reviewer" && !moment.note) moment.ruledOn = standing;
  return moment;
}
