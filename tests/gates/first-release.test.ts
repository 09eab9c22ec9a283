import { chmodSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { stateOf, statusOf } from "../support/conversation.ts";
import { scene } from "./support.ts";

/** An archive as version 0.1.0 left it, with scripted replies. Never regenerate it. */
const ARCHIVE = JSON.parse(readFileSync(join(import.meta.dirname, "first-release.json"), "utf8"));

function upgraded() {
  const made = scene();
  const { repo } = made;
  for (const [file, content] of Object.entries({ ...ARCHIVE, "a.py": "1\n", "run.sh": "true\n" }))
    repo.write(file, content);
  chmodSync(repo.path("run.sh"), 0o755);
  symlinkSync("a.py", repo.path("link"));
  return made;
}

test("an old approval, with its SHA-256 digests, holds until its files change", async () => {
  const { repo, accepts } = upgraded();
  repo.write("a.py", "2\n");
  chmodSync(repo.path("run.sh"), 0o644);
  expect((await statusOf(repo, "FILES")).changed).toEqual(["a.py", "run.sh"]);
  await repo.kit("restore", "FILES", "--review", "1");
  await accepts("FILES");
});

test("an old approval of no file counts, and an old acceptance stands though an agent never replied", async () => {
  const { repo, accepts } = upgraded();
  expect(await stateOf(repo, "EARLY")).toBe("accepted");
  await accepts("NO_FILES");
});
