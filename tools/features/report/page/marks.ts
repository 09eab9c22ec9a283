import type { ComparisonVerdict } from "../../../core/protocol/comparison.ts";
import type { TaskState, Verdict } from "../../../core/protocol/names.ts";
import { type Content, type Html, html } from "./html.ts";

export type Tone = "good" | "bad" | "ask" | "senior" | "work" | "plain";

/** One colour means one thing, in pills, charts and timelines alike. A word always goes with it. */
export const TONES: Record<TaskState | Verdict | ComparisonVerdict, Tone> = {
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
  better: "good",
  worse: "bad",
  same: "plain",
  unclear: "ask",
  "different-output": "bad",
  failed: "bad",
};

const CODE_OR_BOLD = /((?<!`)`[^`\n]{1,500}`(?!`)|(?<![\w*])\*\*[^\s*][^*`\n]{0,500}\*\*(?![\w*]))/;

export function pill(word: string, tone: Tone): Html {
  return html`<span class="pill ${tone}">${word}</span>`;
}

/** A labelled line. It is a span, since it also stands in a card's summary. */
export function remark(tone: Tone, label: Content, text: Content): Html {
  return html`<span class="remark ${tone}"><b>${label}</b> <span>${text}</span></span>\n`;
}

/** A model's words with their code spans and bold set as such. `words` may mark up the text within and between them. */
export function prose(text: string, words: (text: string) => Content = String): Content {
  return text.split(CODE_OR_BOLD).map((part, i) => {
    if (i % 2 === 0) return words(part);
    if (part.startsWith("`")) return html`<code>${words(part.slice(1, -1))}</code>`;
    return html`<strong>${words(part.slice(2, -2))}</strong>`;
  });
}

/** Content that opens on a click. */
export function more(label: string, content: Content): Html {
  return html`<details class="more"><summary>${label}</summary>${content}</details>`;
}
