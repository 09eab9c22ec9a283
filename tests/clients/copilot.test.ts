import { expect, test } from "vitest";
import { statusOf } from "../support/conversation.ts";
import { httpError } from "../support/model.ts";
import { repository } from "../support/scratch.ts";
import { perform, projectFor, STAGES } from "../support/stages.ts";
import { BLOCK, report } from "../support/words.ts";

const copilot = STAGES["Copilot CLI"];
const outline = (repo) => repo.entries().map(({ agent, type, task }) => `${agent} ${type} ${task}`);

test("beside Claude Code's files, each event is logged once, and no Claude model name is sent", async () => {
  const repo = await projectFor({ client: "claude,copilot" });

  const { requests } = await perform(copilot, repo, ({ delegate, shell }) => [
    delegate("executor", "Task: T1", [shell("echo 2 > src/a.c"), report()]),
    delegate("reviewer", "Task: T1", [BLOCK]),
  ]);

  expect(outline(repo)).toEqual([
    "orchestrator delegation T1",
    "executor result T1",
    "orchestrator delegation T1",
    "reviewer review T1",
    "kit reminder T1",
  ]);
  expect(requests.at(-1).latest).toContain("T1 is blocked by B1");
  expect(new Set(requests.map(({ model }) => model))).toEqual(new Set(["scripted"]));
  expect(requests[0].all.match(/Four Powers\. This session/g)).toHaveLength(1);
});

test("with only Claude Code's files, it is told once that no gate holds, and nothing looks archived", async () => {
  const repo = await projectFor({ client: "claude" });

  const { requests } = await perform(copilot, repo, ({ delegate }) => [delegate("executor", "Task: T1", [report()])]);

  expect(requests.at(-1).all.match(/init --client copilot/g)).toHaveLength(1);
  expect(repo.entries()).toEqual([]);
});

test("a background failure is archived, and the caller cannot choose the reviewer's model", async () => {
  const repo = await projectFor(copilot);

  const { told } = await perform(copilot, repo, ({ delegate }) => [
    delegate("reviewer", "Task: T1", [BLOCK], { model: "cheap" }),
    delegate("executor", "Task: T1", [httpError(400, "Scripted failure")], copilot.continuable),
  ]);

  expect(told[0]).toContain("Call it again without model: cheap");
  expect(outline(repo).slice(0, 2)).toEqual(["orchestrator delegation T1", "executor failure T1"]);
  expect(outline(repo).filter((line) => line.includes("failure"))).toHaveLength(1);
  expect((await statusOf(repo, "T1")).state).toBe("open");
});

test.each([
  [{ hook_event_name: "subagentStop", conversation_id: "c1", cursor_version: "2" }, "stderr"],
  [{ hook_event_name: "PreToolUse", session_id: "s1", timestamp: "2027-01-01", tool_name: "Agent" }, "stdout"],
])("another client gets one warning in a conversation: %j", async (fields, stream) => {
  const repo = repository();
  const input = JSON.stringify({ ...fields, cwd: repo.dir, tool_input: { prompt: "Task: T1" } });
  const call = () => repo.run("four-powers", ["hook", "claude"], { input });

  const first = await call();

  expect([first.exitCode, first[stream]]).toEqual([0, expect.stringContaining("no gate holds")]);
  expect(await call()).toMatchObject({ exitCode: 0, stdout: "", stderr: "" });
  expect(repo.entries()).toEqual([]);
});

test("a reply without Copilot's event log is reported, and not archived under no task", async () => {
  const repo = repository();
  const reply = {
    hook_event_name: "SubagentStop",
    agent_id: "a1",
    agent_type: "reviewer",
    last_assistant_message: BLOCK,
  };
  const input = JSON.stringify({ ...reply, session_id: "s1", cwd: repo.dir, timestamp: new Date().toISOString() });

  const result = await repo.run("four-powers", ["hook", "copilot"], { input });

  expect(result).toMatchObject({ exitCode: 0, stderr: expect.stringContaining("events.jsonl is missing") });
  expect(repo.entries()).toEqual([]);
});
