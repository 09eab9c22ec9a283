import type { Context } from "../../core/gates/context.ts";
import { isPrompt } from "../../core/gates/fold.ts";
import { taskEntries } from "../../core/gates/ledger.ts";
import type { Fields, MANUAL_TYPES } from "../../core/protocol/entry.ts";
import { isJudge, roleOf, type Verdict } from "../../core/protocol/names.ts";
import { readBrief, readReport, readReview } from "../../core/protocol/reply.ts";
import { UsageError } from "../../platform/errors.ts";
import { relativePath } from "../../platform/files.ts";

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
export function manualFields(
  context: Context,
  given: Described,
  text: string,
): { fields: Fields; files: string[]; notice?: string } {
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
    return { fields: { ...fields, to, escalate: brief?.escalate }, files: [] };
  }
  if (type === "result") {
    const worktree = relativePath(context.project.home, context.project.root);
    return { fields: { ...fields, escalate: readReport(text).escalate, worktree }, files: [] };
  }
  if (type !== "review") return { fields, files: [] };
  const { verdict, objections, escalate, files, problems, gist } = readReview(
    text,
    isJudge(agent) ? agent : "reviewer",
  );
  // An option may supply the verdict that a reply lacks only if that opens no gate.
  if (given.verdict && given.verdict !== verdict && (verdict || !given.verdict.startsWith("REQUEST")))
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
    summary: given.summary ?? gist,
  };
  return { fields: judged, files, notice: judged.verdict ? undefined : `This review has no verdict. ${problems[0]}` };
}

/** With `trustManual`, entries logged by hand bind an approval to content as the hooks would. */
export async function withScope(context: Context, fields: Fields, files: string[]): Promise<Fields> {
  if (!context.settings.trustManual || !fields.task || !(fields.trusted || roleOf(fields.to))) return fields;
  const { startingPoint, surveyWork } = await import("../../core/gates/scope.ts");
  const { coverage } = await import("../../core/gates/coverage.ts");
  const history = taskEntries(context.project, context.ledger().tasks.get(fields.task));
  if (fields.to === "executor")
    return history.some(({ snapshot }) => snapshot) ? fields : { ...fields, snapshot: await startingPoint(context) };
  const last = history.findLast((entry) => isPrompt(entry) || entry.type === "result" || entry.type === "review");
  const start = fields.trusted && last?.to === fields.agent && last.scope ? last : await surveyWork(context, history);
  if (!fields.trusted) return { ...fields, snapshot: start.snapshot, scope: start.scope };
  return { ...fields, ...(await coverage(context, start, files)) };
}
