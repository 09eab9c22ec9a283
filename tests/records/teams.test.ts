import { rmSync } from "node:fs";
import { expect, test } from "vitest";
import { stateOf, statusOf } from "../support/conversation.ts";
import { STILL_OPEN, stateFile } from "../support/words.ts";
import { ANSWERED, accept, approval, block, checkStatus, finish, LOG, push, RECORD, remote, STATE } from "./team.ts";

const COLD = "The baseline ran with a cold cache.";
const blocking = (text) => `B1: open. Nothing has changed.\nB2: ${text}\nVerdict: REQUEST CHANGES`;
const blockers = async (repo) => (await statusOf(repo, "T1")).blockers.map(({ text }) => text);
const shareLog = (repo) =>
  repo.run("log-event", ["--session", `workspace/${repo.entries()[0].session}`, "--commit", "Log"]);

/** Two clones, of which the first has pushed blocked work and the second has fetched it. */
async function pushedBlock() {
  const clone = remote();
  const first = clone();
  await block(first);
  push(first);
  return { clone, first, second: clone() };
}

test("a pushed blocker reaches a teammate's status, briefing and reviewer, and holds the task", async () => {
  const { second } = await pushedBlock();
  expect((await second.kit("status")).stdout).toContain(`T1 is blocked by B1 (${COLD})`);
  expect((await second.talk.send("SessionStart")).context).toContain(COLD);
  expect(await checkStatus(second)).toBe(1);
  expect((await second.talk.send("Stop")).refused).toBeUndefined();

  // An approval without new evidence counts no more here than in the first clone.
  const reviewer = await second.talk.review("T1", ANSWERED);
  expect(reviewer.prompt).toContain(`B1: ${COLD}`);
  expect(await second.kit("accept", "T1")).toMatchObject({ exitCode: 1, stderr: expect.stringContaining("B1") });
});

test("a teammate finishes the task, and that record advances the first clone and a shared log", async () => {
  const { clone, first, second } = await pushedBlock();
  await finish(second);
  push(second);

  first.git("pull", "-q");
  await shareLog(first);
  first.git("push", "-q");

  for (const repo of [first, clone()]) {
    expect(await statusOf(repo, "T1")).toMatchObject({ state: "accepted", blockers: [], round: "R1" });
    expect((await repo.kit("status", "T1")).stdout).not.toMatch(/stands|diverged/);
    expect(await checkStatus(repo)).toBe(0);
  }
});

test("a teammate's approval covers the files of the blocked work, though it changed none", async () => {
  const { second } = await pushedBlock();
  await second.talk.work("T1");
  await second.talk.review("T1", ANSWERED);
  second.write("a.c", "rewritten\n");
  expect(await statusOf(second, "T1")).toMatchObject({ state: "stale", changed: ["a.c"] });
});

test("once a teammate has begun, the blocker stays though the record is deleted", async () => {
  const { second } = await pushedBlock();
  await second.talk.work("T1");
  rmSync(second.path(RECORD));
  expect(await blockers(second)).toEqual([COLD]);
});

test("a blocker that outlives a teammate's correction escalates, in both clones", async () => {
  const { first, second } = await pushedBlock();
  await second.talk.work("T1", { "a.c": "2\n" });
  await second.talk.review("T1", STILL_OPEN);
  push(second);
  first.git("pull", "-q");
  expect([await stateOf(first, "T1"), await stateOf(second, "T1")]).toEqual(["escalated", "escalated"]);
});

test("blocked work that was pushed without its record is not joined to a teammate's acceptance", async () => {
  const clone = remote();
  const first = clone();
  await block(first);
  rmSync(first.path(RECORD));
  push(first);

  const second = clone();
  await accept(second);
  push(second);
  first.git("pull", "-q");
  await shareLog(first);
  first.git("push", "-q");

  const third = clone();
  expect(await statusOf(third, "T1")).toMatchObject({
    state: "blocked",
    recordProblem: expect.stringMatching(/another task/),
  });
  expect(await checkStatus(third)).toBe(1);
  expect((await third.talk.start("executor", "Task: T1")).refused).toBeUndefined();
});

test.each([
  ["the blocking one", "--ours"],
  ["the accepted one", "--theirs"],
])("histories that diverge conflict, and the block wins when the merge keeps %s", async (_, side) => {
  const { first, second } = await pushedBlock();
  await finish(second);
  push(second);
  await first.talk.review("T1", blocking("The input is too small."));
  first.commit();

  expect(() => first.git("pull", "-q")).toThrow();
  expect(await statusOf(first, "T1")).toMatchObject({ recordProblem: expect.stringMatching(/conflict markers/) });
  first.git("checkout", side, RECORD);
  first.commit();

  const view = await statusOf(first, "T1");
  expect(view.state).toBe("blocked");
  expect(/have diverged/.test(view.recordProblem ?? "")).toBe(side === "--theirs");

  await first.kit("verify", "--records");
  expect((await statusOf(first, "T1")).recordProblem).toBeUndefined();
  push(first);
  second.git("pull", "-q");
  expect(await blockers(second)).toEqual([COLD, "The input is too small."]);
  expect(await stateOf(second, "T1")).toBe("blocked");
});

