import { writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { statusOf } from "../support/conversation.ts";
import { call, httpError, together, USAGE } from "../support/model.ts";
import { bash, delegate, installed, play } from "../support/play.ts";
import { APPROVE, BLOCK, RESOLVED, report } from "../support/words.ts";

const REQUEST_TOKENS = { input: USAGE.input_tokens, output: USAGE.output_tokens };
const background = { run_in_background: true };
const brief = ({ agent, to, type, task, verdict }) => [agent, type, to, task, verdict].filter(Boolean).join(" ");

const project = () => installed({ "src/a.c": "1\n" });

test("a foreground delegation is archived whole, with its model and the tokens of every request", async () => {
  const repo = await project();
  const long = `${report()}\n${"A line of evidence ✓\n".repeat(5000)}  \n`;
  const { requests, briefs } = await play(repo, [
    delegate("executor", "Task: t1\nGo.", [bash("true"), bash("true"), long]),
  ]);
  const [delegation, result, ...rest] = repo.entries();
  expect(delegation).toMatchObject({ agent: "orchestrator", to: "executor", task: "T1", origin: "hook" });
  expect(result).toMatchObject({ agent: "executor", type: "result", task: "T1", effort: "high", message: long });
  expect(result.model).toMatch(/sonnet/);
  expect(result.tokens).toMatchObject({ input: 3 * REQUEST_TOKENS.input, output: 3 * REQUEST_TOKENS.output });
  expect(rest).toEqual([]);
  expect(requests[0].all).toContain("No agent judges its own work");
  expect(requests[0].all).toContain(`This session's folder: workspace/${result.session}`);
  expect(briefs[0].tools).not.toContain("Agent");
  expect(repo.git("status", "--porcelain")).toBe("");
});

test.each([
  ["foreground", {}],
  ["background", background],
])("parallel %s replies keep their own tasks, whichever ends first", async (_, mode) => {
  const repo = await project();
  const slow = delegate("reviewer", "Task: SLOW", [bash("sleep 1"), BLOCK], mode);
  await play(repo, [together(slow, delegate("reviewer", "Task: QUICK", [APPROVE], mode))]);
  const reviews = repo.entries().filter(({ type }) => type === "review");
  expect(reviews.map(brief).sort()).toEqual(["reviewer review QUICK APPROVE", "reviewer review SLOW REQUEST CHANGES"]);
});

test("a continued reviewer is handed the blocker and the new report, and no token counts twice", async () => {
  const repo = await project();
  const { briefs } = await play(repo, [
    delegate("reviewer", "Task: T1", [BLOCK, RESOLVED], { name: "critic" }),
    delegate("executor", "Task: T1", [report("Both sides are warm.")]),
    call("SendMessage", { to: "critic", summary: "Again", message: "Look again." }),
  ]);
  const entries = repo.entries().filter(({ type }) => type !== "reminder");
  expect(entries.map(brief).slice(4)).toEqual(["orchestrator follow-up reviewer T1", "reviewer review T1 APPROVE"]);
  expect(entries[4].message).toMatch(/^Look again\..*B1: The baseline ran.*Both sides are warm/s);
  expect(briefs.at(-1).latest).toContain(entries[4].message);
  expect(entries[5].tokens).toMatchObject(REQUEST_TOKENS);
  expect((await statusOf(repo, "T1")).state).toBe("approved");
});

test("an isolated executor's work is archived in the main worktree, and its review is bound to its own files", async () => {
  const repo = await project();
  await play(repo, [
    delegate("executor", "Task: T1", [bash("echo 2 > src/a.c"), report()], { isolation: "worktree" }),
    delegate("reviewer", "Task: T1", [APPROVE]),
  ]);
  const { scope } = repo.entries().find(({ type }) => type === "review");
  expect(Object.keys(scope.files)).toEqual(["src/a.c"]);
  expect(repo.read("src/a.c")).toBe("1\n");
  writeFileSync(repo.path(scope.worktree, "src/a.c"), "3\n");
  expect(await statusOf(repo, "T1")).toMatchObject({ state: "stale", changed: ["src/a.c"] });
});

test.each([
  ["foreground", {}],
  ["background", background],
])("a %s subagent that meets an API error or its turn limit is recorded as failed", async (_, mode) => {
  const repo = await project();
  repo.write(".claude/agents/brief.md", "---\nname: brief\ndescription: Stops soon\nmaxTurns: 2\n---\nWork.\n");
  await play(repo, [
    delegate("reviewer", "Task: T1", [bash("true"), httpError(400, "Scripted failure")], mode),
    delegate("brief", "Look round.", [bash("true")], mode),
  ]);
  const failures = Object.fromEntries(
    repo.entries().flatMap((entry) => (entry.type === "failure" ? [[entry.agent, entry]] : [])),
  );
  expect(failures.reviewer).toMatchObject({
    task: "T1",
    message: expect.stringContaining("Scripted failure"),
    tokens: REQUEST_TOKENS,
  });
  expect(failures.brief.message).toContain("turn limit");
  expect(repo.entries().filter(({ type }) => ["failure", "review", "result"].includes(type))).toHaveLength(2);
  expect((await statusOf(repo, "T1")).state).toBe("open");
});

test("a subagent that is stopped is recorded as failed", async () => {
  const repo = await project();
  await play(repo, [
    delegate("executor", "Task: T1", [bash("sleep 20"), report()], background),
    ({ latest }) => call("TaskStop", { task_id: /agentId: (\w+)/.exec(latest)[1] }),
  ]);
  expect(repo.entries().map(brief)).toContain("executor failure T1");
});

test("an executor that waits for its own background job is not sent back, and its last report is the result", async () => {
  const repo = await project();
  const job = call("Bash", { command: "sleep 2", run_in_background: true });
  await play(repo, [delegate("executor", "Task: T1", [job, "The job is running.", report("It ended.")], background)]);
  expect(repo.entries().map(({ type }) => type)).toEqual(["delegation", "note", "result"]);
});

test("other subagents are archived and otherwise left alone", async () => {
  const repo = await project();
  await play(repo, [delegate("general-purpose", "Find the cache.", ["Verdict: APPROVE"], { model: "haiku" })]);
  expect(repo.entries().map(brief)).toEqual(["orchestrator delegation general-purpose", "general-purpose result"]);
});
