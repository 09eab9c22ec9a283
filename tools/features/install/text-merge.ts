import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { temporaryFolder } from "../../platform/files.ts";
import { lineEnd } from "./content.ts";

const MAX_LINES = 200;

export interface Merge {
  /** In the user's line ends. Where both sides changed a line, it has the user's. */
  text: string;
  hasConflict: boolean;
}

/** Git's three-way merge of the user's edits and the kit's changes to the same `base`. */
export async function mergeTexts(base: string, users: string, kits: string): Promise<Merge> {
  const texts = { base, users, kits };
  const merge = (...options: string[]): Promise<GitResult> =>
    gitOn(texts, ["merge-file", "--stdout", ...options, "users", "base", "kits"]);

  const tried = await merge();
  const hasConflict = tried.exitCode !== 0;
  const merged = hasConflict ? await merge("--ours") : tried;
  if (merged.exitCode !== 0) throw new Error(`git merge-file failed: ${merged.stderr}`);

  const mark = users.startsWith("\ufeff") ? "\ufeff" : "";
  return { text: mark + `${merged.stdout}\n`.replaceAll("\n", lineEnd(users)), hasConflict };
}

/** The hunks that lead from one text to the other. */
export async function difference(from: string, to: string): Promise<string> {
  const options = ["--no-index", "--no-color", "--no-ext-diff", "--unified=1"];
  const { stdout } = await gitOn({ from, to }, ["diff", ...options, "from", "to"]);

  const lines = stdout.slice(stdout.indexOf("\n@@") + 1).split("\n");
  const rest = lines.length > MAX_LINES ? [`… and ${lines.length - MAX_LINES} more lines`] : [];
  return [...lines.slice(0, MAX_LINES), ...rest].join("\n");
}

interface GitResult {
  exitCode?: number;
  stdout: string;
  stderr: string;
}

/** Runs git on files with these names and texts. As for a digest, line ends and trailing spaces are left out. */
async function gitOn(texts: Record<string, string>, args: string[]): Promise<GitResult> {
  const { execa } = await import("execa");

  using folder = temporaryFolder();
  const cwd = folder.path;

  for (const [name, text] of Object.entries(texts)) {
    const lines = text.trim().split("\n");
    writeFileSync(join(cwd, name), lines.map((line) => `${line.trimEnd()}\n`).join(""));
  }
  return await execa("git", args, { cwd, reject: false });
}
