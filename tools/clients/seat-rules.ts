import { statSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import type { PathRules } from "../core/protocol/seat.ts";
import { diskPath, literalPattern } from "../features/discussions/seats/hidden.ts";
import { ifPresent, isInside, readText, realPath } from "../platform/files.ts";

/** A pattern from `anchored`. Of those that match a file, the last decides. */
export interface OrderedRule {
  pattern: string;
  denies: boolean;
}

type Table = Record<string, unknown>;

/** A gitignore pattern that starts at a folder, as patterns from the top of the disk. Links on the way are followed too. */
export function anchored(folder: string, pattern: string): string[] {
  const parts = pattern.split("/");
  const firstWild = parts.findIndex((part) => /[*?[\\]/.test(part));
  const literal = firstWild < 0 ? parts : parts.slice(0, firstWild);
  const wild = parts.slice(literal.length);

  const start = join(folder, ...literal);
  const spellings = new Set([start, resolved(start)]);
  return [...spellings].map((path) =>
    [literalPattern(diskPath(path)).replace(/\/$/, ""), ...wild].join("/"),
  );
}

/** The same for a pattern that may also be absolute, or start at the user's home. */
export function anchoredAnywhere(folder: string, pattern: string): string[] {
  const inHome = /^(?:~|\$HOME)(?:\/(.*))?$/.exec(pattern);
  if (inHome) return anchored(homedir(), inHome[1] ?? "");

  return anchored(pattern.startsWith("/") ? "/" : folder, pattern);
}

/** Git never looks inside an ignored folder, so where a later rule may allow a file, no folder is ignored. */
export function lastMatchWins(rules: OrderedRule[]): PathRules[] {
  const firstDenial = rules.findIndex(({ denies }) => denies);
  if (firstDenial < 0) return [];

  const relevant = rules.slice(firstDenial);
  const lines = relevant.map(({ pattern, denies }) => (denies ? pattern : `!${pattern}`));
  return [relevant.every(({ denies }) => denies) ? lines : [...lines, "!*/"]];
}

/** The folders whose settings an agent may have loaded: from the top of the project down to where this command runs. */
export function settingsFolders(root: string, folder = realPath(process.cwd())): string[] {
  if (!isInside(root, folder) || resolve(root) === folder) return [root];
  return [...settingsFolders(root, dirname(folder)), folder];
}

/** A sandbox puts a device in the place of a settings file that does not exist, so that nobody creates it. */
export function readSettingsFile(path: string): string | undefined {
  return ifPresent(() => statSync(path).isFile()) ? readText(path) : undefined;
}

/** Layers of settings as one. Tables merge, and for any other value the later layer wins. */
export function mergeLayers<Layer extends object>(layers: Layer[]): Layer {
  const merged: Table = {};
  for (const [key, value] of layers.flatMap((layer) => Object.entries(layer))) {
    const earlier = merged[key];
    merged[key] =
      isTable(earlier) && isTable(value) ? mergeLayers([earlier, value]) : (value ?? earlier);
  }
  return merged as Layer;
}

/** Whether a name fits a pattern in which `*` stands for any text. */
export function fitsWildcard(name: string, pattern: string): boolean {
  const parts = pattern.split("*").map(RegExp.escape);
  return new RegExp(`^${parts.join(".*")}$`).test(name);
}

function resolved(path: string): string {
  try {
    return realPath(path);
  } catch {
    // A rule may well name a folder that this user cannot enter.
    return path;
  }
}

function isTable(value: unknown): value is Table {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
