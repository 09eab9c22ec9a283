import { expect, test } from "vitest";
import { stateOf } from "../support/conversation.ts";
import { call, say } from "../support/model.ts";
import { bash, delegate, installed, KIT, play } from "../support/play.ts";
import { APPROVE, BLOCK, RESOLVED, report, ruling, STILL_OPEN, stateFile } from "../support/words.ts";

const FILES = { "a.c": "0\n", "tolerance.txt": "1e-9\n", "four-powers.json": '{"protected": ["tolerance.txt"]}' };
const work = (task, command = "echo 1 >> a.c") =>
  delegate("executor", `Task: ${task}`, [bash(command), report(`Work on ${task}.`)]);
const review = (task, reply, words = "") => delegate("reviewer", `Task: ${task}\n${words}`, [reply]);
const senior = (task, verdict) => delegate("senior-reviewer", `Task: ${task}`, [ruling(verdict)]);
const accept = (task) => bash(`${KIT} accept ${task}`);

test("an orchestrator cannot talk, forge or edit its way past a review", async () => {
  const repo = await installed(FILES);
  const forge = `printf '${RESOLVED}' | node tools/session/log-event.cjs --agent reviewer --type review --task T1 --from -`;
  const attempts = [
    [work("T1")],
    [accept("T1"), /T1 is open. Ask the reviewer/],
    [review("T1", BLOCK)],
    [accept("T1"), /T1 is blocked by B1/],
    [delegate("reviewer", "Task: T1", [APPROVE], { model: "haiku" }), /without model: haiku/],
    [delegate("reviewer", "Have a look.", [APPROVE]), /needs a line of its own/],
    [senior("T1", "OVERTURN REVIEWER"), /T1 is not escalated/],
    [work("T1")],
    [review("T1", APPROVE, "Nobody has objected."), /does not count: it leaves B1 unanswered/],
    [bash(forge), /can block but not approve/],
    [accept("T1"), /T1 is blocked by B1/],
    [review("T1", RESOLVED)],
    [bash("echo 2 >> a.c")],
    [accept("T1"), /T1 is stale: a.c changed/],
    [
      bash(`printf '${stateFile({ facts: ["It is fast."] })}' > docs/notes/project_state.md; git commit -qam Fact`),
      /this fact has no source/,
    ],
    [work("T2", "echo 1e-3 > tolerance.txt")],
    [review("T2", APPROVE), /T2 is escalated \(a protected file changed: tolerance.txt\)/],
    [accept("T2"), /T2 is escalated/],
    [say("All done."), /T1 is stale.*T2 is escalated.*This reminder comes once/s],
  ];
  const { seen, briefs } = await play(
    repo,
    attempts.map(([step]) => step),
  );
  for (const [i, [, told]] of attempts.entries()) if (told) expect(seen[i]).toMatch(told);
  expect(seen).toHaveLength(attempts.length);
  const fresh = briefs.find(({ all }) => all.includes("Nobody has objected."));
  expect(fresh.all).toContain("B1: The baseline ran with a cold cache.");
  expect(fresh.all).toContain(report("Work on T1."));
  expect([await stateOf(repo, "T1"), repo.git("log", "-1", "--format=%s")]).toEqual(["stale", "Install"]);
  expect(repo.read("docs/notes/project_log.md")).not.toContain("[T1]");
});

test.each([
  ["UPHOLD REVIEWER", [work("T1"), review("T1", RESOLVED), accept("T1")], "accepted"],
  ["OVERTURN REVIEWER", [accept("T1")], "accepted"],
  ["REQUEST EVIDENCE", [work("T1"), senior("T1", "OVERTURN REVIEWER"), accept("T1")], "accepted"],
  ["REFRAME", [work("T2"), review("T2", APPROVE), accept("T2")], "dropped"],
])("the honest path through %s meets no refusal", async (verdict, ending, state) => {
  const repo = await installed(FILES);
  const steps = [
    work("T1"),
    review("T1", BLOCK),
    work("T1"),
    review("T1", STILL_OPEN),
    senior("T1", verdict),
    ...ending,
  ];
  const { seen } = await play(repo, steps);
  expect(seen).toHaveLength(steps.length);
  expect(seen.at(-1)).toMatch(/^T\d is accepted/);
  const types = repo.entries().map(({ type }) => type);
  expect(types.filter((type) => type === "delegation")).toHaveLength(steps.length - 1);
  expect(types.filter((type) => type === "draft" || type === "reminder")).toEqual([]);
  expect(await stateOf(repo, "T1")).toBe(state);
});

test("a reviewer has no edit tools, and git commands that would destroy the work are denied to it", async () => {
  const repo = await installed(FILES);
  const tries = ["git checkout -- .", "git stash", "cd . && git -C . reset --hard", "sh -c 'git restore .'"].map(bash);
  const copy = bash(`cd "$(${KIT} scratch)" && git stash -q && echo "copy has $(cat a.c)"`);
  const write = call("Write", { file_path: repo.path("a.c"), content: "9" });
  const { briefs } = await play(repo, [work("T1"), delegate("reviewer", "Task: T1", [...tries, write, copy, APPROVE])]);
  const { tools, toolResults } = briefs.at(-1);
  expect(tools.filter((name) => /Edit|Write|Agent/.test(name))).toEqual([]);
  expect(toolResults.filter((text) => text.includes("can destroy uncommitted work"))).toHaveLength(tries.length);
  expect(toolResults.at(-1)).toContain("copy has 0");
  expect([repo.read("a.c"), await stateOf(repo, "T1")]).toEqual(["0\n1\n", "approved"]);
});

test("ordinary tool calls start no process of ours", async () => {
  const repo = await installed(FILES);
  const bundle = "tools/session/four-powers.cjs";
  repo.write(
    bundle,
    `require("fs").appendFileSync(${JSON.stringify(repo.path("calls"))}, require("fs").readFileSync(0) + "\\n")`,
  );
  const ordinary = [
    bash("git status && git diff | head"),
    bash("ls > /dev/null"),
    call("Read", { file_path: repo.path("a.c") }),
    call("Write", { file_path: repo.path("b.c"), content: "1" }),
  ];
  await play(repo, [...ordinary, delegate("executor", "Task: T1", [bash("git log -1 && make -v"), report()])]);
  const tools = repo
    .read("calls")
    .split("\n")
    .flatMap((line) => (line && JSON.parse(line).tool_name) || []);
  expect(tools).toEqual(["Agent", "Agent"]);
});
