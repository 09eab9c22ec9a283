import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { conversation, stateOf } from "../support/conversation.ts";
import { folder, place, repository } from "../support/scratch.ts";
import { APPROVE, report, stateFile } from "../support/words.ts";

/** Another path to a folder, as /tmp and /var are on macOS. */
function linkTo(dir, parent = folder()) {
  symlinkSync(dir, join(parent, "link"));
  return join(parent, "link");
}

test.each([
  ["a link", (dir) => linkTo(dir)],
  ["the home folder", (dir, home) => linkTo(dir, home).replace(home, "~")],
])("an approval is bound to a worktree that the brief names through %s", async (_, spell) => {
  const repo = repository({ "a.c": "0" });
  const talk = conversation(repo);
  const side = place(undefined, repo.env);
  repo.git("worktree", "add", "-q", "-b", "side", side.dir);
  await talk.ask("executor", `Task: T1\nWork in ${spell(side.dir, repo.env.HOME)}.`, report(), () =>
    side.write("a.c", "1"),
  );
  await talk.review("T1", APPROVE);
  side.write("a.c", "2");
  expect(await stateOf(repo, "T1")).toBe("stale");
});

test("an approval is bound to a file that the reviewer names through a link", async () => {
  const repo = repository({ "data.txt": "0" });
  const talk = conversation(repo);
  await talk.review("T1", `Files: ${linkTo(repo.dir)}/data.txt\n${APPROVE}`);
  repo.write("data.txt", "1");
  expect(await stateOf(repo, "T1")).toBe("stale");
});

test("a staged state file that is named through a link is checked", async () => {
  const repo = repository();
  repo.write("state.md", stateFile({ facts: ["It is faster."] }));
  repo.git("add", "-A");
  const result = await repo.run("check-project-state", ["--staged", join(linkTo(repo.dir), "state.md")]);
  expect(result).toMatchObject({ exitCode: 1, stdout: expect.stringContaining("has no source") });
});
