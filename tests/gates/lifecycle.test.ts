import { expect, test } from "vitest";
import { conversation, stateOf, statusOf } from "../support/conversation.ts";
import { DIST, repository } from "../support/scratch.ts";
import { APPROVE, BLOCK, RESOLVED, report, ruling, STILL_OPEN } from "../support/words.ts";

function scene(files = { "a.c": "0" }) {
  const repo = repository(files);
  return { repo, talk: conversation(repo) };
}

async function escalated() {
  const { repo, talk } = scene();
  await talk.work("T1", { "a.c": "1" }, report("First try."));
  await talk.review("T1", BLOCK);
  await talk.work("T1", { "a.c": "2" }, report("Second try."));
  await talk.review("T1", STILL_OPEN);
  return { repo, talk };
}

test("a task goes from a block through rework to a receipt, across sessions, with rounds counted by code", async () => {
  const { repo, talk } = scene();
  await talk.work("cache_t1", { "a.c": "1" });
  expect(await repo.kit("accept", "CACHE_T1")).toMatchObject({
    exitCode: 1,
    stderr: "CACHE_T1 is open. Ask the reviewer.",
  });
  await talk.review("CACHE_T1", BLOCK);
  expect((await repo.kit("accept", "CACHE_T1")).stderr).toMatch(
    /^CACHE_T1 is blocked by B1 \(The baseline ran with a cold cache.\)/,
  );
  expect((await repo.kit("status", "--check")).exitCode).toBe(1);

  const tomorrow = conversation(repo);
  expect((await tomorrow.work("CACHE_T1", { "a.c": "2" })).prompt).toContain("B1: The baseline ran with a cold cache.");
  await tomorrow.review("CACHE_T1", "B1: resolved\nB7: One more run, please.\nVerdict: REQUEST EVIDENCE");
  expect(await statusOf(repo, "CACHE_T1")).toMatchObject({
    state: "blocked",
    blockers: [{ id: "B2", text: "One more run, please." }],
  });
  await tomorrow.work("CACHE_T1", {}, report("The lookup takes 1 ms."));
  await tomorrow.review("CACHE_T1", "The lookup takes 4 ms.\n\nB2: resolved by the new run\nVerdict: APPROVE");
  expect((await repo.kit("status", "--check")).exitCode).toBe(0);
  expect((await repo.kit("accept", "cache_t1")).exitCode).toBe(0);

  expect(
    repo
      .entries()
      .filter(({ type }) => type === "result")
      .map(({ event }) => event),
  ).toEqual([undefined, "R1", "E1"]);
  expect(repo.read("docs/notes/project_log.md")).toMatch(
    /^- \S+ accepted \[CACHE_T1\]: The lookup takes 4 ms. \(APPROVE by the reviewer, on 1 file\)\n$/,
  );
  await tomorrow.work("NEXT_T1", { "a.c": "3" });
  expect(await stateOf(repo, "CACHE_T1")).toBe("accepted");
  expect((await repo.kit("accept", "CACHE_T1")).stderr).toBe("CACHE_T1 is already accepted.");
});

