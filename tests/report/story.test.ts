import MarkdownIt from "markdown-it";
import { expect, test } from "vitest";
import { conversation } from "../support/conversation.ts";
import { repository } from "../support/scratch.ts";
import { APPROVE, STILL_OPEN } from "../support/words.ts";
import { history, times } from "./archive.ts";

async function story(compose) {
  const past = history();
  compose(past.task("T1", "Find why the lookup is slow."), past);
  return (await past.write(repository()).run("four-powers", ["status", "t1"], { env: { TZ: "UTC" } })).stdout;
}

test("a task is told from its delegation to its acceptance, with no model and no cost", async () => {
  const told = await story((task, past) => {
    task.work("It is 3x faster.").run("./bench").block("The cache was cold.");
    past.at("2026-03-03T09:00:00Z", "second");
    task.work("It is 2x faster.").review(`I reran it.\n${STILL_OPEN}`).senior("OVERTURN REVIEWER", "").accept();
  });
  expect(told).toBe(`T1 is accepted.

    Established: I read both sides.

    workspace/2026-03-02_first/agent_log/
    0001 2026-03-02 09:01 orchestrator asks executor: Find why the lookup is slow.
    0002 2026-03-02 09:11 executor reports: It is 3x faster.
    0003 2026-03-02 09:12 run succeeded: run-2: ./bench
    0006 2026-03-02 09:43 reviewer: REQUEST CHANGES, raises B1. I tried it.
         B1: The cache was cold.
    workspace/2026-03-03_second/agent_log/
    0002 2026-03-03 09:11 executor reports (R1): It is 2x faster.
    0004 2026-03-03 09:22 reviewer: REQUEST CHANGES. I reran it.
         Escalated: B1 is still open after a correction
    0006 2026-03-03 09:33 senior reviewer: OVERTURN REVIEWER, settles B1. I read both sides.
    0007 2026-03-03 09:34 orchestrator accepts`);
});

test("an unfinished task leads with its next step, and says why an approval did not count", async () => {
  const told = await story((task) => task.work().block("The cache was cold.").approve());
  expect(told).toMatch(/^T1 is blocked by B1\. Have the executor answer B1/);
  expect(told).toMatch(/\n {4}B1 stands: The cache was cold\.\n {4}The approval does not count: no new result.*$/);
});

test("a sweep of runs is one line, and a failure that was noticed late is in it", async () => {
  const told = await story((task) => {
    times(5, (i) => task.run(`./bench ${i}`));
    task.run("./bench 6", false, {});
  });
  expect(told.split("\n").slice(3)).toEqual([
    "    0001 2026-03-02 09:01 6 runs: 5 succeeded, 1 failed. Last: run-10: ./bench 6",
  ]);
});

test("a long task stays short, and keeps its start and its end", async () => {
  const told = await story((task) => {
    times(20, () => task.work().block());
    task.drop("We give up.");
  });
  expect(told.split("\n").length).toBeLessThan(35);
  expect(told).toMatch(/lookup is slow.*… 24 more steps ….*orchestrator drops.*Reason: We give up\.$/s);
});

test("archived words stay text in a terminal and in a pull request", async () => {
  const words = "<img src=x> ![a](b) @team ``` \u001b[2J";
  const told = await story((task) => task.work(words).block(`${words}\n  # More`));
  expect(told).not.toContain("\u001b");
  const [head, , , block, ...rest] = new MarkdownIt({ html: true }).parse(told, {});
  expect([head.type, block.type, rest]).toEqual(["paragraph_open", "code_block", []]);
  expect(block.content.match(/<img src=x>/g)).toHaveLength(2);
});

test("a real run, a stale approval and a teammate's receipt are told too", async () => {
  const repo = repository();
  const talk = conversation(repo);
  await talk.work("T1", { "a.c": "1" });
  const { id } = JSON.parse((await repo.kit("run", "--json", "--task", "T1", "--", "false")).stdout);
  await repo.run("wait-run", ["--run", id]);
  await talk.review("T1", APPROVE);
  repo.write("a.c", "2");
  repo.write("docs/notes/project_log.md", "- 2026-03-02 accepted [THEIRS]: It holds.\n");
  expect((await repo.kit("status", "T1")).stdout).toMatch(/^T1 is stale\. .*run failed: .*false.*review began: a\.c$/s);
  expect((await repo.kit("status", "THEIRS")).stdout).toMatch(/^THEIRS is accepted\.\s+Only the project log/);
});

test("status names ten runs, and counts the rest", async () => {
  const repo = repository();
  await Promise.all(Array.from({ length: 12 }, () => repo.kit("run", "--", "true")));
  const { stdout } = await repo.kit("status");
  expect(stdout.match(/wait-run/g)).toHaveLength(10);
  expect(stdout).toMatch(/--json has 2 more runs\.$/);
});
