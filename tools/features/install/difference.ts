import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const MAX_LINES = 60;

/** The hunks that lead from the kit's text to the user's. */
export async function difference(ours: string, theirs: string): Promise<string> {
  const { execa } = await import("execa");
  const cwd = mkdtempSync(join(tmpdir(), "four-powers-"));
  try {
    for (const [name, text] of Object.entries({ ours, theirs })) writeFileSync(join(cwd, name), `${text.trim()}\n`);
    const options = ["--no-index", "--no-color", "--no-ext-diff", "--ignore-space-at-eol", "--unified=1"];
    const { stdout = "" } = await execa("git", ["diff", ...options, "ours", "theirs"], { cwd, reject: false });
    const lines = stdout.slice(stdout.indexOf("\n@@") + 1).split(/\r?\n/);
    const rest = lines.length > MAX_LINES ? [`… and ${lines.length - MAX_LINES} more lines`] : [];
    return [...lines.slice(0, MAX_LINES), ...rest].join("\n");
  } finally {
    rmSync(cwd, { recursive: true, force: true });
  }
}
