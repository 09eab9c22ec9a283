import type { Entry } from "../../../core/protocol/entry.ts";
import { plural } from "../../../platform/text.ts";
import { isSeated } from "../digest.ts";
import { groupBy } from "../lists.ts";
import { type Html, html } from "./html.ts";
import { record } from "./record.ts";
import { pill, type Texts, timeline } from "./timeline.ts";

/** Each debate and panel, newest first: its latest conclusion laid out, then every turn as it was written. */
export function sittingRecords(entries: Entry[], texts: Texts): Html[] {
  return [...groupBy(entries.filter(isSeated), ({ thread }) => thread)].reverse().map(([thread, turns]) => {
    const [opening] = turns;
    const conclusion = turns.findLast(({ type }) => type === "synthesis");
    const kind = opening.type === "committee" ? pill("panel", "senior") : pill("debate", "work");
    const summary = html`${kind} <b class="name">${opening.summary}</b> <span class="about">${conclusion?.summary ?? "It has no conclusion."}</span>`;
    const laidOut = conclusion && html`<article>${texts.markdown(texts.of(conclusion))}</article>`;
    const body = [laidOut, steps(turns, texts)];
    return record({ id: `thread-${thread}`, kind: "sitting", summary, time: opening.time, body });
  });
}

/** Entries of no task, by session: other agents' work, notes and runs. A search should find these too. */
export function looseRecords(entries: Entry[], texts: Texts): Html[] {
  return [...groupBy(entries, ({ session }) => session)].reverse().map(([session, loose]) => {
    const summary = html`${pill("session", "plain")} <b class="name">${plural(loose.length, "entry", "entries")}</b> <span class="about">${session}</span>`;
    const body = steps(loose, texts);
    return record({ id: `session-${session}`, kind: "session", summary, time: loose[0].time, body });
  });
}

function steps(entries: Entry[], texts: Texts): Html {
  return timeline(
    entries.map((entry) => ({ entry })),
    texts,
  );
}
