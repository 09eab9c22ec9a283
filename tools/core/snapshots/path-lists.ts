/** Small operations on lists of paths, and on records by path. */

export function without(paths: string[], unwanted: string[]): string[] {
  const set = new Set(unwanted);
  return paths.filter((path) => !set.has(path));
}

export function pick<T>(record: Record<string, T>, paths: string[]): Record<string, T> {
  const wanted = new Set(paths);
  return Object.fromEntries(Object.entries(record).filter(([path]) => wanted.has(path)));
}

export function omit<T>(record: Record<string, T>, paths: string[]): Record<string, T> {
  return pick(record, without(Object.keys(record), paths));
}
