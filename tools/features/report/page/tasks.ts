import { isPrompt, isResult } from "../../../core/gates/fold.ts";
import { isFinished, type TaskView } from "../../../core/gates/view.ts";
import type { TaskState } from "../../../core/protocol/names.ts";
import { listSome, oneLine, plural } from "../../../platform/text.ts";
import { type History, modelOf } from "../history.ts";
import { gist, goalOf } from "../narration.ts";
import { roleName } from "../wording.ts";
import { type Content, type Html, html } from "./html.ts";
import { record } from "./record.ts";
import { pill, type Texts, TONES, timeline, toneOf } from "./timeline.ts";

export interface ShownTask extends History {
  view: TaskView;
}

const URGENCY: TaskState[] = ["escalated", "blocked", "stale", "approved", "open"];
const MAX_CARDS = 6;
const MAX_CAUSES = 4;
const MAX_DOTS = 12;

/** The unfinished tasks, those that hold work up first. */
export function openNow(tasks: ShownTask[]): Html {
  const open = newestFirst(tasks.filter(({ view }) => !isFinished(view))).sort(
    (a, b) => URGENCY.indexOf(a.view.state) - URGENCY.indexOf(b.view.state),
  );
  if (open.length === 0) return html`<p class="empty">Nothing is open.</p>`;
  const cards = (some: ShownTask[]): Html => html`<ul class="cards">${some.map(card)}</ul>`;
  const rest = open.slice(MAX_CARDS);
  const more = html`<details class="more"><summary>${plural(rest.length, "more open task")}</summary>${cards(rest)}</details>`;
  return html`${cards(open.slice(0, MAX_CARDS))}${rest.length > 0 && more}`;
}

export function taskRecords(tasks: ShownTask[], texts: Texts): Html[] {
  return newestFirst(tasks).map((shown) => {
    const { view, moments, task } = shown;
    const beats = moments.filter(({ entry }) => !isPrompt(entry)).slice(-MAX_DOTS);
    const track = html`<span class="track" aria-hidden="true">${beats.map((beat) => html`<i class="${toneOf(beat)}"></i>`)}</span>`;
    const summary = html`${statePill(view)} <b class="name">${view.id}</b> <span class="about">${goalOf(moments)}</span> ${track}`;
    const body = [facts(shown), timeline(moments, texts)];
    return record({ id: `task-${view.id}`, kind: "task", summary, time: task.updated, body });
  });
}

function newestFirst(tasks: ShownTask[]): ShownTask[] {
  return tasks.toSorted((a, b) => Date.parse(b.task.updated) - Date.parse(a.task.updated));
}

function statePill({ state }: TaskView): Html {
  return pill(state, TONES[state]);
}

function card({ view, moments }: ShownTask): Html {
  const causes = holds(view).map(([label, text]) => html`<p><b>${label}</b> ${oneLine(text, 220)}</p>`);
  const title = html`<h3><a href="#task-${view.id}">${view.id}</a> ${statePill(view)}</h3>`;
  return html`<li class="${TONES[view.state]}">${title}<p class="about">${goalOf(moments)}</p>${causes.slice(0, MAX_CAUSES)}${causes.length > MAX_CAUSES && html`<p class="about">And ${causes.length - MAX_CAUSES} more.</p>`}<p class="next"><b>Next</b> ${view.next}</p></li>`;
}

/** What holds a task up. */
function holds({ triggers = [], blockers, changed, note }: TaskView): [string, string][] {
  return [
    ...triggers.map((trigger): [string, string] => ["Escalated", trigger]),
    ...blockers.map(({ id, text }): [string, string] => [id, text]),
    ...(changed ? [["Changed", listSome(changed)] as [string, string]] : []),
    ...(note ? [["Note", note] as [string, string]] : []),
  ];
}

/** The short answer to "why did we believe this?": the claim, who approved it, and on what. */
function facts({ view, task, moments }: ShownTask): Html {
  const result = moments.findLast(({ entry }) => isResult(entry));
  const approval = task.approval && moments.findLast(({ entry }) => entry.scope === task.approval)?.entry;
  const files = Object.keys(task.approval?.files ?? {});
  const runs = moments.filter(({ entry }) => entry.type === "run").length;
  const failed = moments.filter(({ entry }) => entry.type === "run-end" && !entry.data?.ok).length;
  const by = approval && [
    roleName(approval.agent),
    approval.model && modelOf(approval),
    view.selfReported && "self-reported",
  ];
  const rows: [string, Content][] = [
    ["Last result", result && gist(result)],
    ["Approved by", by && `the ${by.filter(Boolean).join(", ")}`],
    ["On files", listSome(files, 8)],
    ["Runs", runs > 0 && `${runs} recorded${failed > 0 ? `, of which ${failed} failed` : ""}`],
    [`Why ${view.state}`, view.reason],
    ...holds(view).map(([label, text]): [string, Content] => [label, oneLine(text, 600)]),
    ["Next", !isFinished(view) && view.next],
  ];
  return html`<dl>${rows.map(([label, value]) => value && html`<dt>${label}</dt><dd>${value}</dd>`)}</dl>`;
}
