import { expect, test } from "vitest";
import { conversation, stateOf } from "../support/conversation.ts";
import { repository } from "../support/scratch.ts";
import { APPROVE, report, stateFile } from "../support/words.ts";

const STATE = "docs/notes/project_state.md";
const SMALL_HEAP = { NODE_OPTIONS: "--max-old-space-size=400" };

test.each([
  ["100,000 blockers", "B1: It is cold.\n".repeat(99_990), /over 1000 blockers/],
  ["ten million lines", "\n".repeat(1e7), /over 100000 lines/],
  ["megabytes of files", "Files: ".concat("a,".repeat(5e6), "\n"), /Name folders/],
])("a review with %s is sent back, then archived whole, and approves nothing", async (_, body, cause) => {
  const repo = repository();
  const talk = conversation(repo, SMALL_HEAP);
  await talk.work("T1", { "a.c": "1" }, report());
  const reviewer = await talk.start("reviewer", "Task: T1");
  const text = [APPROVE, body, APPROVE].join("\n");
  for (let i = 0; i < 2; i++) expect((await reviewer.reply(text)).refused).toMatch(cause);
  expect((await reviewer.reply(text)).refused).toBeUndefined();
  expect(repo.entries().at(-1).message === text).toBe(true);
  expect(await stateOf(repo, "T1")).toBe("open");
});

test.each([
  ["bullets", "a:\n  - b\n- ".repeat(45_000)],
  ["headings", "a\n".concat("## Established facts\n".repeat(45_000))],
  ["open comments", "a".concat("<!--".repeat(240_000))],
  ["underscores", "a".concat("_".repeat(990_000), "a")],
  ["nested lists", "- ".repeat(400_000)],
])("a huge state file of %s is refused for its size, and does not hang the commit", async (_, fact) => {
  const repo = repository();
  repo.write(STATE, stateFile({ facts: [fact] }));
  repo.git("add", "-A");
  const result = await repo.run("check-project-state", ["--staged", "--json"], { env: SMALL_HEAP, timeout: 30_000 });
  expect(result).toMatchObject({ exitCode: 1, stderr: "" });
  expect(result.stdout.includes("KB, and the limit is 30")).toBe(true);
});

test("settings that are nested too deeply are named", async () => {
  const repo = repository({ "four-powers.json": "[".repeat(200_000), [STATE]: stateFile() });
  expect(await repo.run("check-project-state")).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining("four-powers.json is nested too deeply"),
  });
});
