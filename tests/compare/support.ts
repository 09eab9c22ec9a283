import { expect } from "vitest";
import { repository } from "../support/scratch.ts";

/** Reads its score from `score.txt`, so that a verdict depends on no timing. */
export const SCORE = ["--metric", "score=(\\S+)", "--", "sh", "-c", "echo score=$(cat *.txt)"];

/** A repository with `before` committed, and `after` written over it. */
export function change(before, after = {}) {
  const repo = repository(before);
  for (const [file, content] of Object.entries(after)) repo.write(file, content);

  return {
    ...repo,
    /** Waits for a comparison, and resolves to its JSON with the first row as `row`. */
    async compare(...args) {
      const { stdout, stderr, exitCode } = await repo.kit("compare", "--wait", "--json", ...args);
      expect(stdout, stderr).toContain('"comparisons"');
      const result = JSON.parse(stdout);
      return { ...result, exitCode, row: result.comparisons[0], text: result.summary.join("\n") };
    },
    async start(...args) {
      const { stdout, stderr, exitCode } = await repo.kit("compare", "--json", ...args);
      expect(exitCode, stderr).toBe(0);
      return JSON.parse(stdout);
    },
    async waitFor({ folder }) {
      return (await repo.run("wait-run", ["--run", folder, "--all", "--error-regex", ""])).stdout;
    },
  };
}
