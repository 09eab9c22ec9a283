import { KIT_FILES } from "../protocol/layout.ts";

/** The kit's own files, as patterns that match only from the top of the project. */
export const KIT_PATTERNS = KIT_FILES.map((glob) => `/${glob}`);

/** The paths that these patterns match, by the rules of `.gitignore`. */
export async function matching(patterns: string[], paths: string[]): Promise<string[]> {
  if (patterns.length === 0 || paths.length === 0) return [];

  const { default: ignore } = await import("ignore");
  // Git ignores case where the file system does.
  const ignorecase = process.platform === "darwin" || process.platform === "win32";
  const rules = ignore({ ignorecase, allowRelativePaths: true }).add(gitignoreLines(patterns));
  return paths.filter((path) => rules.ignores(path));
}

/** Patterns as git takes them. People also write `./a`, `a\b` and `*.{c,h}`, which would protect nothing in silence. */
export function gitignoreLines(patterns: string[]): string[] {
  const spelt = patterns.map((pattern) =>
    pattern.replace(/\\(?=\w)/g, "/").replace(/^(!?)\.\//, "$1/"),
  );
  return spelt.flatMap((pattern) => [...new Set([pattern, ...alternatives(pattern)])]);
}

function alternatives(pattern: string): string[] {
  const [, before, choices, after] = /^(.*?)\{([^{}]*,[^{}]*)\}(.*)$/.exec(pattern) ?? [];
  if (choices === undefined) return [pattern];
  return choices.split(",").flatMap((choice) => alternatives(`${before}${choice}${after}`));
}
