import { listSome } from "../../platform/text.ts";
import type { Entry, Objection } from "../protocol/entry.ts";
import { SETTINGS_FILE } from "../protocol/layout.ts";
import {
  claimOf,
  coveredFiles,
  hasNewEvidence,
  nextBlockerId,
  openBlockers,
  raise,
  recordedState,
  type Standing,
  type Task,
  unclearedIn,
} from "./task.ts";

const UNTRUSTED = `A review that was logged by hand can block but not approve. If this client runs no hooks, set "trustManual": true in ${SETTINGS_FILE} and log the review again.`;

export function isJudgement({ type, agent }: Entry): boolean {
  return type === "panel" || (type === "review" && agent !== "executor");
}

/** What the reviewer's reply, or a panel's result, does to a task. */
export function applyReview(task: Task, entry: Entry): void {
  if (entry.verdict === "APPROVE") approve(task, entry);
  else if (entry.verdict) requestMore(task, entry);
  else {
    task.note = "The last review gave no verdict.";
    if (entry.objections?.some(({ status }) => status !== "resolved")) withdrawApproval(task);
  }

  raise(task, "asked", entry.escalate);
}

/** What the senior reviewer's reply does to a task. */
export function applyRuling(task: Task, entry: Entry): void {
  const escalated = recordedState(task) === "escalated";
  if (!entry.verdict) task.note = "The senior reviewer gave no verdict.";
  else if (!isTrusted(entry)) task.note = UNTRUSTED;
  else if (escalated && task.standing) rule(task, entry, task.standing);
  else if (blocksAfterRuling(task, entry)) block(task, entry);
  else task.note = "The task was not escalated, so the senior reviewer's verdict has no effect.";
}

/** Of two reviews that overlap the blocking one wins, even if the other was accepted in the meantime. */
export function reopens(task: Task, entry: Entry): boolean {
  if (task.closed?.state !== "accepted" || began(entry) >= task.closed.time) return false;
  if (!isJudgement(entry)) return false;
  if (entry.agent === "senior-reviewer") return blocksAfterRuling(task, entry);
  return entry.verdict !== undefined && entry.verdict !== "APPROVE";
}

export function withdrawApproval(task: Task): void {
  task.approval = undefined;
  task.approvalBegan = undefined;
  task.established = undefined;
  task.opening = undefined;
}

function approve(task: Task, entry: Entry): void {
  const escalated =
    recordedState(task) === "escalated" && "Only the senior reviewer can settle this task.";
  task.note = coverageGap(task, entry) ?? (escalated || unansweredBlockers(task, entry));
  if (task.note) return;
  grant(task, entry);
  raiseProtected(task, entry);
}

function requestMore(task: Task, entry: Entry): void {
  for (const blocker of openBlockers(task)) {
    const answered = isTrusted(entry) && !entry.flaw && marksResolved(entry, blocker.id);
    if (answered && hasNewEvidence(task, blocker, began(entry))) {
      blocker.settled = true;
      task.selfReported ||= entry.trusted;
    } else if (entry.type === "review" && !marksResolved(entry, blocker.id)) {
      const corrected = task.results.some((time) => time > blocker.raised && time <= began(entry));
      if (corrected) raise(task, "still-open", `${blocker.id} is still open after a correction`);
    }
  }

  block(task, entry);
  raiseProtected(task, entry);
}

function rule(task: Task, entry: Entry, standing: Standing): void {
  const withFresh = { ...entry, objections: freshObjections(task, entry) };
  if (entry.verdict === "REFRAME") {
    task.closed = {
      state: "dropped",
      time: entry.time,
      reason: "The senior reviewer reframed it.",
    };
  } else if (entry.verdict === "REQUEST EVIDENCE") {
    addObjections(task, withFresh);
    task.due = "E";
    task.evidenceAsked = entry.time;
  } else if (outcome(entry, standing) === "block" || withFresh.objections.length > 0) {
    // The ruling starts the count again: a new correction is needed, and only that can escalate again.
    for (const blocker of openBlockers(task)) blocker.raised = entry.time;
    block(task, withFresh);
    endEscalation(task, entry, standing);
  } else {
    task.note = coverageGap(task, entry);
    if (task.note) return;
    grant(task, entry);
    const files = entry.scope ? coveredFiles(entry.scope) : {};
    for (const path of entry.scope?.protected ?? []) task.cleared[path] = files[path] ?? "";
    endEscalation(task, entry, standing);
  }
}

function endEscalation(task: Task, { time }: Entry, standing: Standing): void {
  task.escalation = [];
  task.ruling = { time, standing };
}

/** The senior reviewer's own demands. A line under the number of an open blocker only discusses that blocker. */
export function freshObjections(
  task: Task,
  { objections = [] }: Pick<Entry, "objections">,
): Objection[] {
  const discussed = ({ id, status }: Objection): boolean =>
    status === "new" && openBlockers(task).some((open) => open.id === id);
  return objections.filter((line) => line.status !== "resolved" && !discussed(line));
}

