/** `Map.groupBy`, with a type that knows that no group is empty. */
export function groupBy<T, K>(items: T[], keyOf: (item: T) => K): Map<K, [T, ...T[]]> {
  return Map.groupBy(items, keyOf) as Map<K, [T, ...T[]]>;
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
