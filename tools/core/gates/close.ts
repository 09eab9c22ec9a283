import { UsageError } from "../../platform/errors.ts";
import type { Project } from "../../platform/project.ts";
import { plural } from "../../platform/text.ts";
import type { Fields } from "../protocol/entry.ts";
import { KIT } from "../protocol/layout.ts";
import { loadSettings } from "../protocol/settings.ts";
import { type Context, logEntry, openContext } from "./context.ts";
import { isResult } from "./fold.ts";
import { loadLedger, taskEntries } from "./ledger.ts";
import { addReceipt, loadReceipts } from "./receipts.ts";
import { surveyWork } from "./scope.ts";
import { isFinished, sentence, type TaskView, viewTask } from "./view.ts";

export type Closing = "accept" | "waive" | "drop" | "overturn";

const CLOSES_AS = { accept: "accepted", waive: "waived", drop: "dropped", overturn: "overturned" } as const;

/** Closes a task if its state allows that, and leaves the receipt. It reads the whole archive, not a cache of it. */
export async function closeTask(project: Project, how: Closing, id: string, reason = ""): Promise<TaskView> {
  if (how !== "accept" && !reason.trim()) throw new UsageError("--reason must say why.");
  const settings = await loadSettings(project);
  const ledger = loadLedger(project, { thorough: true });
  const context = openContext(project, settings, undefined, ledger);
  const before = await viewTask(project, ledger, id);
  if (!before) throw new Error(`No task is called ${id}, so no review covers it. "${KIT} status" lists the tasks.`);
  const state = CLOSES_AS[how];
  // A command that died between the entry and the receipt is finished by running it again.
  const resumed = how !== "drop" && before.state === state && loadReceipts(project).get(id) !== state;
  if (!resumed) {
    const refusal = objection(how, before);
    if (refusal) throw new Error(refusal);
    const text = how === "accept" ? `Accepted ${id}.` : reason;
    logEntry(
      context,
      {
        agent: how === "waive" ? "user" : "orchestrator",
        type: how,
        origin: "manual",
        task: id,
        summary: text,
        ...(await leftBehind(context, how, id)),
      },
      text,
    );
  }
  // Another process may have added a review between the check and the entry. The fold decides.
  const after = await viewTask(project, loadLedger(project), id);
  if (after?.state !== state) throw new Error(sentence(after ?? before));
  if (state !== "dropped" && loadReceipts(project).get(id) !== state)
    addReceipt(project, state, id, state === "accepted" ? acceptance(context, after) : (after.reason ?? reason));
  return after;
}

function objection(how: Closing, view: TaskView): string | undefined {
  const { state, id } = view;
  const citable = state === "accepted" || state === "waived";
  if (how === "overturn") {
    if (citable) return undefined;
    return `${id} is ${state}, so there is no accepted result to withdraw.${isFinished(view) ? "" : ' To abandon it, use "drop".'}`;
  }
  if (isFinished(view))
    return `${id} is already ${state}.${citable && how === "drop" ? ' To withdraw it, use "overturn".' : ""}`;
  return how === "accept" && state !== "approved" ? sentence(view) : undefined;
}

/** A dropped task's files are noted, so that its blockers and protected changes follow them to the next task. */
async function leftBehind(context: Context, how: Closing, id: string): Promise<Pick<Fields, "scope">> {
  if (how !== "drop") return {};
  const survey = await surveyWork(context, taskEntries(context.project, context.ledger().tasks.get(id))).catch(
    () => undefined,
  );
  return { scope: survey?.scope };
}

function acceptance(context: Context, { id, selfReported }: TaskView): string {
  const history = taskEntries(context.project, context.ledger().tasks.get(id));
  const review = history.findLast(({ type, verdict }) => type === "review" && verdict);
  const claim = (history.findLast(isResult) ?? history[0])?.summary?.replace(/^\W*result\W*/i, "") ?? "";
  const files = plural(Object.keys(review?.scope?.files ?? {}).length, "file");
  return `${claim} (${selfReported ? "self-reported " : ""}${review?.verdict} by the ${review?.agent}, on ${files})`;
}