/** Whether a verdict, by its words, approves the task. */
export function approves(
  { standing }: Task,
  { agent, verdict }: Pick<Entry, "agent" | "verdict">,
): boolean {
  if (agent !== "senior-reviewer") return verdict === "APPROVE";
  return standing !== undefined && outcome({ verdict }, standing) === "approve";
}

export function outcome({ verdict }: Pick<Entry, "verdict">, standing: Standing): Standing {
  if (verdict === "UPHOLD REVIEWER") return standing;
  return verdict === "OVERTURN REVIEWER" && standing === "block" ? "approve" : "block";
}

/** A second senior reviewer that was at work when the first one ruled, and that blocks. */
function blocksAfterRuling({ ruling }: Task, entry: Entry): boolean {
  if (!ruling || !entry.verdict || began(entry) >= ruling.time) return false;
  return outcome(entry, ruling.standing) === "block";
}

function grant(task: Task, entry: Entry): void {
  for (const blocker of task.blockers) blocker.settled = true;
  noteClaim(task, entry);
  task.standing = "approve";
  task.approval = entry.scope;
  task.approvalBegan = began(entry);
  task.selfReported ||= entry.trusted;
  task.due = undefined;
}

/** A senior reviewer who upholds an approval, and states no claim, leaves the reviewer's words as they are. */
function noteClaim(task: Task, entry: Entry): void {
  const stated = entry.established?.length ? entry.established : undefined;
  const upholdsApproval = entry.agent === "senior-reviewer" && task.standing === "approve";
  if (upholdsApproval && !stated && claimOf(task).length > 0) return;

  task.established = stated;
  task.opening = stated ? undefined : (entry.opening ?? entry.summary);
}

function block(task: Task, entry: Entry): void {
  addObjections(task, entry);
  // A panel that only escalates leaves it to the senior reviewer whether anything blocks.
  const deferred = entry.type === "panel" && entry.escalate;
  if (openBlockers(task).length === 0 && !deferred)
    addBlocker(task, entry.summary || "See the review.", entry);
  task.standing = "block";
  withdrawApproval(task);
  task.blockedAt = entry.time;
  if (entry.verdict !== "UPHOLD REVIEWER" || !task.due)
    task.due = entry.verdict === "REQUEST EVIDENCE" ? "E" : "R";
}

/** A new objection gets the next free number, whatever its reviewer called it. */
function addObjections(task: Task, entry: Entry): void {
  const known = [...task.blockers];
  for (const { id, status, text } of entry.objections ?? []) {
    const blocker = status === "new" ? undefined : known.find((earlier) => earlier.id === id);
    if (!blocker) addBlocker(task, text, entry);
    else if (status === "open" && blocker.settled)
      Object.assign(blocker, { settled: false, raised: entry.time });
  }
}

function addBlocker(task: Task, text: string, { time }: Entry): void {
  task.blockers.push({ id: nextBlockerId(task), text, raised: time });
}

function raiseProtected(task: Task, { scope }: Entry): void {
  const moved = scope ? unclearedIn(task, scope) : [];
  if (moved.length > 0) raise(task, "protected", `a protected file changed: ${listSome(moved)}`);
}

/** Why a verdict does not cover the latest work. */
function coverageGap(task: Task, entry: Entry): string | undefined {
  if (!isTrusted(entry)) return UNTRUSTED;
  if (entry.flaw || !entry.scope)
    return `The approval does not count: ${entry.flaw ?? "its files are not on record."}`;
  if (task.results.some((time) => time > began(entry)))
    return "The approval does not count: a newer result came during the review.";
  if (task.blockedAt && task.blockedAt > began(entry))
    return "The approval does not count: another review blocked the task meanwhile.";

  return undefined;
}

function unansweredBlockers(task: Task, entry: Entry): string | undefined {
  const open = openBlockers(task);
  const ids = (blockers: typeof open): string => listSome(blockers.map(({ id }) => id));
  const unanswered = open.filter(({ id }) => !marksResolved(entry, id));
  if (unanswered.length > 0)
    return `The approval does not count: it leaves ${ids(unanswered)} unanswered.`;

  const unproven = open.filter((blocker) => !hasNewEvidence(task, blocker, began(entry)));
  return unproven.length > 0
    ? `The approval does not count: no new result or run has come since ${ids(unproven)}.`
    : undefined;
}

export function marksResolved({ objections = [] }: Pick<Entry, "objections">, id: string): boolean {
  const answers = objections.filter(
    (objection) => objection.id === id && objection.status !== "new",
  );
  return answers.length > 0 && answers.every(({ status }) => status === "resolved");
}

function isTrusted({ origin, trusted }: Entry): boolean {
  return origin === "hook" || trusted === true;
}

function began(entry: Entry): string {
  return entry.began ?? entry.time;
}
