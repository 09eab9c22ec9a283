import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { conversation, stateOf, statusOf } from "../support/conversation.ts";
import { repository } from "../support/scratch.ts";
import { APPROVE, BLOCK, report, stateFile } from "../support/words.ts";

function scene(files = {}, env = {}) {
  const repo = repository({ ".claude/agents/reviewer.md": "---\nmodel: opus\n---\n", ...files });
  return { repo, talk: conversation(repo, env) };
}

test.each([
  "",
  "null",
  "[]",
  "not json",
  "{}",
  '{"hook_event_name":"beforeShellExecution","conversation_id":"1"}',
  '{"hook_event_name":"PreToolUse","session_id":"1","cwd":".","tool_name":"Agent","tool_input":null}',
])("the hook input %j exits 0 and writes nothing", async (input) => {
  const { repo } = scene();
  expect(await repo.run("four-powers", ["hook", "claude"], { input })).toMatchObject({ exitCode: 0, stdout: "" });
  expect(repo.exists("workspace")).toBe(false);
});

test("a delegation that breaks the contract is refused with the way out, and is not archived", async () => {
  const { repo, talk } = scene();
  const refused = async (...args) => (await talk.start(...args)).refused;
  expect(await refused("executor", "Task: make the cache faster")).toMatch(/such as "Task: CACHE_T1"/);
  expect(await refused("executor", "Task: A\nTask: B")).toMatch(/Keep one/);
  expect(await refused("reviewer", "Task: T1", { model: "haiku" })).toMatch(/without model: haiku/);
  expect(await refused("reviewer", "Task: T1", {}, { agent_id: "a1", agent_type: "executor" })).toMatch(
    /Only the orchestrator/,
  );
  expect(await refused("senior-reviewer", "Task: T1\nEscalate: I disagree")).toMatch(/Ask the reviewer first/);
  expect(repo.entries()).toEqual([]);
  expect(await refused("reviewer", "**Task:** `T1`", { model: "opus" })).toBeUndefined();
  expect(await refused("executor", "Task: T1", { model: "opus" })).toBeUndefined();
  await talk.review("T1", BLOCK);
  expect(await refused("senior-reviewer", "Task: T1")).toMatch(/add a line "Escalate:/);
});

test("a reply that breaks its format goes back twice, and is then recorded without a verdict", async () => {
  const { repo, talk } = scene();
  const reviewer = await talk.start("reviewer", "Task: T1");
  const answers = [];
  for (let i = 0; i < 5; i++) answers.push((await reviewer.reply("Verdict: APPROVE WITH CONDITIONS")).refused);
  expect(answers.map(Boolean)).toEqual([true, true, false, false, false]);
  expect(answers[0]).toMatch(/conditional.*Send the whole reply again/);
  expect(repo.entries().map(({ type, verdict }) => verdict ?? type)).toEqual([
    "delegation",
    "draft",
    "draft",
    "review",
  ]);
  expect(await statusOf(repo, "T1")).toMatchObject({ state: "open", note: "The last review gave no verdict." });
  expect((await (await talk.start("executor", "Task: T1")).reply("Result: done")).refused).toMatch(/lacks "Changes:"/);
});

test("an empty reply of a continued reviewer is not its earlier approval", async () => {
  const { repo, talk } = scene();
  const reviewer = await talk.review("T1", APPROVE);
  const { agent_transcript_path } = reviewer.stopping(APPROVE);
  await talk.work("T1");
  await reviewer.followUp("And now?");
  for (let i = 0; i < 3; i++) await talk.send("SubagentStop", { ...reviewer.own, agent_transcript_path });
  expect(await stateOf(repo, "T1")).toBe("open");
});

test("stopping with a blocked task gives one reminder, never a loop, and none while a subagent works", async () => {
  const { repo, talk } = scene();
  await talk.work("SMALL");
  expect((await talk.send("Stop")).refused).toBeUndefined();
  await talk.review("T1", BLOCK);
  expect((await talk.send("Stop", { background_tasks: [{ type: "subagent" }] })).refused).toBeUndefined();
  expect((await talk.send("Stop")).refused).toMatch(/^T1 is blocked by B1/);
  for (const other of [talk, talk, conversation(repo)]) {
    await other.work("SMALL");
    expect((await other.send("Stop")).refused).toBeUndefined();
  }
});

test("the briefing has the goal, the next action and the gates first, in 2 KB", async () => {
  const { talk } = scene({ "docs/notes/project_state.md": stateFile({ next: `Measure ${"測".repeat(900)}` }) });
  await talk.review("OLD", BLOCK);
  await Promise.all(Array.from({ length: 30 }, (_, i) => talk.start("executor", `Task: WORK_${i}`)));
  const { context } = await talk.send("SessionStart", { source: "compact" });
  expect(context).toMatch(
    /Goal: A faster lookup.\nNext action: Measure 測+…\nProtected[^\n]*\nOLD is blocked by B1.*And \d+ more/s,
  );
  expect(Buffer.byteLength(context)).toBeLessThanOrEqual(2048);
});

test.each([
  ["the setting", { "four-powers.json": '{"gates": false}' }, {}],
  ["the variable", {}, { FOUR_POWERS_GATES: "off" }],
])("%s switches off refusals, but not the archive or accept's check", async (_, files, env) => {
  const { repo, talk } = scene(files, env);
  await talk.ask("executor", "No task line", "No format");
  const reviewer = await talk.review("T1", BLOCK);
  expect([(await reviewer.shell("git stash")).refused, (await talk.send("Stop")).refused]).toEqual([
    undefined,
    undefined,
  ]);
  expect(repo.entries()).toHaveLength(4);
  expect((await repo.run("four-powers", ["accept", "T1"], { env })).exitCode).toBe(1);
});

test("an archive that cannot be written warns, stops nobody and opens no gate", async () => {
  const { repo, talk } = scene({ workspace: "a file in the way" });
  const reviewer = await talk.start("reviewer", "Task: T1");
  expect([reviewer.refused, reviewer.warning]).toEqual([undefined, expect.stringContaining("Four Powers:")]);
  for (const text of ["No verdict", APPROVE]) expect((await reviewer.reply(text)).refused).toBeUndefined();
  expect((await talk.send("Stop")).refused).toBeUndefined();
  expect((await repo.kit("accept", "T1")).exitCode).toBe(1);
});

test("a damaged blocking review opens no gate, and a new ID is a way out", async () => {
  const { repo, talk } = scene();
  const slow = await talk.start("reviewer", "Task: T1");
  await talk.review("T1", BLOCK);
  await slow.reply(APPROVE);
  repo.write(join("workspace", repo.entries()[0].session, "agent_log/0003/event.json"), "{");
  expect((await repo.kit("accept", "T1")).stderr).toMatch(/^T1 is blocked by B1/);
  rmSync(repo.path("docs/notes/tasks/T1.md"));
  expect((await repo.kit("accept", "T1")).stderr).toMatch(/archive is damaged.*verify/);
  await talk.review("T2", APPROVE);
  expect((await repo.kit("accept", "T2")).exitCode).toBe(0);
});

test("broken settings warn, archive all the same, and approve nothing", async () => {
  const { repo, talk } = scene({ "four-powers.json": '{"protect": []}' });
  const reviewer = await talk.start("reviewer", "Task: T1");
  expect(reviewer.warning).toContain("protect is not a setting");
  repo.write("four-powers.json", "{}");
  await reviewer.reply(APPROVE);
  expect(await statusOf(repo, "T1")).toMatchObject({ state: "open", note: expect.stringContaining("is not valid") });
});

test("deleting the cache changes no answer", async () => {
  const { repo, talk } = scene();
  await talk.review("DROPPED", BLOCK);
  await repo.kit("drop", "DROPPED", "--reason", "Wrong way");
  await Promise.all(
    Array.from({ length: 10 }, (_, i) =>
      talk.work(`T${i}`, {}, report()).then(() => talk.review(`T${i}`, i % 2 ? BLOCK : APPROVE)),
    ),
  );
  await repo.kit("accept", "T0");
  await talk.work("T1");
  const cached = (await repo.kit("status", "--json")).stdout;
  rmSync(repo.path(".git/four-powers/checkpoint.json"));
  expect((await repo.kit("status", "--json")).stdout).toBe(cached);
});
