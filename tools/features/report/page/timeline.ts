import { entryFolder, LOG_FOLDER } from "../../../core/archive/session.ts";
import { isPrompt, isReply } from "../../../core/gates/fold.ts";
import { type Entry, FROM_RECORD, totalTokens } from "../../../core/protocol/entry.ts";
import { isFailedRun } from "../../../core/protocol/run.ts";
import { recordPath, runId } from "../../../core/records/record.ts";
import { localDay, localTime } from "../calendar.ts";
import { type Moment, modelOf } from "../history.ts";
import { actionText, gist, roundName } from "../narration.ts";
import { amount, span } from "../wording.ts";
import { stepAnchor } from "./card.ts";
import { type Content, type Html, html } from "./html.ts";
import { pill, prose, remark, TONES, type Tone } from "./marks.ts";

/** The messages, with their secrets masked. */
export interface PageTexts {
  messageOf(entry: Entry): string;
  markdown(text: string): Html;
}

/** Their action already says what the task became. */
const CLOSINGS = ["accept", "waive", "drop", "overturn"];

/** Every step, each of which opens to its exact text. */
export function timeline(cardId: string, moments: Moment[], texts: PageTexts): Html {
  const steps = moments.map((moment, i) => {
    const { entry } = moment;
    const id = stepAnchor(cardId, entry);
    const said = saidIn(moment);
    const summary = html`${head(id, moment, moments[i - 1])}${said && html` <span class="gist">${said}</span>`}`;

    // A browser drops one line break after <pre>, so this one keeps the message's own.
    const exact = html`<pre>\n${texts.messageOf(entry)}</pre><p class="source">${source(entry)}</p>`;
    return html`<li class="${toneOf(moment)}"><details class="step" id="${id}"><summary>${summary}</summary>${exact}</details>${effects(moment)}</li>`;
  });

  return html`<ol class="timeline">${steps}</ol>`;
}

/** A command is no prose: its backticks and stars are part of it. */
function saidIn(moment: Moment): Content {
  const run = runId(moment.entry);
  const said = gist(moment);
  return run ? [run, said].filter(Boolean).join(": ") : said && prose(said);
}

function toneOf({ entry, became, unreviewed }: Moment): Tone {
  if (entry.verdict) return TONES[entry.verdict];
  if (entry.type === "failure" || isFailedRun(entry)) return "bad";
  if (unreviewed) return "ask";
  if (entry.type === "result") return "work";
  return became && !isPrompt(entry) ? TONES[became] : "plain";
}

function head(id: string, moment: Moment, previous: Moment | undefined): Html {
  const { entry, round, opens, became, unreviewed, raised = [], settled = [] } = moment;
  const [day, clock] = localTime(entry.time).split(" ");
  const sameDay = previous && localDay(previous.entry.time) === day;

  const changes = [
    ...settled.map((blocker) => `${blocker.id} settled`),
    ...raised.map((blocker) => `${blocker.id} raised`),
    ...(became && !CLOSINGS.includes(entry.type) ? [`now ${became}`] : []),
  ];
  const marks = [
    opens && round && pill(roundName(round), "plain"),
    entry.verdict && pill(entry.verdict, TONES[entry.verdict]),
    unreviewed && pill("unreviewed", "ask"),
    changes.length > 0 && html`<span class="hint">${changes.join(", ")}</span>`,
  ].map((mark) => mark && html`${mark} `);

  const link = html`<a href="#${id}" title="Link to this step"><time>${!sameDay && `${day} `}${clock}</time></a>`;
  return html`<span class="action"><b>${actionText(entry)}</b> ${marks}${link}</span>`;
}

function effects({ triggers = [], note }: Moment): Html[] {
  const escalations = triggers.map(({ text }) => remark("senior", "Escalated", prose(text)));
  return note ? [...escalations, remark("ask", "No effect", note)] : escalations;
}

function source(entry: Entry): string {
  const { model, tokens, began, time, origin, session, seq, task = "" } = entry;
  return [
    model && modelOf(entry),
    tokens && totalTokens(tokens) > 0 && `${amount(totalTokens(tokens))} tokens`,
    began && span(Date.parse(time) - Date.parse(began)),
    origin === "manual" && (isReply(entry) || isPrompt(entry)) && "logged by hand",
    session === FROM_RECORD ? recordPath(task) : `${session}/${LOG_FOLDER}/${entryFolder(seq)}`,
  ]
    .filter(Boolean)
    .join(" · ");
}
