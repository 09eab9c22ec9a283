import { loadLedger } from "../../../core/gates/ledger.ts";
import { JOB } from "../../../core/gates/motion.ts";
import type { Task, Worker } from "../../../core/gates/task.ts";
import { isJudge } from "../../../core/protocol/names.ts";
import { UsageError } from "../../../platform/errors.ts";
import type { Project } from "../../../platform/project.ts";
import { listSome } from "../../../platform/text.ts";
import { wasTypedByReviewer } from "../reviewer-commands.ts";

/** Whose evidence a run is. */
export interface RunOwner {
  task?: string;
  reviewer?: boolean;
  /** What the caller may not expect. */
  note?: string;
}

/** Refuses an ID that looks like a slip for a known one, since its reviewer would never see the run. */
export function runOwner(
  project: Project,
  request: { task?: string; newTask?: boolean },
  inScratch: boolean,
): RunOwner {
  if (!request.task && !inScratch) return {};

  const { tasks } = loadLedger(project);
  const open = [...tasks.values()].filter(({ closed }) => !closed);
  const reviewed = open.filter(isUnderReview);
  const id = request.task ?? (reviewed.length === 1 ? reviewed[0]?.id : undefined);
  const task = id ? tasks.get(id) : undefined;

  const owner = { task: id, reviewer: isReviewers(project, task, inScratch) || undefined };
  if (task?.closed)
    return { ...owner, note: `${id} is ${task.closed.state}, so no reviewer will see this run.` };
  if (!id || task) return owner;

  const meant = [...tasks.values()].find((known) => isSlipFor(id, known));
  if (meant && !request.newTask)
    throw new UsageError(
      `There is no task ${id}. Did you mean ${meant.id}? To start a new task, add --new-task.`,
    );

  const others =
    open.length > 0
      ? ` The open tasks are ${listSome(open.map((known) => known.id).reverse())}.`
      : "";
  return { ...owner, note: `${id} is a new task.${others}` };
}

/** An executor may use a copy too, and a reviewer may forget to. */
function isReviewers(project: Project, task: Task | undefined, inScratch: boolean): boolean {
  if (!task) return inScratch;
  if (inScratch) return isUnderReview(task) || !isBeingWorkedOn(task);

  const typed = ({ agent, since }: Worker): boolean =>
    isJudge(agent) && wasTypedByReviewer(project, process.argv.slice(2), since);
  return !isBeingWorkedOn(task) && task.atWork.some(typed);
}

function isUnderReview(task: Task): boolean {
  return task.atWork.some(({ agent }) => isJudge(agent));
}

function isBeingWorkedOn(task: Task): boolean {
  return task.atWork.some(({ agent }) => agent !== JOB && !isJudge(agent));
}

/** The same ID but for separators and zeros, or an open task's but for one letter. Another number is another task. */
function isSlipFor(given: string, { id, closed }: Task): boolean {
  const [typed, known] = [given, id].map((text) =>
    text.replace(/(?<!\d)0+(?=\d)/g, "").replace(/[_.-]/g, ""),
  ) as [string, string];
  if (typed === known) return true;

  const numbers = (text: string): string => `${text.match(/\d+/g)}`;
  const sameNumbers = numbers(typed) === numbers(known) && /\d/.test(known);
  return !closed && sameNumbers && known.length >= 5 && isOneEditApart(typed, known);
}

/** One letter is added, missing, wrong, or swapped with the next. */
function isOneEditApart(a: string, b: string): boolean {
  let at = 0;
  while (at < a.length && a[at] === b[at]) at++;

  const restIsEqual = (skipA: number, skipB: number): boolean =>
    a.slice(at + skipA) === b.slice(at + skipB);
  const swapped = a[at] === b[at + 1] && a[at + 1] === b[at] && restIsEqual(2, 2);
  return swapped || restIsEqual(1, 1) || restIsEqual(1, 0) || restIsEqual(0, 1);
}
