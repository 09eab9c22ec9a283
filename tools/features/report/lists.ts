/** The items under each key, in the order of first appearance. */
export function groupBy<T, K>(items: T[], keyOf: (item: T) => K): Map<K, [T, ...T[]]> {
  const groups = new Map<K, [T, ...T[]]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

export function sum<T>(items: T[], value: (item: T) => number | boolean): number {
  return items.reduce((total, item) => total + Number(value(item)), 0);
}

/** The median of the values that are known, or null if none is. */
export function median(values: (number | undefined)[]): number | null {
  const sorted = Float64Array.from(values.filter((value) => value !== undefined)).sort();
  const [low, high] = [sorted[(sorted.length - 1) >> 1], sorted[sorted.length >> 1]];
  return low === undefined || high === undefined ? null : (low + high) / 2;
}
