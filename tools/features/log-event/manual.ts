import type { Context } from "../../core/gates/context.ts";
import type { FileList, ReviewStart } from "../../core/gates/coverage.ts";
import { isPrompt } from "../../core/gates/fold.ts";
import { taskEntries } from "../../core/gates/ledger.ts";
import { newTask } from "../../core/gates/task.ts";
import type { Fields, MANUAL_TYPES } from "../../core/protocol/entry.ts";
import { isJudge, roleOf, type Verdict } from "../../core/protocol/names.ts";
import { readBrief, readReport } from "../../core/protocol/reply.ts";
import { UsageError } from "../../platform/errors.ts";
import { relativePath } from "../../platform/files.ts";

const NO_FILES: FileList = { files: [] };

/** What a user says about a message on the command line. */
export interface Described {
  agent: string;
  type: (typeof MANUAL_TYPES)[number];
  to?: string;
  task?: string;
  event?: string;
  verdict?: Verdict;
  summary?: string;
}

/** The fields of an entry that is logged by hand, and what its writer should know. It writes nothing. */
export async function manualFields(
  context: Context,
  given: Described,
  text: string,
): Promise<{ fields: Fields; files: FileList; notice?: string }> {
  const agent = roleOf(given.agent) ?? given.agent;
  // Whatever a reviewer returns is a review, and whatever the executor returns is not.
  const reply = given.type === "result" || given.type === "review";
  const type = reply && roleOf(agent) ? (isJudge(agent) ? "review" : "result") : given.type;
  const brief = given.task && !isPrompt(given) ? undefined : readBrief(text);
  const task = given.task ?? (brief?.tasks.length === 1 ? brief.tasks[0] : undefined);
  const fields: Fields = { ...given, agent, type, task, origin: "manual" };
  if (given.verdict && type !== "review" && type !== "decision")
    throw new UsageError(`The ${agent}'s ${type} has no verdict. Leave out --verdict.`);
  if (isPrompt(fields)) {
    const to = roleOf(given.to) ?? given.to ?? roleOf(agent);
    return { fields: { ...fields, to, escalate: brief?.escalate }, files: NO_FILES };
  }

  if (type === "result") {
    const worktree = relativePath(context.project.home, context.project.root);
    return {
      fields: { ...fields, escalate: readReport(text).escalate, worktree },
      files: NO_FILES,
    };
  }

  if (type !== "review") return { fields, files: NO_FILES };

  const { readReview } = await import("../../core/protocol/review.ts");
  const review = readReview(text, isJudge(agent) ? agent : "reviewer");
  const { verdict, objections, escalate, established, opening, problems, gist } = review;

  // An option may supply the verdict that a reply lacks only if that opens no gate.
  if (
    given.verdict &&
    given.verdict !== verdict &&
    (verdict || !given.verdict.startsWith("REQUEST"))
  )
    throw new UsageError(
      `--verdict says ${given.verdict}, but the reply ${verdict ? `says ${verdict}` : "has no clear verdict"}. Leave out --verdict, or log the right reply.`,
    );

  const trusted = (context.settings.trustManual && isJudge(agent)) || undefined;
  const judged = {
    ...fields,
    verdict: verdict ?? given.verdict,
    objections,
    escalate,
    trusted,
    ...(established.length > 0 ? { established } : { opening }),
    summary: given.summary ?? gist,
  };
  return {
    fields: judged,
    files: review,
    notice: judged.verdict ? undefined : `This review has no verdict. ${problems[0]}`,
  };
}

/** With `trustManual`, entries logged by hand bind an approval to content as the hooks would. */
export async function withScope(
  context: Context,
  fields: Fields,
  listed: FileList,
): Promise<Fields> {
  if (!context.settings.trustManual || !fields.task || !(fields.trusted || roleOf(fields.to)))
    return fields;

  const { measureWork, saveCoveredWork, startingPoint } = await import("../../core/gates/scope.ts");
  const { coverage, judgedFields } = await import("../../core/gates/coverage.ts");
  const { saveWork } = await import("../../core/snapshots/saved.ts");
  const { project } = context;
  const task = context.ledger().tasks.get(fields.task) ?? newTask(fields.task, "");
  const history = taskEntries(project, task);

  if (fields.to === "executor") {
    const start = await startingPoint(context, history);
    if (start.snapshot) await saveWork(project, start.snapshot);
    return { ...fields, ...start };
  }

  const judge = [fields.to, fields.agent].find(isJudge);
  const begin = async (): Promise<ReviewStart> => {
    const { snapshot, scope } = await measureWork(context, history, { judge });
    await saveCoveredWork(project, scope);
    return { snapshot, scope, time: new Date().toISOString() };
  };
  if (!fields.trusted) {
    const { snapshot, scope } = await begin();
    return { ...fields, snapshot, scope };
  }

  const last = history.findLast(
    (entry) => isPrompt(entry) || entry.type === "result" || entry.type === "review",
  );
  const start = last?.to === fields.agent && last.scope ? last : await begin();
  const { scope, flaw } = judgedFields(await coverage(context, start, listed), task, fields);
  return { ...fields, scope, flaw };
}
