import { assignsWork, isPrompt, isReply } from "../gates/fold.ts";
import { coveredFiles } from "../gates/task.ts";
import { isJudgement } from "../gates/verdicts.ts";
import { dataOf, type Entry, type Scope } from "../protocol/entry.ts";
import { isReviewerRun } from "../protocol/run.ts";
import { isClosing } from "./reconcile.ts";
import { type RecordStep, runId, stepId } from "./record.ts";
import { mapTexts } from "./redact.ts";

/** The line itself is part of a prompt, which no record holds. */
const ESCALATED_BY_PROMPT = "the orchestrator asked for the senior reviewer";

/**
 * The least of a history that folds to the same state. Fields are kept by name, so that a new field of an entry never
 * becomes public by accident. `evidence` has the IDs of the runs that the record shows.
 */
export function stepsOf(
  history: Entry[],
  evidence: string[],
  redact: (text: string) => string,
): RecordStep[] {
  const runs = new Set([...evidence, ...answeringRuns(history)]);
  const lastScoped = history.findLast((entry) => entry.scope && !isPrompt(entry));
  const matters = (entry: Entry): boolean =>
    isRun(entry)
      ? runs.has(runId(entry))
      : isPrompt(entry)
        ? asksForMore(entry)
        : movesState(entry);

  // The first entry is always kept, since it tells this task from another of the same ID.
  return history
    .filter((entry, i) => i === 0 || matters(entry))
    .map((entry) => {
      const { time, agent, type, origin, to, verdict, began, trusted } = entry;
      const scope =
        entry.scope && !isPrompt(entry)
          ? publicScope(entry, entry.scope, entry === lastScoped)
          : undefined;
      const words = mapTexts(wordsOf(entry), redact);
      const judged = isJudgement(entry) && { verdict, began, trusted };
      return { id: stepId(entry), time, agent, type, origin, to, ...judged, ...words, scope };
    });
}

function wordsOf(entry: Entry): Partial<RecordStep> {
  const {
    model,
    effort,
    objections = [],
    escalate,
    flaw,
    established = [],
    opening,
    summary,
  } = entry;
  if (isRun(entry)) return { data: runData(entry) };
  if (isPrompt(entry)) return { escalate: escalate && ESCALATED_BY_PROMPT };
  if (isClosing(entry)) return entry.type === "accept" ? {} : { summary };
  if (!isJudgement(entry)) return { model, effort, escalate };

  const claim = established.length > 0 ? { established } : { opening };
  const isBlockerItself = !objections.some(({ status }) => status !== "resolved");
  const needsSummary = isRequest(entry) ? isBlockerItself : established.length === 0 && !opening;
  return {
    model,
    effort,
    objections: objections.length > 0 ? objections : undefined,
    escalate,
    flaw,
    ...(!isRequest(entry) && claim),
    // A ruling that blocks and names no objection is a blocker itself.
    summary: needsSummary || entry.agent === "senior-reviewer" ? summary : undefined,
  };
}

/** A record keeps only this much of what a run's entries hold. The rest is in its evidence. */
function runData(entry: Entry): Entry["data"] {
  const { ok, status, text, time, stopped } = dataOf(entry, "run-end") ?? {};
  return {
    id: runId(entry),
    reviewer: isReviewerRun(entry) || undefined,
    ok,
    status,
    text,
    time,
    stopped,
  } as Entry["data"];
}

/** An earlier review that blocked needs only its protected files. The last one lists all of the work. */
function publicScope(entry: Entry, scope: Scope, isLast: boolean): Scope {
  const all = Object.entries(coveredFiles(scope)).filter(
    ([path]) => !/^(?:\.\.\/|\/|[A-Za-z]:)/.test(path),
  );
  const files =
    isLast || !isRequest(entry) ? all : all.filter(([path]) => scope.protected.includes(path));
  return { worktree: ".", files: Object.fromEntries(files), protected: scope.protected };
}

/** A run matters to the fold only as evidence, so the latest that each review could have seen is enough. */
function answeringRuns(history: Entry[]): string[] {
  const evidence: { id: string; time: string }[] = [];
  const kept: string[] = [];

  for (const entry of history) {
    const time = entry.type === "run" ? entry.time : dataOf(entry, "run-end")?.time;
    if (time && !isReviewerRun(entry)) evidence.push({ id: runId(entry), time });
    if (!isJudgement(entry)) continue;

    const seen = evidence.filter((run) => run.time <= (entry.began ?? entry.time));
    const latest = seen.sort((a, b) => Date.parse(a.time) - Date.parse(b.time)).at(-1);
    if (latest) kept.push(latest.id);
  }
  return kept;
}

function asksForMore(entry: Entry): boolean {
  return assignsWork(entry) || entry.escalate !== undefined;
}

function movesState(entry: Entry): boolean {
  return isReply(entry) || isJudgement(entry) || isClosing(entry);
}

function isRequest({ verdict }: Entry): boolean {
  return verdict?.startsWith("REQUEST") === true;
}

function isRun({ type }: Entry): boolean {
  return type === "run" || type === "run-end";
}
