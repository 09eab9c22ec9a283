import { listSome } from "../../platform/text.ts";
import { dataOf, type Entry, FROM_RECORD } from "../protocol/entry.ts";
import { BUNDLES, KIT } from "../protocol/layout.ts";
import { isFailedRun, isReviewerRun } from "../protocol/run.ts";
import type { Task, Tasks, Worker } from "./task.ts";

/** The name under which a job is among a task's workers. */
export const JOB = "run";

/** Keeps track of who is at work on a task, and of failures that a review may have missed. */
export function noteMotion(task: Task, entry: Entry): void {
  // A teammate's agents and jobs are not ours to wait for.
  if (entry.session === FROM_RECORD) return;

  switch (entry.type) {
    case "delegation":
    case "follow-up":
      if (entry.to)
        begin(task, { id: entry.thread ?? entry.to, agent: entry.to, since: entry.time });
      break;
    case "result":
    case "review":
    case "failure":
      endAgent(task, entry);
      break;
    case "run":
      beginRun(task, entry);
      break;
    case "run-end":
      endRun(task, entry);
      break;
  }
}

/** In archives of the first release, an end that was noticed late names its task only in its data. */
export function noteUnassignedRunEnd(tasks: Tasks, entry: Entry): void {
  const task = tasks.get(dataOf(entry, "run-end")?.task ?? "");
  if (task) endRun(task, entry);
}

/** What has moved since the approving review began, or still moves, and the way on. */
export function motionOf({
  id,
  atWork,
  lastFailure,
  approvalBegan = "",
}: Task): { note: string; next: string } | undefined {
  if (lastFailure && lastFailure.time > approvalBegan) {
    return {
      note: `The approval does not count: ${lastFailure.text}`,
      next: "Ask the reviewer again.",
    };
  }

  const agents = atWork.filter(({ agent }) => agent !== JOB);
  if (agents.length > 0) {
    const names = listSome(
      agents.map(({ agent, since }) => `the ${agent} (since ${since.slice(0, 16)}Z)`),
    );
    return {
      note: `It cannot be accepted while an agent is still at work: ${names}.`,
      next: `Wait for the reply. If none will come, run "${KIT} gone ${id}".`,
    };
  }

  const [job] = atWork;
  if (!job) return undefined;
  return {
    note: `It cannot be accepted while a job is still running: ${listSome(atWork.map((run) => run.id))}.`,
    next: `Wait with "node ${BUNDLES}/wait-run.cjs --run ${job.id}", or stop the job. If it is lost, run "${KIT} gone ${id} --run ${job.id}".`,
  };
}

function begin(task: Task, worker: Worker): void {
  if (!task.atWork.some(({ id }) => id === worker.id)) task.atWork.push(worker);
}

/** A reply that is logged by hand has no thread, so it ends only a delegation that has none either. */
function endAgent(task: Task, { type, thread, agent, flaw, time }: Entry): void {
  task.atWork = task.atWork.filter(({ id }) => id !== thread && id !== agent);
  if (type === "failure" && flaw) noteFailure(task, time, flaw);
}

function beginRun(task: Task, entry: Entry): void {
  const id = dataOf(entry, "run")?.id;
  if (id && !isReviewerRun(entry)) begin(task, { id, agent: JOB, since: entry.time });
}

function endRun(task: Task, entry: Entry): void {
  const end = dataOf(entry, "run-end");
  if (!end) return;

  task.atWork = task.atWork.filter(({ id }) => id !== end.id);
  if (isFailedRun(entry) && !isReviewerRun(entry)) {
    noteFailure(
      task,
      end.time ?? entry.time,
      `the run ${end.id} failed after the review began (${end.text}).`,
    );
  }
}

function noteFailure(task: Task, time: string, text: string): void {
  if (time > (task.lastFailure?.time ?? "")) task.lastFailure = { time, text };
}
