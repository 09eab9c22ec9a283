import { expect, test } from "vitest";
import { statusOf } from "../support/conversation.ts";
import { stateFile } from "../support/words.ts";
import { block, CLAIM, finish, push, RECORD, remote, STATE } from "./team.ts";

const HARNESS = "workspace/bench/warm.sh";

test("a task is blocked in one clone, finished in a second, squashed, and audited and rechecked in a third", async () => {
  const clone = remote({ ".gitignore": "workspace/\n" });

  const first = clone();
  first.git("switch", "-qc", "cache");
  await block(first, "T1", { "a.c": "cold\n" });
  push(first);
  expect(await first.kit("check", "--base", "origin/main")).toMatchObject({
    exitCode: 1,
    stdout: expect.stringContaining("B1"),
  });

  const second = clone("--branch", "cache");
  await second.talk.work("T1", { "a.c": "warm\n" });
  second.write(HARNESS, "grep warm a.c\n");
  await second.kit("run", "--task", "T1", "--wait", "--", "sh", HARNESS);
  await finish(second, {});
  second.write(STATE, stateFile({ facts: ["The lookup is about 5x faster. [T1]"] }));
  push(second);
  expect(await second.kit("check", "--base", "origin/main")).toMatchObject({ exitCode: 0 });

  second.git("switch", "-q", "main");
  second.git("merge", "-q", "--squash", "cache");
  push(second);
  second.git("push", "-q", "origin", "--delete", "cache");

  const third = clone("--no-local");
  expect(third.git("rev-list", "--count", "--all")).toBe("2");
  expect(await statusOf(third, "T1")).toMatchObject({ state: "accepted", established: [CLAIM], fromRecord: true });
  expect((await statusOf(third, "T1")).changedSince).toBeUndefined();
  expect(third.read(RECORD)).toMatch(/B1: settled.*cold cache.*Both sides are warm.*grep warm a\.c/s);
  expect(await third.kit("check", "--base", "HEAD~1")).toMatchObject({ exitCode: 0 });
  expect(await third.kit("recheck", "T1", "--yes")).toMatchObject({ exitCode: 0 });

  third.write("a.c", "cold again\n");
  expect(await third.kit("recheck", "T1", "--yes")).toMatchObject({ exitCode: 1 });
  expect(await statusOf(third, "T1")).toMatchObject({ state: "accepted", changedSince: ["a.c"] });

  await third.kit("overturn", "T1", "--reason", "It is cold again");
  expect(third.read(RECORD)).toMatch(/^# T1: overturned.*grep warm a\.c/s);
  push(third);
  first.git("switch", "-q", "main");
  first.git("pull", "-q");
  expect(await statusOf(first, "T1")).toMatchObject({ state: "overturned", reason: "It is cold again", blockers: [] });
});

test("a clone without the hook pushes an unsourced fact and a loosened tolerance, and the check fails on both", async () => {
  const clone = remote({ "four-powers.json": '{"protected": ["tolerance.txt"]}', "tolerance.txt": "1e-12\n" });
  const careless = clone();
  careless.git("switch", "-qc", "loose");
  careless.write("tolerance.txt", "1e-3\n");
  careless.write(STATE, stateFile({ facts: ["The solver is exact."] }));
  push(careless);

  const { exitCode, stdout } = await clone("--branch", "loose").kit("check", "--base", "origin/main");
  expect(exitCode).toBe(1);
  expect(stdout).toContain("tolerance.txt");
  expect(stdout).toContain("no source");
});

test("a comparison's verdict and samples travel in a record of under 8 KB", async () => {
  const clone = remote({ "loss.sh": "echo loss 8\n" });
  const first = clone();
  await block(first, "T1", { "loss.sh": "echo loss 2\n" });
  await first.kit("compare", "--task", "T1", "--wait", "--metric", "loss (\\d+)", "--", "sh", "loss.sh");
  expect((await finish(first, {})).stdout).toContain("embeds 1 comparison");

  const record = first.read(RECORD);
  expect(record).toMatch(/^- better, ratio 4 /m);
  expect(record).toContain('"samples":{"baseline":[8,8,');
  expect(record).not.toContain(first.dir);
  expect(record.length).toBeLessThan(8192);
});
