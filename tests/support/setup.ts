import { execFileSync } from "node:child_process";
import { mkdtempSync, realpathSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** Tests call the built commands, so each run builds first. All scratch folders go when the run ends. */
export default function setup() {
  execFileSync("npm", ["run", "--silent", "build"], { stdio: "inherit" });
  const root = realpathSync(mkdtempSync(join(tmpdir(), "fp-")));
  process.env.FOUR_POWERS_TEST_ROOT = root;
  // Not rmSync: it blocks for so long that vitest takes its workers for hung.
  return () => rm(root, { recursive: true, force: true, maxRetries: 5 });
}
