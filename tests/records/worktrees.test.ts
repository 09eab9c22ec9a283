import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { stateOf } from "../support/conversation.ts";
import { place } from "../support/scratch.ts";
import { BLOCK, report } from "../support/words.ts";
import { ANSWERED, project, RECORD } from "./team.ts";

async function blockedInWorktree() {
  const repo = project({ "four-powers.json": '{"requireReview":["a.c"]}' });
  const side = place(undefined, repo.env);
  repo.git("worktree", "add", "-q", "-b", "side", side.dir);

  const work = (text) =>
    repo.talk.ask("executor", `Task: T1\nWork in ${side.dir}.`, report(), () => side.write("a.c", text));
  await work("1\n");
  await repo.talk.review("T1", BLOCK);
  side.commit();
  return { repo, side, work };
}

const rules = async (side) =>
  JSON.parse((await side.kit("check", "--base", "main", "--json")).stdout).problems.map(({ rule }) => rule);

test("the record of work in another worktree travels with that work's branch", async () => {
  const { repo, side, work } = await blockedInWorktree();
  expect(await rules(side)).toContain("blocked");

  await work("2\n");
  await repo.talk.review("T1", ANSWERED);
  const { record } = JSON.parse((await repo.kit("accept", "T1", "--json")).stdout);
  expect(repo.path(record)).toBe(side.path(RECORD));
  expect((await repo.kit("accept", "T1")).stderr).toContain("already accepted");

  side.commit();
  expect(await rules(side)).toEqual([]);

  repo.git("merge", "-q", "side");
  expect((await repo.kit("status", "--check")).exitCode).toBe(0);
  expect(await stateOf(repo, "T1")).toBe("accepted");
});

test("a dead end is recorded where it outlives its branch", async () => {
  const { repo } = await blockedInWorktree();
  await repo.kit("drop", "T1", "--reason", "It was slower");
  expect(existsSync(repo.path(RECORD))).toBe(true);
});

test("an index that the first release committed stops changing", async () => {
  const repo = project();
  await repo.talk.work("T1");
  repo.git("add", "-f", "workspace/*/agent_log/index.md");
  repo.git("commit", "-qm", "Share the log");

  await repo.kit("verify");
  await repo.talk.work("T2");
  expect(repo.git("status", "--short")).toBe("");
  expect((await repo.kit("verify")).exitCode).toBe(0);
});
