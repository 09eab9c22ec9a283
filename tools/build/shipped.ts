import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";

const SHIPPED = ["AGENTS.md", ".claude/agents", ".claude/skills", ".githooks"];

/** The prompts and hooks by their path in this repository. They are bundled so that an installed kit needs no package. */
export function shippedFiles(root: string): Record<string, string> {
  const walk = (path: string): string[] =>
    statSync(join(root, path)).isDirectory()
      ? readdirSync(join(root, path)).flatMap((name) => walk(`${path}/${name}`))
      : [path];
  const paths = SHIPPED.filter((path) => existsSync(join(root, path))).flatMap(walk);
  return Object.fromEntries(paths.sort().map((path) => [path, readFileSync(join(root, path), "utf8")]));
}
