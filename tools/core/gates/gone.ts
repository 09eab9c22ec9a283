import { UsageError } from "../../platform/errors.ts";
import { listSome, oneLine } from "../../platform/text.ts";
import { readMessage } from "../archive/read.ts";
import { KIT } from "../protocol/layout.ts";
import { readLines } from "../protocol/lines.ts";
import { isJudge } from "../protocol/names.ts";
import { refusingLine } from "../protocol/unread.ts";
import { without } from "../snapshots/path-lists.ts";
import { changedSince, takeSnapshot, worktreeAt } from "../snapshots/snapshot.ts";
import { type Context, logEntry } from "./context.ts";
import { isPrompt } from "./fold.ts";
import { jobOutput } from "./job-output.ts";
import { taskEntries } from "./ledger.ts";
import { JOB } from "./motion.ts";
import type { Task, Worker } from "./task.ts";

/** With neither, every agent that is at work on the task is meant. */
export interface GoneChoice {
  agent?: string;
  run?: string;
}

/** Records that agents, or a job, will never report. A reply that comes after all still counts. */
export async function declareGone(
  context: Context,
  id: string,
  { agent, run }: GoneChoice,
): Promise<Worker[]> {
  const task = context.ledger().tasks.get(id);
  if (!task) throw new UsageError(`No task is called ${id}. "${KIT} status" lists the tasks.`);

  const isMeant = (worker: Worker): boolean =>
    worker.agent === JOB ? worker.id === run : agent ? worker.agent === agent : !run;
  const gone = task.atWork.filter(isMeant);
  if (gone.length === 0 && (agent || run)) {
    const names = task.atWork.map((worker) =>
      worker.agent === JOB ? `run ${worker.id}` : worker.agent,
    );
    throw new UsageError(
      `${agent ?? run} is not at work on ${id}. At work: ${listSome(names) || "nothing"}.`,
    );
  }

  for (const worker of gone) {
    const flaw = await leftUnsettled(context, task, worker);
    const fields = {
      agent: worker.agent,
      type: "failure",
      origin: "manual",
      task: id,
      began: worker.since,
    } as const;
    logEntry(context, { ...fields, thread: worker.id, flaw }, "It was declared gone.");
  }
  return gone;
}

/** Why no earlier review counts, now that this agent has ended without a reply. */
export async function leftUnsettled(
  context: Context,
  task: Task,
  { id, agent }: Pick<Worker, "id" | "agent">,
): Promise<string | undefined> {
  return agent === "reviewer"
    ? undeliveredRefusal(context, task, id)
    : unreviewedEdits(context, task, agent);
}

/** A reply that was sent back for its format may have been against the work. */
function undeliveredRefusal({ project }: Context, task: Task, thread: string): string | undefined {
  const last = taskEntries(project, task).findLast((entry) => entry.thread === thread);
  const refusal = last?.type === "draft" && refusingLine(readLines(readMessage(project, last)));
  return refusal
    ? "a reviewer objected in a reply that was sent back, and never sent it again."
    : undefined;
}

/** An agent that ends without a report may have edited files that the review beside it does not cover. */
async function unreviewedEdits(
  context: Context,
  task: Task,
  agent: string,
): Promise<string | undefined> {
  const isReviewed = task.approval || task.atWork.some((worker) => isJudge(worker.agent));
  if (isJudge(agent) || agent === JOB || !isReviewed) return undefined;

  const history = taskEntries(context.project, task);
  const snapshot = history.findLast((entry) => isPrompt(entry) && isJudge(entry.to))?.snapshot;
  if (!snapshot) return undefined;

  const project = worktreeAt(context.project, snapshot.worktree);
  const changed = await changedSince(project.root, snapshot, await takeSnapshot(project));
  const edited = without(
    changed,
    await jobOutput(project, { ...snapshot, mayGrow: snapshot.untracked }, changed),
  );
  if (edited.length === 0) return undefined;
  return `${oneLine(listSome(edited))} changed after the review began, and the ${agent} never reported.`;
}
