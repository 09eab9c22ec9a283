import { rmSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { until } from "../jobs/support.ts";
import { statusOf } from "../support/conversation.ts";
import { BLOCK } from "../support/words.ts";
import { approvalOf, BARE_APPROVAL, scene, startJob } from "./support.ts";

test("a job that appends to an untracked file voids no approval", async () => {
  const { repo, talk, append, accepts } = scene();
  await startJob(repo);
  repo.write("old.csv", "1\n");
  await talk.work("T1", { "a.py": "1", "metrics.csv": "1\n", "slow.csv": "1\n" });
  append("old.csv", "2\n");
  const { prompt } = await talk.ask("reviewer", "Task: T1", BARE_APPROVAL, () => append("metrics.csv", "2\n"));
  expect(prompt).not.toContain("old.csv");
  expect(Object.keys(repo.entries().at(-1).scope.files)).toEqual(["a.py", "slow.csv"]);
  for (const file of ["old.csv", "metrics.csv", "slow.csv"]) append(file, "3\n");
  await accepts();
});

test("a job that appends without a pause voids none either", async () => {
  const { repo, talk, accepts } = scene();
  const writer = `setInterval(() => require("fs").appendFileSync("metrics.csv", "1\\n"), 1)`;
  const { pid } = JSON.parse((await repo.kit("run", "--json", "--", "node", "-e", writer)).stdout);
  onTestFinished(() => void process.kill(pid));
  await talk.work("T1", { "a.py": "1" });
  await until(() => repo.exists("metrics.csv"));
  await talk.review("T1", BARE_APPROVAL);
  await accepts();
});

test("a file is no job's output if it is named, tracked, a source or rewritten, or once no run lives", async () => {
  const { repo, talk, append } = scene({ "tracked.csv": "" });
  const job = await startJob(repo);
  const files = ["late.csv", "named.csv", "new.py", "rewritten.csv", "tracked.csv"];
  await talk.work("T1", Object.fromEntries(files.map((file) => [file, "1\n"])));
  await talk.review("T1", approvalOf("named.csv"));
  for (const file of ["named.csv", "new.py", "tracked.csv"]) append(file, "2\n");
  repo.write("rewritten.csv", "2\n3\n");
  await job.end();
  await new Promise((resolve) => setTimeout(resolve, 30));
  append("late.csv", "2\n");
  expect((await statusOf(repo, "T1")).changed).toEqual(files);
});

test("restore returns the spoilt work, and leaves a job's files, later edits and the notes", async () => {
  const { repo, talk, append } = scene({ "docs/notes/project_log.md": "" });
  await startJob(repo);
  repo.write("mine.py", "before");
  const outputs = { "metrics.csv": "1\n", "named.csv": "1\n", "progress.json": "1" };
  await talk.work("T1", { "a.py": "1", "docs/notes/project_log.md": "accepted\n", ...outputs });
  await talk.ask("reviewer", "Task: T1", approvalOf("named.csv"), () => {
    repo.git("checkout", "a.py");
    for (const file of ["metrics.csv", "named.csv"]) append(file, "2\n");
    repo.write("progress.json", "2");
  });
  repo.write("mine.py", "after");
  append("docs/notes/project_log.md", "overturned\n");

  const { stdout, exitCode } = await repo.kit("restore", "T1");
  expect([exitCode, stdout]).toEqual([
    0,
    expect.stringMatching(/^Restored a.py\..*job writes them: named.csv, progress.json/s),
  ]);
  const files = ["a.py", "mine.py", "metrics.csv", "named.csv", "progress.json", "docs/notes/project_log.md"];
  expect(files.map(repo.read)).toEqual(["1", "after", "1\n2\n", "1\n2\n", "2", "accepted\noverturned\n"]);
});

test("restore brings back committed and named files, and does not undo a later round", async () => {
  const { repo, talk } = scene();
  await talk.work("T1", { "a.py": "1" });
  repo.commit();
  await talk.ask("reviewer", "Task: T1", `Files: other.py\n${BLOCK}`, () => {
    rmSync(repo.path("a.py"));
    repo.write("other.py", "spoilt");
  });
  await repo.kit("restore", "T1");
  expect(["a.py", "other.py"].map(repo.read)).toEqual(["1", "0\n"]);

  await talk.work("T1", { "a.py": "2" });
  expect((await repo.kit("restore", "T1")).stdout).toMatch(/^No file needed restoring/);
  expect(repo.read("a.py")).toBe("2");
  expect(await repo.kit("restore", "T1", "--review", "first")).toMatchObject({ exitCode: 2 });
});

test("restore works after a reviewer that never replied", async () => {
  const { repo, talk } = scene();
  await talk.work("T1", { "a.py": "1" });
  await talk.start("reviewer", "Task: T1");
  repo.git("checkout", ".");
  await repo.kit("restore", "T1");
  expect(repo.read("a.py")).toBe("1");
});
