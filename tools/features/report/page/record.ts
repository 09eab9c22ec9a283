import { localDay } from "../calendar.ts";
import { type Content, type Html, html } from "./html.ts";

interface RecordParts {
  id: string;
  kind: "task" | "sitting" | "session";
  summary: Content;
  time: string;
  body: Content;
}

/**
 * One row of a list, which opens. A browser that runs scripts takes `<noscript>` for plain text, so it builds no element
 * of the body until our script asks for that. One that runs none shows the body as it is.
 */
export function record({ id, kind, summary, time, body }: RecordParts): Html {
  const row = html`<summary>${summary} <time class="day">${localDay(time)}</time></summary>`;
  return html`<details class="record ${kind}" id="${id}">${row}<noscript><div class="body">${body}</div></noscript></details>`;
}
