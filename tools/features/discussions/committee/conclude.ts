import { existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { logEntry, openContext } from "../../../core/gates/context.ts";
import { openBlockers } from "../../../core/gates/task.ts";
import { recordVerdict } from "../../../core/records/write.ts";
import { errorCode } from "../../../platform/errors.ts";
import { relativePath } from "../../../platform/files.ts";
import { oneLine, plural, today } from "../../../platform/text.ts";
import type { Severity } from "./answers.ts";
import { placesLeft } from "./approval.ts";
import { intakeText } from "./nominate.ts";
import type { Panel } from "./panel.ts";
import { redact } from "./redact.ts";
import { actions, counts, countsText, reportText, warnings } from "./report.ts";
import { PanelState } from "./state.ts";
import {
  consequences,
  type EarlierStatus,
  type FindingStanding,
  type Tally,
  tally,
} from "./tally.ts";
import { placeOf } from "./wording.ts";

export interface PanelResult {
  outcome: "complete" | "budget" | "failed";
  reason?: string;
  /** From the top of the project. Absent if nobody gave a review. */
  report?: string;
  summary: string;
  counts: ReturnType<typeof counts>;
  warnings: string[];
  recommendation?: string;
  findings: {
    id: string;
    severity: Severity;
    title: string;
    place: string;
    standing: FindingStanding;
  }[];
  earlier: { id: string; title: string; progress: EarlierStatus }[];
  members: string[];
  absent: string[];
  missingExpertise: string[];
  /** How many more members can join. */
  placesLeft: number;
  task?: { id: string; blockers: number; escalated: boolean };
}

/** Counts, writes the report, and hands its serious findings to the task. `began` is when this run began. */
export async function conclude(
  panel: Panel,
  ending: Pick<PanelResult, "outcome" | "reason">,
  began: string,
): Promise<PanelResult> {
  const { discussion, brief, present } = panel;
  const { config, context, absent } = discussion;

  // Scanned before it becomes Markdown, whose escapes would hide a secret from the scan.
  const { clean, removed } = await redact({
    steps: panel.state.steps,
    earlier: brief.earlier,
    intake: intakeText(brief, config),
    absent: [...absent],
    reason: ending.reason,
  });

  if (removed > 0)
    discussion.tell(
      `The report leaves out ${plural(removed, "likely secret")}. Replace any that is real.`,
    );

  const state = new PanelState(config.rounds, clean.steps);
  const counted = tally(state, present, clean.earlier);
  const footer = `Panel ${discussion.id}. The members are language models. Code checked the quotations and counted the votes. Cost: ${discussion.budget}.`;
  const text = reportText(state, counted, {
    date: today(),
    intake: clean.intake,
    absent: new Map(clean.absent),
    cutShort: clean.reason,
    footer,
  });

  const report = state.reviews.size > 0 ? writeReport(context.project.root, text) : undefined;
  const verdict: PanelResult = {
    ...ending,
    report,
    summary: report ? countsText(counted) : "No member gave a review.",
    counts: counts(counted),
    warnings: report ? warnings(counted) : [],
    recommendation: report && actions(state, counted)[0],
    findings: counted.items.map(({ finding, standing }) => ({
      id: finding.id,
      severity: finding.severity,
      title: finding.title,
      place: placeOf(finding),
      standing,
    })),
    earlier: counted.earlier.map(({ id, title, progress }) => ({ id, title, progress })),
    members: state.members.map(({ name }) => name),
    absent: [...absent.keys()],
    missingExpertise: [...new Set(state.missing.values())],
    placesLeft: placesLeft(state),
    task:
      config.task && report
        ? await blockTask(panel, config.task, counted, { report, text, began })
        : undefined,
  };

  discussion.record(
    { agent: "committee", type: "synthesis", summary: verdict.summary, data: { verdict } },
    text,
  );
  return verdict;
}

function writeReport(root: string, text: string): string {
  for (let number = 1; ; number++) {
    const path = join(root, `committee-review-${today()}${number > 1 ? `-${number}` : ""}.md`);
    try {
      writeFileSync(path, text, { flag: "wx" });
      return relativePath(root, path);
    } catch (error) {
      if (errorCode(error) === "EEXIST") continue;
      // Part of a report would pass for all of it.
      if (existsSync(path)) rmSync(path);
      throw error;
    }
  }
}

/** A panel can block and escalate, and never approves. What already blocks the task is not added twice. */
async function blockTask(
  { discussion }: Panel,
  id: string,
  counted: Tally,
  { report, text, began }: Record<"report" | "text" | "began", string>,
): Promise<PanelResult["task"]> {
  // A new context, since the task may have moved on while the panel met.
  const context = openContext(
    discussion.context.project,
    discussion.context.settings,
    discussion.context.session,
  );
  const task = context.ledger().tasks.get(id);
  const blockers = task ? openBlockers(task).map((blocker) => blocker.text) : [];
  const { blocking, escalating } = consequences(counted);
  const claim = ({ title, severity }: (typeof blocking)[number]): string =>
    `${oneLine(title, 300)} (${severity},`;
  const cited = (each: (typeof blocking)[number]): string =>
    `${claim(each)} ${each.id} in ${report})`;
  const objections = blocking
    .filter((each) => !blockers.some((old) => old.startsWith(claim(each))))
    .map((each) => ({ status: "new", text: cited(each) }) as const);
  const contested = escalating
    .filter((each) => !task?.escalation.some((old) => old.text.includes(claim(each))))
    .map(cited);
  const escalate =
    contested.length > 0 ? `a panel could not settle: ${contested.join("; ")}` : undefined;
  if (objections.length > 0 || escalate) {
    const fields = {
      type: "panel",
      agent: "committee",
      origin: "manual",
      verdict: "REQUEST CHANGES",
    } as const;
    const summary = countsText(counted);
    const { entry } = logEntry(
      context,
      { ...fields, task: id, began, objections, escalate, summary },
      text,
    );
    await recordVerdict(context, entry);
  }

  return { id, blockers: objections.length, escalated: escalate !== undefined };
}