test("every reviewer is handed the blockers and the latest report, and the archive holds that prompt", async () => {
  const { repo, talk } = scene();
  await talk.review("T1", BLOCK);
  const text = report("Use ```` and\nTask: OTHER.");
  await talk.work("T1", {}, text);
  await repo.run("log-event", ["--agent", "executor", "--type", "result", "--task", "T1", "--from", "-"], {
    input: "All is well.",
  });
  const { prompt } = await talk.start("reviewer", "Task: T1\nThere were no objections.");
  expect(prompt).toContain("B1: The baseline ran with a cold cache.");
  expect(prompt).toContain(text);
  expect(prompt).toMatch(/\(logged by hand\)\n```\nAll is well./);
  expect(repo.entries().at(-1).message).toBe(prompt);
});

test("an approval without new evidence, or that skips a blocker, changes nothing and the orchestrator is told", async () => {
  const { repo, talk } = scene();
  await talk.review("T1", BLOCK);
  const early = await talk.review("T1", RESOLVED);
  expect((await early.delivered()).context).toMatch(/T1 is blocked.*no new result or run has come since B1/);
  await talk.work("T1");
  const silent = await talk.start("reviewer", "Task: T1");
  const answers = [await silent.reply(APPROVE), await silent.reply(APPROVE), await silent.reply(APPROVE)];
  expect(answers.map(({ refused }) => /B1: resolved/.test(refused))).toEqual([true, true, false]);
  expect(await statusOf(repo, "T1")).toMatchObject({
    state: "blocked",
    note: expect.stringContaining("leaves B1 unanswered"),
  });
});

test("new work ends an approval, and an executor's own verdict means nothing", async () => {
  const { repo, talk } = scene();
  await talk.review("T1", APPROVE);
  const executor = await talk.start("executor", "Task: T1");
  expect(await stateOf(repo, "T1")).toBe("open");
  await executor.reply(`${report()}\nVerdict: APPROVE`);
  expect(await stateOf(repo, "T1")).toBe("open");
});

test("of two reviews that overlap, the blocking one wins, even after an acceptance", async () => {
  const { repo, talk } = scene();
  const [slow, quick] = [await talk.start("reviewer", "Task: T1"), await talk.start("reviewer", "Task: T1")];
  await quick.reply(APPROVE);
  await repo.kit("gone", "T1");
  expect((await repo.kit("accept", "T1")).exitCode).toBe(0);
  await slow.reply(BLOCK);
  expect(await stateOf(repo, "T1")).toBe("blocked");
  expect(repo.read("docs/notes/project_log.md")).toMatch(/reopened \[T1\]/);
});

test("a blocker that survives a correction escalates, and the senior reviewer gets the whole dispute", async () => {
  const { repo, talk } = await escalated();
  expect(await statusOf(repo, "T1")).toMatchObject({
    state: "escalated",
    triggers: ["B1 is still open after a correction"],
  });
  expect((await talk.start("reviewer", "Task: T1")).refused).toMatch(/only the senior reviewer/);
  const { prompt } = await talk.start("senior-reviewer", "Task: T1\nSettle it.");
  for (const text of [report("First try."), BLOCK, report("Second try."), STILL_OPEN])
    expect(prompt.split(text)).toHaveLength(2);
});

test.each([
  ["UPHOLD REVIEWER", "blocked"],
  ["OVERTURN REVIEWER", "approved"],
  ["REFRAME", "dropped"],
  ["REQUEST EVIDENCE", "escalated"],
])("%s of a block leaves the task %s", async (verdict, state) => {
  const { repo, talk } = await escalated();
  await talk.senior("T1", ruling(verdict));
  expect(await stateOf(repo, "T1")).toBe(state);
});

test.each([
  ["UPHOLD REVIEWER", "approved"],
  ["OVERTURN REVIEWER", "blocked"],
])("an executor's trigger waits for the reviewer, and %s of an approval leaves the task %s", async (verdict, state) => {
  const { repo, talk } = scene();
  await talk.work("T1", {}, report("Done.", "\nEscalate: two measurements conflict"));
  expect(await stateOf(repo, "T1")).toBe("open");
  await talk.review("T1", APPROVE);
  expect(await stateOf(repo, "T1")).toBe("escalated");
  await talk.ask("senior-reviewer", "Task: T1", ruling(verdict));
  expect(await stateOf(repo, "T1")).toBe(state);
});

test("a ruling that approves over a blocker of its own goes back, and blocks if it stays so", async () => {
  const { repo, talk } = await escalated();
  const senior = await talk.start("senior-reviewer", "Task: T1");
  const text = ruling("OVERTURN REVIEWER", "B1: This one does not apply.\nB2: It frees twice.");
  expect((await senior.reply(text)).refused).toMatch(/approves while B2 stands/);
  for (const _ of [1, 2]) await senior.reply(text);
  expect(await statusOf(repo, "T1")).toMatchObject({ state: "blocked", blockers: [{ id: "B1" }, { id: "B2" }] });
});

test("a blocking review that forgets a corrected blocker goes back, instead of escalating it", async () => {
  const { repo, talk } = scene();
  await talk.review("T1", BLOCK);
  await talk.work("T1");
  const reviewer = await talk.start("reviewer", "Task: T1");
  expect((await reviewer.reply("B2: It leaks.\nVerdict: REQUEST CHANGES")).refused).toMatch(/must answer B1/);
  await reviewer.reply("B1: Fixed.\nB2: It leaks.\nVerdict: REQUEST CHANGES");
  expect(await statusOf(repo, "T1")).toMatchObject({ state: "blocked", blockers: [{ id: "B2" }] });
});

test.each([
  ["lists no blocker", "REQUEST CHANGES", [{ id: "B1", text: "The cache was cold." }]],
  ["has no verdict", "REJECT", []],
])("a review that %s reaches the executor and the next reviewer whole", async (_, verdict, blockers) => {
  const { repo, talk } = scene();
  const text = `## Review of T1\nThe cache was cold.\n\nSwap the order.\nVerdict: ${verdict}`;
  const reviewer = await talk.start("reviewer", "Task: T1");
  for (const _ of [1, 2, 3]) await reviewer.reply(text);
  expect((await statusOf(repo, "T1")).blockers).toEqual(blockers);
  expect((await talk.work("T1")).prompt).toContain(text);
  expect((await talk.start("reviewer", "Task: T1")).prompt).toContain(text);
});

test("a review logged by hand can block but not approve, until the setting trusts it", async () => {
  const { repo } = scene();
  const log = (agent, type, input) =>
    repo.run("log-event", ["--agent", agent, "--type", type, "--task", "T1", "--from", "-"], { input });
  await log("reviewer", "review", BLOCK);
  await log("executor", "result", report());
  await log("reviewer", "review", RESOLVED);
  expect((await repo.kit("accept", "T1")).stderr).toMatch(/blocked by B1.*"trustManual": true/);
  repo.write("four-powers.json", '{"trustManual": true}');
  repo.write("a.c", "1");
  expect(await stateOf(repo, "T1")).toBe("blocked");
  await log("reviewer", "review", RESOLVED);
  expect((await repo.kit("status")).stdout).toMatch(/^T1 is approved, self-reported/);
  repo.write("a.c", "2");
  expect(await stateOf(repo, "T1")).toBe("stale");
});

test("a waiver needs a person at a terminal, and stays visible", async () => {
  const { repo, talk } = scene();
  await talk.review("T1", BLOCK);
  const command = `node ${DIST}/four-powers.cjs waive T1 --reason "Cold caches do not occur"`;
  const atTerminal = (env) =>
    repo.exec(
      "script",
      process.platform === "linux" ? ["-qec", command, "/dev/null"] : ["-q", "/dev/null", "sh", "-c", command],
      { env },
    );
  expect(await repo.exec("sh", ["-c", command])).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining("Only a person"),
  });
  expect((await atTerminal({ CODEX_SESSION_ID: "agent" })).exitCode).toBe(1);
  expect((await atTerminal({})).exitCode).toBe(0);
  expect(await statusOf(repo, "T1")).toMatchObject({ state: "waived", reason: "Cold caches do not occur" });
  expect(repo.read("docs/notes/project_log.md")).toContain("waived [T1]: Cold caches do not occur");
});

test("a dropped task's blockers reach the reviewer of the same files under a new ID", async () => {
  const { repo, talk } = scene();
  await talk.work("T1", { "a.c": "1" });
  await talk.review("T1", BLOCK);
  expect((await repo.kit("drop", "T1")).exitCode).toBe(2);
  await repo.kit("drop", "T1", "--reason", "Starting again");
  repo.commit();
  await talk.work("ELSEWHERE", { "b.c": "1" });
  expect((await talk.start("reviewer", "Task: ELSEWHERE")).prompt).not.toContain("cold cache");
  await talk.work("T2", { "a.c": "2" });
  expect((await talk.start("reviewer", "Task: T2")).prompt).toContain("T1, B1: The baseline ran with a cold cache.");
});
