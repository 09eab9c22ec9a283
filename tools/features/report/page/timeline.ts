import { entryFolder, LOG_FOLDER } from "../../../core/archive/session.ts";
import { isPrompt, isReply } from "../../../core/gates/fold.ts";
import { type Entry, totalTokens } from "../../../core/protocol/entry.ts";
import type { TaskState, Verdict } from "../../../core/protocol/names.ts";
import { oneLine } from "../../../platform/text.ts";
import { localDay, localTime } from "../calendar.ts";
import { type Moment, modelOf } from "../history.ts";
import { deed, gist } from "../narration.ts";
import { amount, span } from "../wording.ts";
import { type Html, html } from "./html.ts";

/** The messages, with their secrets masked. */
export interface Texts {
  of(entry: Entry): string;
  markdown(text: string): Html;
}

export type Tone = "good" | "bad" | "ask" | "senior" | "work" | "plain";

/** One colour means one thing, in pills, charts and timelines alike. A word always goes with it. */
export const TONES: Record<TaskState | Verdict, Tone> = {
  open: "work",
  blocked: "bad",
  escalated: "senior",
  approved: "good",
  stale: "ask",
  accepted: "good",
  waived: "ask",
  dropped: "plain",
  overturned: "bad",
  APPROVE: "good",
  "REQUEST CHANGES": "bad",
  "REQUEST EVIDENCE": "ask",
  "UPHOLD REVIEWER": "work",
  "OVERTURN REVIEWER": "senior",
  REFRAME: "plain",
};

/** Their deed already says what the task became. */
const CLOSINGS = ["accept", "waive", "drop", "overturn"];

export function pill(word: string, tone: Tone): Html {
  return html`<span class="pill ${tone}">${word}</span>`;
}

export function timeline(moments: Moment[], texts: Texts): Html {
  return html`<ol class="timeline">${moments.map((moment, i) => step(moment, moments[i - 1], texts))}</ol>`;
}

export function toneOf({ entry, became }: Moment): Tone {
  if (entry.verdict) return TONES[entry.verdict];
  if (entry.type === "failure" || (entry.type === "run-end" && !entry.data?.ok)) return "bad";
  if (entry.type === "result") return "work";
  return became && !isPrompt(entry) ? TONES[became] : "plain";
}

function step(moment: Moment, previous: Moment | undefined, texts: Texts): Html {
  const { entry, round, opens, became } = moment;
  const [day, clock] = localTime(entry.time).split(" ");
  const sameDay = previous && localDay(previous.entry.time) === day;
  const marks = [
    opens && round && pill(round, "plain"),
    entry.verdict && pill(entry.verdict, TONES[entry.verdict]),
    became && !CLOSINGS.includes(entry.type) && html`<span class="became">now ${became}</span>`,
  ].map((mark) => mark && html`${mark} `);
  const said = gist(moment);
  const head = html`<span class="deed"><b>${deed(entry)}</b> ${marks}<time>${!sameDay && `${day} `}${clock}</time></span>`;
  // A browser drops one line break after <pre>, so this one keeps the message's own.
  const exact = html`<pre>\n${texts.of(entry)}</pre><p class="source">${source(entry)}</p>`;
  return html`<li class="${toneOf(moment)}"><details class="step"><summary>${head}${said && html` <span class="gist">${said}</span>`}</summary>${exact}</details>${effects(moment)}</li>`;
}

function effects({ raised = [], settled = [], triggers = [], note }: Moment): Html[] {
  const line = (tone: Tone, label: string, text: string): Html =>
    html`<p class="effect ${tone}"><b>${label}</b> ${oneLine(text, 400)}</p>`;
  return [
    ...settled.map(({ id, text }) => line("good", `${id} settled`, text)),
    ...raised.map(({ id, text }) => line("bad", `${id} raised`, text)),
    ...triggers.map((trigger) => line("senior", "Escalated", trigger.text)),
    ...(note ? [line("ask", "No effect", note)] : []),
  ];
}

function source(entry: Entry): string {
  const { model, tokens, began, time, origin, session, seq } = entry;
  return [
    model && modelOf(entry),
    tokens && totalTokens(tokens) > 0 && `${amount(totalTokens(tokens))} tokens`,
    began && span(Date.parse(time) - Date.parse(began)),
    origin === "manual" && (isReply(entry) || isPrompt(entry)) && "logged by hand",
    `${session}/${LOG_FOLDER}/${entryFolder(seq)}`,
  ]
    .filter(Boolean)
    .join(" · ");
}
