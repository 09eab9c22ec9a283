import { entryFolder, LOG_FOLDER } from "../../../core/archive/session.ts";
import type { Verification } from "../../../core/archive/verify.ts";
import { isFinished, type TaskView } from "../../../core/gates/view.ts";
import type { Entry } from "../../../core/protocol/entry.ts";
import type { TaskState } from "../../../core/protocol/names.ts";
import { listSome, plural } from "../../../platform/text.ts";
import { groupBy } from "../lists.ts";
import type { Statistics } from "../statistics.ts";
import { isDiscussion } from "../units.ts";
import { discussionCards, sessionCards } from "./discussions.ts";
import { type Content, type Html, html } from "./html.ts";
import { remark } from "./marks.ts";
import { models } from "./models.ts";
import type { ShownTask } from "./shown-task.ts";
import { taskCard } from "./task-card.ts";
import type { PageTexts } from "./timeline.ts";

/** Unfinished tasks, those that hold work up first. */
export const OPEN_STATES: TaskState[] = ["escalated", "blocked", "stale", "approved", "open"];
const MAX_NAMED = 20;

export interface PageContent {
  name: string;
  /** The filter, as its options. */
  options: string;
  statistics: Statistics;
  tasks: ShownTask[];
  /** The tasks that the filter leaves out. */
  leftOut: TaskView[];
  entries: Entry[];
  verification: Verification;
  texts: PageTexts;
}

export interface PageSection {
  id: string;
  title: string;
  /** Its name in the bar, if it has a link there. */
  link?: string;
  content: Content;
}

/** What is open, what is known and what failed come first. Each task is in one of those three. */
export function sectionsOf(page: PageContent): PageSection[] {
  const { statistics, tasks, entries, texts } = page;
  const newestFirst = tasks.toSorted(
    (a, b) => Date.parse(b.time ?? "0") - Date.parse(a.time ?? "0"),
  );
  const inState = (...states: TaskState[]): Html[] =>
    newestFirst
      .filter(({ view }) => states.includes(view.state))
      .map((task) => taskCard(task, texts));

  const told = new Set(tasks.flatMap(({ moments }) => moments.map(({ entry }) => entry)));
  const loose = entries.filter((entry) => !told.has(entry) && !isDiscussion(entry));
  const debates = discussionCards(entries.filter(isDiscussion), texts);

  const open = list(OPEN_STATES.flatMap((state) => inState(state)));
  const nothingKnown = tasks.length > 0 && html`<p class="empty">No claim has been accepted.</p>`;
  const established = list(inState("accepted", "waived")) || nothingKnown;

  const sections: PageSection[] = [
    {
      id: "open",
      link: "Open",
      title: "Open",
      content: [outsideFilter(page), open || nothingOpen(page)],
    },
    { id: "established", link: "Established", title: "Established", content: established },
    {
      id: "dead-ends",
      link: "Dead ends",
      title: "Dead ends",
      content: list(inState("dropped", "overturned")),
    },
    { id: "debates", link: "Debates", title: "Debates and panels", content: list(debates) },
    {
      id: "models",
      link: "Models",
      title: "Models",
      content: statistics.overall.tasks > 0 && models(statistics),
    },
    { id: "other", title: "Outside any task", content: list(sessionCards(loose, texts)) },
    { id: "verify", title: "Check of the archive", content: check(page) },
  ];
  return sections.filter(({ content }) => content);
}

function list(cards: Html[]): Content {
  return cards.length > 0 && html`<div class="cards">${cards}</div>`;
}

function nothingOpen({ tasks, options, verification }: PageContent): Html {
  const none = options ? `No task fits ${options}.` : "No tasks yet.";
  const closed = options ? `Every task that fits ${options} is closed.` : "Nothing is open.";
  const unknown =
    verification.entries === 0 && " Work under way has no record until it is blocked or closed.";
  return html`<p class="empty">${tasks.length > 0 ? [closed, unknown] : none}</p>`;
}

/** A filtered page may be shared, so it gives no words of other tasks, and IDs only of those that hold work up. */
function outsideFilter({ leftOut }: PageContent): Content {
  const unfinished = leftOut.filter((view) => !isFinished(view));
  const byState = groupBy(unfinished, ({ state }) => state);

  const facts = OPEN_STATES.flatMap((state) => {
    const ids = byState.get(state)?.map(({ id }) => id);
    if (!ids) return [];

    const names = state === "open" || state === "approved" ? "" : `: ${listSome(ids, MAX_NAMED)}`;
    return `${plural(ids.length, "task is", "tasks are")} ${state}${names}.`;
  });
  return (
    facts.length > 0 &&
    html`<p class="notice">${remark("bad", "Outside this filter", facts.join(" "))}</p>`
  );
}

function check({ verification: { entries, problems, repairs }, options }: PageContent): Content {
  if (entries + problems.length === 0) {
    return html`<p class="empty">This page draws on no archive. It shows what the committed records and receipts hold.</p>`;
  }

  const where = options ? " in the sessions that this page draws on" : "";
  const meaning =
    problems.length > 0
      ? "The figures and texts above may be wrong."
      : "None is edited, missing or out of order.";
  const found = problems.map(({ session, seq, problem, remedy }) =>
    remark("bad", `${session}/${LOG_FOLDER}/${entryFolder(seq)}`, `${problem}. ${remedy}`),
  );

  return [
    html`<p>Checked ${plural(entries, "entry", "entries")}${where}: ${plural(problems.length, "problem")}. ${meaning}</p>`,
    found,
    repairs.map((repair) => html`<p class="hint">${repair}</p>`),
  ];
}
