const MONTHS =
  "january february march april may june july august september october november december".split(
    " ",
  );

export const DAY_RULE = "Write a day of the calendar as YYYY-MM-DD, such as 2026-03-01.";

/** A moment on the user's own clock, as "YYYY-MM-DD HH:MM". Session folders are named by that clock too. */
export function localTime(time: string): string {
  const moment = new Date(time);
  return new Date(moment.getTime() - moment.getTimezoneOffset() * 60_000)
    .toISOString()
    .slice(0, 16)
    .replace("T", " ");
}

export function localDay(time: string): string {
  return localTime(time).slice(0, 10);
}

/** A day as people type it, as YYYY-MM-DD. 01/02/2026 is two different days, so it is none. */
export function parseDay(text: string): string | undefined {
  const words = text.toLowerCase().match(/\d+|[a-z]+/g) ?? [];
  const parts = words.filter((word) => !/^(?:st|nd|rd|th)$/.test(word));
  const named = parts.find((part) => /\D/.test(part));
  const compact =
    parts.length === 1 ? /^(\d{4})(\d\d)(\d\d)$/.exec(parts[0] ?? "")?.slice(1) : undefined;
  const month =
    named && named.length >= 3 ? MONTHS.findIndex((name) => name.startsWith(named)) + 1 : 0;
  const [long, short, ...more] = parts
    .filter((part) => part !== named)
    .sort((a, b) => b.length - a.length);
  const ordered = compact ?? (named ? [long ?? "", String(month), short ?? "", ...more] : parts);
  const day = ordered.map((part) => part.padStart(2, "0")).join("-");
  const date = new Date(`${day}T00:00:00Z`);
  return /^\d{4}-\d\d-\d\d$/.test(day) && date.toJSON()?.startsWith(day) ? day : undefined;
}
