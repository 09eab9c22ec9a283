/** A count, its base, and the 95% Wilson interval of its share. With no base, the share is null and anything is possible. */
export interface Rate {
  count: number;
  of: number;
  share: number | null;
  low: number;
  high: number;
}

/** Fewer tasks than this give no diagnosis and no comparison, however alike they are. */
export const MIN_TASKS = 10;
const Z = 1.959964;

export function rate(count: number, of: number): Rate {
  if (of === 0) return { count, of, share: null, low: 0, high: 1 };
  const centre = (count + Z ** 2 / 2) / (of + Z ** 2);
  const half = (Z * Math.sqrt((count * (of - count)) / of + Z ** 2 / 4)) / (of + Z ** 2);
  return {
    count,
    of,
    share: count / of,
    low: count === 0 ? 0 : centre - half,
    high: count === of ? 1 : centre + half,
  };
}

export interface Difference {
  change: number;
  low: number;
  high: number;
  finding: "lower" | "higher" | "unclear";
}

/** How `after` differs from `before`, with Newcombe's 95% interval. Null if either has too few tasks. */
export function difference(before: Rate, after: Rate): Difference | null {
  if (before.of < MIN_TASKS || after.of < MIN_TASKS) return null;
  const [was, is] = [before.count / before.of, after.count / after.of];
  const change = is - was;
  const low = change - Math.hypot(is - after.low, before.high - was);
  const high = change + Math.hypot(after.high - is, was - before.low);
  return { change, low, high, finding: high < 0 ? "lower" : low > 0 ? "higher" : "unclear" };
}
