import { plural } from "../../../platform/text.ts";
import type { BlockerHistory } from "../blockers.ts";
import type { Moment } from "../history.ts";
import { roleName } from "../wording.ts";
import { part, stepAnchor, taskAnchor } from "./card.ts";
import { evidence } from "./evidence.ts";
import { type Content, type Html, html } from "./html.ts";
import { more, pill, prose } from "./marks.ts";
import type { ShownTask } from "./shown-task.ts";
import { type PageTexts, timeline } from "./timeline.ts";

const FIRST_FILES = 20;

/** The answer to "why do we believe this?": the evidence, the objections, the files, and then every step. */
export function taskBody(task: ShownTask, texts: PageTexts): Content {
  const { view, moments, runs, blockers } = task;
  const id = taskAnchor(view.id);
  if (moments.length === 0) return html`<p class="hint">This clone has none of its steps.</p>`;

  return [
    part(runs.length > 1 ? "Evidence, newest first" : "Evidence", evidence(id, runs)),
    part(
      "Blockers",
      blockers.map((history) => blockerThread(id, history)),
    ),
    part("Files", fileList(task)),
    part("Steps", [timeline(id, moments, texts)]),
  ];
}

function blockerThread(cardId: string, { blocker, raised, remarks }: BlockerHistory): Html {
  const row = (moment: Moment, text: string): Html => {
    const speaker = html`<a href="#${stepAnchor(cardId, moment.entry)}">${roleName(moment.entry.agent)}</a>`;
    const aside =
      moment !== raised && moment.note && html` <span class="hint">${moment.note}</span>`;
    return html`<dt>${speaker}</dt><dd>${prose(text || (moment.entry.verdict ?? ""))}${aside}</dd>`;
  };

  const [word, tone] = blocker.settled
    ? (["settled", "good"] as const)
    : (["open", "bad"] as const);
  const rows = [row(raised, blocker.text), remarks.map(({ moment, text }) => row(moment, text))];
  return html`<div class="blocker ${tone}"><p><b>${blocker.id}</b> ${pill(word, tone)}</p><dl>${rows}</dl></div>`;
}

/** Files that have changed come first. */
function fileList({ view, files }: ShownTask): Content[] {
  const changed = new Set(view.changedSince ?? view.changed);
  const ordered = [...changed, ...files.filter((path) => !changed.has(path))];
  if (ordered.length === 0) return [];

  const item = (path: string): Html =>
    html`<li><code>${path}</code> ${changed.has(path) && pill("changed", "ask")}</li>`;
  const list = (paths: string[]): Html => html`<ul class="files">${paths.map(item)}</ul>`;

  const rest = ordered.slice(FIRST_FILES);
  return [
    list(ordered.slice(0, FIRST_FILES)),
    rest.length > 0 && more(plural(rest.length, "more file"), list(rest)),
  ];
}
