import { plural } from "../../platform/text.ts";
import type { Entry } from "../../protocol/entry.ts";
import { localDay } from "../calendar.ts";
import { isSeated } from "../digest.ts";
import { groupBy } from "../lists.ts";
import { type Html, html } from "./html.ts";
import { pill, type Texts, timeline } from "./timeline.ts";

/** Each debate and panel, newest first: its latest conclusion laid out, then every turn as it was written. */
export function sittingRecords(entries: Entry[], texts: Texts): Html[] {
  return [...groupBy(entries.filter(isSeated), ({ thread }) => thread)].reverse().map(([thread, turns]) => {
    const [opening] = turns;
    const conclusion = turns.findLast(({ type }) => type === "synthesis");
    const kind = opening.type === "committee" ? pill("panel", "senior") : pill("debate", "work");
    const summary = html`${kind} <b class="name">${opening.summary}</b> <span class="about">${conclusion?.summary ?? "It has no conclusion."}</span> <time class="day">${localDay(opening.time)}</time>`;
    const laidOut = conclusion && html`<article>${texts.markdown(texts.of(conclusion))}</article>`;
    return html`<details class="record wordy" id="thread-${thread}"><summary>${summary}</summary><div class="body">${laidOut}${steps(turns, texts)}</div></details>`;
  });
}

/** Entries of no task, by session: other agents' work, notes and runs. A search should find these too. */
export function looseRecords(entries: Entry[], texts: Texts): Html[] {
  return [...groupBy(entries, ({ session }) => session)].reverse().map(([session, loose]) => {
    const summary = html`${pill("session", "plain")} <b class="name">${plural(loose.length, "entry", "entries")}</b> <span class="about">${session}</span> <time class="day">${localDay(loose[0].time)}</time>`;
    return html`<details class="record"><summary>${summary}</summary><div class="body">${steps(loose, texts)}</div></details>`;
  });
}

function steps(entries: Entry[], texts: Texts): Html {
  return timeline(
    entries.map((entry) => ({ entry })),
    texts,
  );
}
