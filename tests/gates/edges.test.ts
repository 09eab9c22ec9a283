import { expect, test } from "vitest";
import { stateOf } from "../support/conversation.ts";
import { report } from "../support/words.ts";
import { BARE_APPROVAL, scene, startJob } from "./support.ts";

test.each([
  ["| Problem | Fix |\n|---|---|\n| Cold baseline | Warm it |\n\nVerdict: REQUEST CHANGES", "blocked"],
  ["The baseline is cold.\nVerdict: REJECT", "open"],
  ["Verdict: APPROVE\n\nOverall verdict: REQUEST CHANGES", "open"],
])("a refusal that never gets its format right still ends an approval: %j", async (reply, state) => {
  const { repo, talk } = scene();
  await talk.work("T1", { "a.py": "1" });
  await talk.review("T1", BARE_APPROVAL);

  const reviewer = await talk.start("reviewer", "Task: T1");
  for (const dots of ["", "."]) expect((await reviewer.reply(`Hm${dots}\n\n${reply}`)).refused).toBeDefined();
  expect((await reviewer.reply(reply)).refused).toBeUndefined();
  expect(await stateOf(repo, "T1")).toBe(state);
});

test("a refusal that was sent back is not lost when its reviewer is declared gone", async () => {
  const { repo, talk, refuses, accepts } = scene();
  await talk.work("T1", { "a.py": "1" });
  await talk.review("T1", BARE_APPROVAL);
  await (await talk.start("reviewer", "Task: T1")).reply("The baseline is cold.\nVerdict: REJECT");
  await repo.kit("gone", "T1");
  await refuses(/a reviewer objected/);

  await talk.review("T1", BARE_APPROVAL);
  await accepts();
});

test("restore leaves an edit to a file that was uncommitted before the task, and undoes the loss of one", async () => {
  const { repo, talk } = scene();
  for (const file of ["mine.py", "other.py", "helper.py"]) repo.write(file, "before");
  await talk.ask("executor", "Task: T1\nBuild on helper.py.", report(), () => repo.write("a.py", "1"));
  await talk.ask("reviewer", "Task: T1", BARE_APPROVAL, () => {
    repo.git("checkout", ".");
    for (const file of ["mine.py", "helper.py"]) repo.write(file, "after");
  });

  expect((await repo.kit("restore", "T1")).stdout).toMatch(/did not change them: mine.py/);
  expect(["a.py", "other.py", "helper.py", "mine.py"].map(repo.read)).toEqual(["1", "before", "before", "after"]);
  await repo.kit("restore", "T1", "--review", "1");
  expect(repo.read("mine.py")).toBe("before");
});

test("work that the orchestrator commits between its first run and the review is covered", async () => {
  const { repo, talk, refuses, accepts } = scene();
  repo.write("a.py", "1");
  await (await startJob(repo, "--task", "T1")).end();
  repo.commit();
  repo.write("other.py", "1");
  await talk.review("T1", BARE_APPROVAL);

  repo.write("a.py", "2");
  await refuses(/stale: a.py/);
  repo.write("a.py", "1");
  await accepts();
});

test.each(["data/in/", "/data/in/x.bin", "data/*/x.bin", "*.bin", "**/in/*", "./data", "{data,more}/in/"])(
  "an ignored file that %s protects is watched",
  async (pattern) => {
    const { repo, talk } = scene({ ".gitignore": "data\n", "four-powers.json": `{"protected": ["${pattern}"]}` });
    repo.write("data/in/x.bin", "0");
    await talk.work("T1", { "a.py": "1", "data/in/x.bin": "1" });
    expect((await repo.kit("status")).stdout).toMatch(/for the protected data\/in\/x.bin/);
  },
);
