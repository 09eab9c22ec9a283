import type { Entry } from "../../../core/protocol/entry.ts";
import type { TaskState } from "../../../core/protocol/names.ts";
import { stepId } from "../../../core/records/record.ts";
import { localDay } from "../calendar.ts";
import { type Content, type Html, html } from "./html.ts";
import { pill, type Tone } from "./marks.ts";

interface CardParts {
  id: string;
  name: string;
  /** A task's state, or what else the card is. */
  kind: TaskState | "debate" | "panel" | "session";
  tone: Tone;
  /** A few quiet words after the name. */
  about?: Content;
  time?: string;
  /** What shows while the card is closed. */
  summary?: Content;
  body: Content;
}

/**
 * One item of a list, which opens. A browser that runs scripts takes `<noscript>` for plain text, so it builds no element
 * of the body until our script asks for that. One that runs none shows the body as it is.
 */
export function card({ id, name, kind, tone, about, time, summary, body }: CardParts): Html {
  const title = html`<a class="name" href="#${id}">${name}</a> ${pill(kind, tone)}`;
  const head = html`<span class="head">${title} <span class="about">${about}</span> <time>${time && localDay(time)}</time></span>`;
  const packed = html`<noscript><div class="body">${body}</div></noscript>`;

  return html`<details class="card ${tone}" id="${id}" data-kind="${kind}"><summary>${head}\n${summary}</summary>${packed}</details>`;
}

/** A headed part of a card's body. It is left out if it has no content. */
export function part(title: string, content: Content[]): Content {
  return content.length > 0 && html`<h3>${title}</h3>${content}`;
}

export function taskAnchor(id: string): string {
  return `task-${id}`;
}

export function runAnchor(cardId: string, runId: string | undefined): string {
  return `${cardId}/run-${runId}`;
}

/** A step has the same address in every clone and on every later page. */
export function stepAnchor(cardId: string, entry: Entry): string {
  return `${cardId}/${stepId(entry)}`;
}
