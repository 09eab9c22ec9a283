import { isResult } from "../../../core/gates/fold.ts";
import { isFinished } from "../../../core/gates/view.ts";
import { listSome, oneLine, plural } from "../../../platform/text.ts";
import { latestReview } from "../blockers.ts";
import { listed } from "../conclusions.ts";
import { modelOf } from "../history.ts";
import { sum } from "../lists.ts";
import { gist, goalOf } from "../narration.ts";
import { commandOf, runCaveats, runTally } from "../runs.ts";
import { roleName } from "../wording.ts";
import { card, runAnchor, taskAnchor } from "./card.ts";
import { comparisonNotes, verdictLine } from "./comparison.ts";
import { type Content, type Html, html } from "./html.ts";
import { prose, remark, TONES } from "./marks.ts";
import type { ShownTask } from "./shown-task.ts";
import { taskBody } from "./task-body.ts";
import type { PageTexts } from "./timeline.ts";

const MAX_BLOCKERS = 4;
const MAX_VERDICTS = 4;
const EXCERPT = 280;

/** Closed, a card says what is known or what holds the task up. Open, it says why. */
export function taskCard(task: ShownTask, texts: PageTexts): Html {
  const { view, moments, time } = task;
  const { id, state } = view;

  const summary = [
    claims(task),
    isFinished(view) ? ending(task) : obstacles(task),
    latestComparison(task),
    warnings(task),
    basis(task),
  ];
  const about = prose(goalOf(moments));
  const body = taskBody(task, texts);
  return card({
    id: taskAnchor(id),
    name: id,
    kind: state,
    tone: TONES[state],
    about,
    time,
    summary,
    body,
  });
}

/** Only an accepted claim stands without a label. */
function claims(task: ShownTask): Content {
  const { state } = task.view;

  return task.claims.map((claim) => {
    const words = prose(claim, (text) => withRunLinks(text, task));
    if (state === "accepted") return html`<span class="claim">${words}</span>\n`;
    return remark("plain", state === "overturned" ? "Withdrawn" : "Not accepted", words);
  });
}

/** A reviewer cites its evidence by the runs' IDs. */
function withRunLinks(text: string, { view, runs }: ShownTask): Content {
  return text.split(/(\w+(?:[.-]+\w+)*)/).map((word) => {
    const isShownRun = runs.some(
      ({ start, moment }) => start.id === word && commandOf(moment.entry),
    );
    return isShownRun
      ? html`<a class="cited" href="#${runAnchor(taskAnchor(view.id), word)}">${word}</a>`
      : word;
  });
}

function ending({ view: { state }, reason }: ShownTask): Content {
  if (state === "accepted") return undefined;

  const label =
    { waived: "Review waived", overturned: "Why overturned" }[state as string] ?? "Why dropped";
  return remark(TONES[state], label, prose(reason ?? "No reason was given."));
}

function obstacles({ view, blockers, moments }: ShownTask): Content {
  const { triggers = [], changed, note, next } = view;

  const open = blockers.filter(({ blocker }) => !blocker.settled);
  const standing = open.slice(0, MAX_BLOCKERS).map((history) => {
    const { blocker } = history;
    const latest = latestReview(history);
    const since = latest && html`\n<span class="latest">Latest review: ${excerpt(latest)}</span>`;
    return remark("bad", blocker.id, [excerpt(blocker.text), since]);
  });

  const last = moments.findLast(({ entry }) => isResult(entry) || entry.verdict);
  const result = last && isResult(last.entry) && gist(last);

  return [
    standing,
    open.length > MAX_BLOCKERS &&
      remark("bad", "Also", plural(open.length - MAX_BLOCKERS, "more blocker")),
    triggers.map((trigger) => remark("senior", "Escalated", excerpt(trigger))),
    result && remark("work", "Unreviewed", prose(result)),
    changed && remark("ask", "Changed", `${listSome(changed)}, after the review began`),
    note && remark("ask", "Note", note),
    remark("plain", "Next", next),
  ];
}

/** A comparison that came after the approval is no part of its evidence. */
function latestComparison({ runs }: ShownTask): Content {
  const compared = runs.filter(({ end, moment }) => end?.result && !moment.unreviewed);
  const latest = compared.at(-1);
  const result = latest?.end?.result;
  if (!result) return undefined;

  const count = sum(compared, ({ recorded }) => recorded?.attempts ?? 1);
  const rest = result.comparisons.length - MAX_VERDICTS;
  const lines = [
    result.comparisons.slice(0, MAX_VERDICTS).map(verdictLine),
    comparisonNotes(result),
    runCaveats(latest).map((caveat) => remark("ask", "Note", caveat)),
    rest > 0 && html`<span class="basis">The comparison has ${plural(rest, "more row")}.</span>\n`,
    count > 1 && html`<span class="basis">This is the latest of ${count} comparisons.</span>\n`,
  ];
  return html`<span class="compared">${lines}</span>`;
}

function warnings({ view: { changedSince, unreviewed, recordProblem } }: ShownTask): Content {
  const late =
    unreviewed && `${plural(unreviewed, "result")} came after the acceptance, with no review.`;

  return [
    changedSince && remark("ask", "Changed since acceptance", listSome(changedSince)),
    late && remark("ask", "Unreviewed", late),
    recordProblem && remark("bad", "Record", recordProblem),
  ];
}

/** Who approved it, on what, and whether that still stands. */
function basis({ view, moments, approvals, files, isUnchanged, runs }: ShownTask): Content {
  const approvers = approvals.map(
    (entry) => `the ${roleName(entry.agent)}${entry.model ? `, ${modelOf(entry)}` : ""}`,
  );
  const covered =
    approvals.length > 0 && (files.length > 0 ? plural(files.length, "file") : "no file");
  const reviewed = runs.filter(({ moment }) => !moment.unreviewed);

  const facts = [
    approvals.length > 0 &&
      `Approved by ${listed(approvers)}${view.selfReported ? ", self-reported" : ""}`,
    covered && `covers ${covered}`,
    isUnchanged && "code unchanged since",
    reviewed.length > 0 && !view.fromRecord && runTally(reviewed),
    view.fromRecord && moments.length > 0 && "from its committed record",
    moments.length === 0 && !view.recordProblem && "Known only from a receipt in the project log",
  ].filter(Boolean);

  return facts.length > 0 && html`<span class="basis">${facts.join(" · ")}</span>\n`;
}

function excerpt(text: string): Content {
  return prose(oneLine(text, EXCERPT));
}
