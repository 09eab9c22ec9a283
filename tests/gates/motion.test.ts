import { expect, test } from "vitest";
import { until } from "../jobs/support.ts";
import { conversation, stateOf } from "../support/conversation.ts";
import { place } from "../support/scratch.ts";
import { APPROVE, BLOCK, RESOLVED, report } from "../support/words.ts";
import { scene, startJob } from "./support.ts";

test("accept waits for the second of two executors, whose report then needs a review", async () => {
  const { talk, refuses } = scene();
  const slow = await talk.start("executor", "Task: T1");
  await talk.work("T1", { "a.py": "1" });
  await talk.review("T1", APPROVE);
  await refuses(/still at work: the executor.*gone T1/);
  await slow.reply(report("The speed-up was an artefact."));
  await refuses("T1 is open. Ask the reviewer.");
});

test("the command in the refusal frees the task from an agent that will never reply", async () => {
  const { repo, talk, accepts, refuses } = scene();
  await talk.start("executor", "Task: T1");
  await talk.start("reviewer", "Task: T1");
  await talk.review("T1", APPROVE);
  const [, command] = /four-powers.cjs (gone[^"]*)"/.exec(await refuses("still at work"));
  expect(await repo.kit("gone", "T1", "--agent", "nobody")).toMatchObject({ exitCode: 2 });
  expect((await repo.kit(...command.split(" "))).stdout).toMatch(
    /^Declared gone: the executor, the reviewer.\nT1 is approved/,
  );
  await accepts();
});

test.each(["fails", "is declared gone"])(
  "an agent that edits after the review and then %s ends the approval",
  async (how) => {
    const { repo, talk, accepts, refuses } = scene();
    const executor = await talk.start("executor", "Task: T1");
    await talk.review("T1", APPROVE);
    repo.write("other.py", "1");
    if (how === "fails")
      await talk.send("PostToolUseFailure", { ...executor.starting("Task: T1"), error: "Overloaded" });
    else await repo.kit("gone", "T1");
    await refuses("other.py changed after the review began, and the executor never reported");
    await talk.review("T1", APPROVE);
    await accepts();
  },
);

test("any subagent that is given the task ends its approval, and its edits are covered next time", async () => {
  const { repo, talk, refuses } = scene();
  await talk.work("T1", { "a.py": "1" });
  await talk.review("T1", APPROVE);
  await talk.ask("Explore", "Task: Investigate", "Nothing.");
  expect([await stateOf(repo, "T1"), await stateOf(repo, "INVESTIGATE")]).toEqual(["approved", undefined]);

  const helper = await talk.start("general-purpose", "Task: T1\nTidy up.");
  repo.write("other.py", "1");
  await refuses("T1 is open");
  await helper.reply("Tidied.");
  expect((await talk.review("T1", APPROVE)).prompt).toMatch(/a.py, other.py.*Tidied\./s);
});

test("a reviewer's own helper is part of its review", async () => {
  const { talk, accepts } = scene();
  const reviewer = await talk.start("reviewer", "Task: T1");
  await (await talk.start("Explore", "Task: T1", {}, reviewer.own)).reply("Found it.");
  await reviewer.reply(APPROVE);
  await accepts();
});

test("a subagent that outlives its conversation still ends its work", async () => {
  const { repo, talk, accepts } = scene();
  const helper = await talk.start("general-purpose", "Task: T1");
  await conversation(repo).send("SubagentStop", helper.stopping("Done."));
  await talk.review("T1", APPROVE);
  await accepts();
});

test("accept waits for the task's job, and not for one without a task", async () => {
  const { repo, talk, accepts, refuses } = scene();
  await talk.work("T1", { "a.py": "1" });
  await startJob(repo);
  const job = await startJob(repo, "--task", "T1");
  await talk.review("T1", APPROVE);
  await refuses(`a job is still running: ${job.id}`);
  await job.end(0);
  await accepts();
});

test("a job that fails after the review began needs another review", async () => {
  const { repo, talk, accepts, refuses } = scene();
  await talk.work("T1", { "a.py": "1" });
  const job = await startJob(repo, "--task", "T1");
  await talk.review("T1", APPROVE);
  await job.end(3);
  await refuses(`the run ${job.id} failed after the review began \\(exit status 3\\)`);
  await talk.review("T1", APPROVE);
  await accepts();
});

test.each(["stopped on purpose", "declared gone"])("a job that is %s holds nothing up", async (how) => {
  const { repo, talk, accepts } = scene();
  await talk.work("T1", { "a.py": "1" });
  const job = await startJob(repo, "--task", "T1");
  await talk.review("T1", APPROVE);
  if (how === "declared gone") await repo.kit("gone", "T1", "--run", job.id);
  else {
    process.kill(job.pid);
    await until(() => repo.entries().some(({ type }) => type === "run-end"));
  }
  await accepts();
});

test("a reviewer's own runs neither answer its blocker nor hold up an acceptance", async () => {
  const { repo, talk, accepts, refuses } = scene();
  await talk.work("T1", { "a.py": "1" });
  await talk.review("T1", BLOCK);
  const copy = place((await repo.kit("scratch")).stdout, repo.env);
  const job = await startJob(copy, "--task", "T1");
  await startJob(copy, "--task", "T1");
  await talk.review("T1", RESOLVED);
  await refuses("no new result or run has come since B1");

  await talk.work("T1");
  await talk.review("T1", RESOLVED);
  await job.end(1);
  await accepts();
});
