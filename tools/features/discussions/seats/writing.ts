import { oneLine } from "../../../platform/text.ts";

/** Someone's words as one line of Markdown. Inline code is kept, nothing else is markup, and p < 0.05 stays legible. */
export function prose(text: string): string {
  return oneLine(text)
    .replace(
      /(?<!`)`[^`]+`(?!`)|[\\[\]`~]|<(?!=? |=?[\d.]+(?:[ ,)]|$))|(?<! )\*|\*(?! )|&(?=#?\w+;)|(?<![\p{L}\d])_|_(?![\p{L}\d])/gu,
      (found) => (found.length > 1 ? found : `\\${found}`),
    )
    .replace(/^(?:\d+(?=[.)](?: |$))|(?=[#>]|[-+](?:[ -]|$)))/, "$&\\");
}

/** The parts that apply, one after the other. */
export function joined(parts: (string | false | undefined)[], between = "\n"): string {
  return parts.filter(Boolean).join(between);
}

/** A heading with its blocks, or nothing if there are none. */
export function section(title: string, blocks: string[]): string[] {
  return blocks.length > 0 ? [`## ${title}`, ...blocks] : [];
}

/** A list as one block, or nothing if it is empty. */
export function bullets(items: string[]): string[] {
  return items.length > 0 ? [items.map((item) => `- ${item}`).join("\n")] : [];
}

/** Other people's text in a prompt, between tags that it cannot close. */
export function quoted(
  tag: string,
  text: string,
  attributes: Record<string, string | number> = {},
): string {
  const labels = Object.entries(attributes).map(
    ([key, value]) => ` ${key}=${JSON.stringify(value)}`,
  );
  return `<${tag}${labels.join("")}>\n${text.replaceAll(`</${tag}>`, `<\\/${tag}>`)}\n</${tag}>`;
}
