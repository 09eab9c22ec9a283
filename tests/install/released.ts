import { readFileSync } from "node:fs";
import { join } from "node:path";
import { CHECKOUT, repository } from "../support/scratch.ts";
import { script, succeeds } from "./support.ts";

/**
 * What the first release wrote in a project, with the reviewer's prompt edited before the first commit. To keep it
 * small, the skills and the bundles' code are left out. `uncommitted` has two tasks and their archive.
 */
export const RELEASED = JSON.parse(readFileSync(join(CHECKOUT, "tests/fixtures/released-install.json"), "utf8"));

/** The dates are fixed, since the archive names the commit. */
export async function releasedProject() {
  const repo = repository(null);
  for (const [path, text] of Object.entries(RELEASED.committed)) repo.write(path, text);
  repo.git("add", "-A");

  const env = { GIT_AUTHOR_DATE: "2027-01-01T00:00:00Z", GIT_COMMITTER_DATE: "2027-01-01T00:00:00Z" };
  await succeeds(repo.exec("git", ["commit", "-m", "Start"], { env }));

  for (const [path, text] of Object.entries(RELEASED.hooks)) script(repo, path, text);
  for (const [path, text] of Object.entries(RELEASED.uncommitted)) repo.write(path, text);
  return repo;
}
