import { briefExecutor, briefJudge } from "../../core/gates/brief.ts";
import { describeWork } from "../../core/gates/brief-work.ts";
import type { Context } from "../../core/gates/context.ts";
import { taskEntries } from "../../core/gates/ledger.ts";
import { measureWork, saveCoveredWork, startingPoint } from "../../core/gates/scope.ts";
import { coveredFiles, raise, type Task } from "../../core/gates/task.ts";
import type { Entry, Fields } from "../../core/protocol/entry.ts";
import type { Judge } from "../../core/protocol/names.ts";
import { saveWork } from "../../core/snapshots/saved.ts";
import { factsRestingOn } from "../records/aged-facts.ts";
import type { Attempt } from "./prompt.ts";

/** A prompt as it is delivered, and what its entry notes of the files. */
export type PreparedPrompt = Pick<Fields, "snapshot" | "scope" | "reflog"> & { prompt: string };

/** For the executor, or another subagent that is given a task. */
export async function prepareWorker(
  context: Context,
  task: Task,
  prompt: string,
  attempt: Attempt,
): Promise<PreparedPrompt> {
  const { project } = context;
  const history = taskEntries(project, task);

  const start = await attempt(() => startingPoint(context, history));
  const snapshot = start?.snapshot;
  // A comparison's baseline is built from these copies.
  if (snapshot) await attempt(() => saveWork(project, snapshot));

  return { prompt: briefExecutor(project, prompt, { task, history }), ...start };
}

export async function prepareJudge(
  context: Context,
  known: Task,
  { judge, prompt, escalate }: { judge: Judge; prompt: string; escalate?: string },
  attempt: Attempt,
): Promise<PreparedPrompt> {
  const { project } = context;
  const task = structuredClone(known);
  raise(task, "asked", escalate);
  const history = taskEntries(project, task);

  const work = await attempt(() => measureWork(context, history, { judge, prompt }));
  if (work) await attempt(() => saveCoveredWork(project, work.scope));

  const sections = [
    work && describeWork(context, task, work),
    work && (await attempt(() => factsRestingOn(context, Object.keys(coveredFiles(work.scope))))),
    await attempt(() => describeRuns(context, history)),
  ];
  const delivered = briefJudge(project, judge, prompt, { task, history, sections });
  return { prompt: delivered, snapshot: work?.snapshot, scope: work?.scope };
}

async function describeRuns({ project }: Context, history: Entry[]): Promise<string> {
  const evidence = await import("../jobs/describe-runs.ts");
  const runs = await evidence.describeRuns(project, history);
  return runs && `## Runs\n${runs}`;
}
