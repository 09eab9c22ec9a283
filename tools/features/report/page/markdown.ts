import { printable } from "../../../platform/text.ts";
import { Html } from "./html.ts";

/** A document's headings go under those of the page. */
const HEADING_SHIFT = 2;

/** Lays out a debate's or a panel's conclusion. HTML, images and links in it stay the text that was written. */
export async function markdownRenderer(): Promise<(text: string) => Html> {
  const { default: MarkdownIt } = await import("markdown-it");
  const parser = new MarkdownIt({ html: false }).disable([
    "image",
    "link",
    "autolink",
    "reference",
  ]);
  parser.core.ruler.push("shift-headings", ({ tokens }) => {
    for (const token of tokens)
      if (token.type.startsWith("heading_"))
        token.tag = `h${Math.min(6, Number(token.tag[1]) + HEADING_SHIFT)}`;
  });
  return (text) => new Html(printable(parser.render(text)));
}