test("when both histories block, every blocker stands, and the task can still be finished", async () => {
  const { first, second } = await pushedBlock();
  await second.talk.review("T1", blocking("The input is too small."));
  push(second);
  await first.talk.review("T1", blocking("The timer includes the set-up."));
  first.commit();
  first.git("pull", "-q", "-X", "theirs");
  first.git("checkout", "origin/main", RECORD);

  expect(await blockers(first)).toEqual([COLD, "The input is too small.", "The timer includes the set-up."]);
  await accept(first, "T1", { "a.c": "2\n" }, approval(undefined, "B1: resolved\nB2: resolved\nB3: resolved\n"));
  push(first);
  second.git("pull", "-q");
  expect(await statusOf(second, "T1")).toMatchObject({ state: "accepted" });
  expect(await checkStatus(second)).toBe(0);
});

test("two accepted tasks of one ID are refused at the merge, and an overturn reaches only one", async () => {
  const clone = remote();
  const [first, second] = [clone(), clone()];
  await accept(first, "T1", { "a.c": "1\n" }, approval("The cache holds."));
  await accept(second, "T1", { "b.c": "1\n" }, approval("The solver holds."));
  push(first);
  second.commit();

  expect(() => second.git("pull", "-q")).toThrow();
  expect(second.git("diff", "--name-only", "--diff-filter=U")).toContain(RECORD);
  expect((await second.kit("overturn", "T1", "--reason", "Wrong")).stderr).toMatch(/conflict markers.*different tasks/);

  second.git("checkout", "--theirs", RECORD, LOG);
  expect((await second.kit("status")).stdout).toMatch(/record of another task with this ID/);
  expect(await checkStatus(second)).toBe(1);
  expect((await second.kit("overturn", "T1", "--reason", "Wrong")).stdout).toMatch(/T1\.md is unchanged/);
  push(second);

  first.git("pull", "-q");
  for (const repo of [first, second])
    expect(await statusOf(repo, "T1")).toMatchObject({ state: "accepted", established: ["The cache holds."] });
});

test("an approved task cannot be accepted over a teammate's task of the same ID", async () => {
  const clone = remote();
  const [first, second] = [clone(), clone()];
  await second.talk.work("T1", { "b.c": "1\n" });
  await second.talk.review("T1", approval());
  await block(first);
  push(first);
  second.git("pull", "-q");

  expect(await second.kit("accept", "T1")).toMatchObject({
    exitCode: 1,
    stderr: expect.stringMatching(/another task.*drop T1/),
  });
  await second.kit("drop", "T1", "--reason", "Shared ID");
  expect(second.git("status", "--porcelain", "docs")).toBe("");
  expect(await blockers(second)).toEqual([COLD]);
});

test("different tasks never conflict in their records, and a drop keeps its reason", async () => {
  const clone = remote();
  const [first, second] = [clone(), clone()];
  await block(first);
  await second.talk.work("T2", { "b.c": "1\n" });
  await second.kit("drop", "T2", "--reason", "We tried tiling, and it was slower");
  push(first);
  second.commit();
  second.git("pull", "-q");
  push(second);

  const third = clone();
  expect(third.read("docs/notes/tasks/T2.md")).toContain("Reason: We tried tiling, and it was slower");
  expect(await statusOf(third, "T2")).toMatchObject({ state: "dropped", reason: "We tried tiling, and it was slower" });
});

test("an overturn from a clone that had only the receipt reaches the clone that has the archive", async () => {
  const clone = remote();
  const first = clone();
  await accept(first);
  rmSync(first.path(RECORD));
  push(first);

  const second = clone();
  expect((await second.kit("overturn", "T1", "--reason", "Wrong data")).exitCode).toBe(0);
  push(second);
  first.git("pull", "-q");
  expect(await statusOf(first, "T1")).toMatchObject({ state: "overturned", reason: "Wrong data" });
  expect(await checkStatus(first)).toBe(0);
});

test("when a fact's file is replaced, status, the briefing and its next reviewer say so, and nothing is blocked", async () => {
  const clone = remote();
  const first = clone();
  await accept(first);
  first.write(STATE, stateFile({ facts: ["The lookup is about 5x faster. [T1]"] }));
  push(first);

  const second = clone("-c", "core.autocrlf=true");
  expect((await statusOf(second, "T1")).changedSince).toBeUndefined();
  const before = (await second.talk.send("SessionStart")).context;

  await second.talk.work("T2", { "a.c": "all new\n" });
  expect(await statusOf(second, "T1")).toMatchObject({ state: "accepted", changedSince: ["a.c"] });
  expect((await second.kit("status")).stdout).toMatch(/T1 rests on files that have changed since.*a\.c/);
  expect(await checkStatus(second)).toBe(0);
  expect((await second.talk.review("T2", approval())).prompt).toContain(
    "The lookup is about 5x faster. [T1] (rests on a.c)",
  );

  const added = (await second.talk.send("SessionStart")).context.split("\n").filter((line) => !before.includes(line));
  expect(added.filter((line) => line.includes("T1"))).toEqual([expect.stringMatching(/files that have changed/)]);

  second.git("checkout", "a.c");
  await second.talk.work("T3", { "other.c": "1\n" });
  expect((await second.talk.review("T3", approval())).prompt).not.toContain("rest on these files");
});
