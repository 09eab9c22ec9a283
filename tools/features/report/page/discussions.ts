import type { Entry } from "../../../core/protocol/entry.ts";
import { plural } from "../../../platform/text.ts";
import { groupBy } from "../lists.ts";
import { runsIn } from "../runs.ts";
import { card, part } from "./card.ts";
import { evidence } from "./evidence.ts";
import { type Html, html } from "./html.ts";
import { prose } from "./marks.ts";
import { type PageTexts, timeline } from "./timeline.ts";

/** Each debate and panel, newest first: its latest conclusion laid out, then every turn as it was written. */
export function discussionCards(entries: Entry[], texts: PageTexts): Html[] {
  return [...groupBy(entries, ({ thread }) => thread)].reverse().map(([thread, turns]) => {
    const id = `thread-${thread}`;
    const [{ type, time, summary: name = id }] = turns;
    const [kind, tone] =
      type === "committee" ? (["panel", "senior"] as const) : (["debate", "work"] as const);

    const conclusion = turns.findLast((turn) => turn.type === "synthesis");
    const summary = html`<span class="words">${prose(conclusion?.summary ?? "It has no conclusion.")}</span>`;
    const laidOut =
      conclusion && html`<article>${texts.markdown(texts.messageOf(conclusion))}</article>`;

    const moments = turns.map((entry) => ({ entry }));
    const body = [laidOut, part("Turns", [timeline(id, moments, texts)])];
    return card({ id, name, kind, tone, time, summary, body });
  });
}

/** Entries of no task, by session: other agents' work, notes and runs. A search should find these too. */
export function sessionCards(entries: Entry[], texts: PageTexts): Html[] {
  return [...groupBy(entries, ({ session }) => session)].reverse().map(([session, loose]) => {
    const id = `session-${session}`;
    const name = plural(loose.length, "entry", "entries");

    const moments = loose.map((entry) => ({ entry }));
    const body = [
      part("Runs", evidence(id, runsIn(moments, entries))),
      part("Steps", [timeline(id, moments, texts)]),
    ];
    return card({
      id,
      name,
      kind: "session",
      tone: "plain",
      about: session,
      time: loose[0].time,
      body,
    });
  });
}
