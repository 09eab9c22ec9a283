import { chmodSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, beforeEach, describe, expect, test } from "vitest";
import { addCodexConfig, codexEnv, trustFolder, trustHooks } from "../support/codex.ts";
import { statusOf } from "../support/conversation.ts";
import { say } from "../support/model.ts";
import { KIT } from "../support/play.ts";
import { CACHED, responsesModel, scramble } from "../support/responses.ts";
import { folder } from "../support/scratch.ts";
import { collaborate, lastAgent, perform, projectFor, STAGES } from "../support/stages.ts";
import { APPROVE, BLOCK, report } from "../support/words.ts";

const { "Codex v1": v1, "Codex v2": v2 } = STAGES;
const types = (repo) => repo.entries().map(({ type }) => type);

test("v2: a role gets no prompt that the archive cannot read, and no ciphertext is archived", async () => {
  const repo = await projectFor(v2);
  const { told, requests } = await perform(v2, repo, ({ delegate, part }) => [
    collaborate("spawn_agent", { agent_type: "reviewer", task_name: "look", message: scramble("Task: T1") }),
    delegate("executor", "Task: T1", [report()]),
    collaborate("followup_task", { target: "/root/executor_1", message: scramble("Task: T2") }),
    collaborate("spawn_agent", {
      task_name: "find",
      fork_turns: "none",
      message: scramble(part("default", ["Here."])),
    }),
    collaborate("wait_agent", {}),
  ]);
  expect(told[0]).toMatch(/Write the whole prompt for the reviewer to .*briefs\/look\.md/);
  expect(told[2]).toMatch(/Write the whole prompt for the executor to .*briefs\/executor_1\.md/);
  expect(types(repo)).toEqual(["delegation", "result", "delegation", "result"]);
  expect(repo.entries()[2].message).toContain("Codex encrypted this prompt");
  expect(JSON.stringify(repo.entries())).not.toContain("gAAAAA");
  // The committee is offered only to the user.
  expect(requests[0].all.match(/^- (room|committee):/gm)).toEqual(["- room:"]);
});

test("v2: a long first brief arrives whole, with the reviewer's own effort and none of the conversation", async () => {
  const repo = await projectFor(v2);
  const { heard } = await perform(v2, repo, ({ delegate, shell }) => [
    shell("echo I hope that this passes"),
    delegate("reviewer", `Task: T1\n${"A <long> brief & more.\n".repeat(5000)}`, [APPROVE], { fork_turns: "all" }),
  ]);
  const [delegation, review] = repo.entries();
  expect(heard.reviewer_1[0].all).toContain(delegation.message);
  expect(heard.reviewer_1[0].all).not.toContain("I hope");
  expect(review).toMatchObject({ effort: "medium", tokens: { input: 1000 - CACHED, cacheRead: CACHED } });
});

test("a prompt in plain text needs no file in v2, and may come as items in v1", async () => {
  const prompt = (part) => `Task: T1\n${part("reviewer", [APPROVE])}`;
  const plain = (message) => collaborate("spawn_agent", { agent_type: "reviewer", task_name: "look", message });
  const items = (text) =>
    v1.script("multi_agent_v1__spawn_agent", { agent_type: "reviewer", items: [{ type: "text", text }] });
  for (const [stage, spawn] of [
    [v2, plain],
    [v1, items],
  ]) {
    const repo = await projectFor(stage);
    const wait = stage.delegate("reviewer", "", "look").at(-1);
    const { heard } = await perform(stage, repo, ({ part }) => [spawn(prompt(part)), wait]);
    expect(heard.reviewer_1[0].latest).toMatch(/Task: T1\n.*T1 has no open blocker/s);
    expect((await statusOf(repo, "T1")).state).toBe("approved");
  }
});

test("v2: a subagent that Codex left at work has failed once the conversation is resumed", async () => {
  const repo = await projectFor(v2);
  const run = async (_, model) => {
    await v2.run(repo, model);
    expect(types(repo)).toEqual(["delegation"]);
    const env = codexEnv(repo, model);
    trustFolder(repo);
    await trustHooks(repo, env);
    return repo.exec("codex", ["exec", "resume", "--last", "go on"], { env });
  };
  await perform({ ...v2, run }, repo, ({ delegate, shell }) => [
    delegate("executor", "Task: T1", [shell("sleep 25")]).slice(0, 2),
  ]);
  expect(types(repo).slice(0, 2)).toEqual(["delegation", "failure"]);
});

test("v2: after a compaction, a subagent finds its brief where its instructions say", async () => {
  const repo = await projectFor(v2);
  repo.write(".codex/config.toml", "model_auto_compact_token_limit = 5000");
  const asked = [];
  const answers = [
    () => v2.shell("seq 100000"),
    () => say("A summary."),
    ({ all }) => v2.shell(/read the brief again: `(.+?)`/.exec(all)[1]),
    () => say(APPROVE),
  ];
  const reviewing = (request) =>
    request.all.includes("You are the reviewer.") && answers[asked.push(request) - 1](request);
  const stage = { ...v2, serve: (script) => v2.serve((request) => reviewing(request) || script(request)) };
  await perform(stage, repo, ({ delegate }) => [delegate("reviewer", "Task: T1\nCheck the tolerance.")]);
  expect(asked.map(({ all }) => all.includes("Check the tolerance."))).toEqual([true, true, false, true]);
});

test("v1: a reviewer inherits nothing, and cannot be given another model or delegate itself", async () => {
  const repo = await projectFor(v1);
  const spawn = (input) => v1.script("multi_agent_v1__spawn_agent", input);
  const nested = spawn({ agent_type: "executor", message: "Task: T2" });
  const { told, heard } = await perform(
    v1,
    repo,
    ({ delegate, shell }) => [
      shell("echo I hope that this passes"),
      delegate("reviewer", "Task: T1", [], { reasoning_effort: "low" }),
      delegate("reviewer", "Task: T1", [nested, APPROVE], { fork_context: true }),
    ],
    { config: "[agents]\nmax_depth = 2" },
  );
  expect(told[1]).toContain("Call it again without reasoning_effort: low");
  expect(heard.reviewer_2[0].all).not.toContain("I hope");
  expect(heard.reviewer_2[1].latest).toContain("Only the orchestrator gives work");
  expect(types(repo)).toEqual(["delegation", "review", "reminder"]);
});

test("v1: a follow-up that Codex turns down and a closed agent have failed, and hold back no reminder", async () => {
  const repo = await projectFor(v1);
  const close = (request) => v1.script("multi_agent_v1__close_agent", { target: lastAgent(request) });
  const { told } = await perform(v1, repo, ({ delegate, followUp, shell }) => [
    delegate("executor", "Task: T2", [shell("touch began; sleep 25")])[0],
    shell("until test -e began; do sleep 0.1; done"),
    close,
    delegate("reviewer", "Task: T1", [BLOCK]),
    close,
    followUp("Look again."),
  ]);
  const failures = repo.entries().filter(({ type }) => type === "failure");
  expect(failures.map(({ task, message }) => `${task}: ${message}`)).toEqual([
    "T2: It was stopped.",
    "T1: Codex did not start it.",
  ]);
  expect(told.at(-1)).toMatch(/T1 is blocked by B1.*comes once/s);
});

test("v2: parallel reviews keep their tasks, and agents that are stopped or never start have failed", async () => {
  const repo = await projectFor(v2);
  await perform(v2, repo, ({ delegate, shell }) => [
    delegate("executor", "Task: LONG", [shell("sleep 25"), report()]).slice(0, 2),
    delegate("reviewer", "Task: SLOW", [shell("until test -e go; do sleep 0.1; done"), BLOCK]).slice(0, 2),
    delegate("reviewer", "Task: QUICK", [APPROVE]),
    shell("touch go"),
    collaborate("wait_agent", { timeout_ms: 10_000 }),
    // The client refuses a name that is taken.
    v2.delegate("reviewer", "Task: TWICE", "reviewer_3").slice(0, 2),
    collaborate("interrupt_agent", { target: "executor_1" }),
  ]);
  const ends = repo.entries().filter(({ type }) => ["review", "failure"].includes(type));
  expect(ends.map(({ task, verdict, message }) => `${task}: ${verdict ?? message}`).sort()).toEqual([
    "LONG: It was stopped.",
    "QUICK: APPROVE",
    "SLOW: REQUEST CHANGES",
    "TWICE: Codex did not start it.",
  ]);
});

test.each([
  ["v1", v1],
  ["v2", v2],
])("%s, from a subfolder: an escalation is announced, and a stop gets one reminder", async (_, stage) => {
  const repo = await projectFor(stage);
  const { told } = await perform(
    stage,
    repo,
    ({ delegate }) => [delegate("reviewer", "Task: T1", [`Escalate: wide blast radius\n${BLOCK}`])],
    { cwd: repo.path("src") },
  );
  expect(told[0]).toContain("T1 is escalated");
  expect(told[1].match(/This reminder comes once/g)).toHaveLength(1);
  expect((await statusOf(repo, "T1")).state).toBe("escalated");
});

test("only a reviewer's tool calls start the hook, and scratch and accept work in the sandbox", async () => {
  const repo = await projectFor(v1);
  const bin = folder();
  writeFileSync(join(bin, "node"), `#!/bin/sh\necho "$2" >> ${bin}/starts\nexec ${process.execPath} "$@"\n`);
  chmodSync(join(bin, "node"), 0o755);
  repo.env.PATH = `${bin}:${repo.env.PATH}`;
  const starts = [];
  const counted = (answer) => () => {
    starts.push(readFileSync(join(bin, "starts"), "utf8").split("\n").length);
    return answer;
  };
  const { heard } = await perform(v1, repo, ({ delegate, shell, edit }) => [
    counted(shell('echo \'"agent_type":"reviewer"\'')),
    counted(edit("a.txt", "a")),
    counted(shell("true")),
    delegate("executor", "Task: T1", [shell("sleep 2"), counted(shell("git stash list")), counted(say(report()))]),
    delegate("reviewer", "Task: T1", [
      shell(`cd "$(${KIT} scratch)" && git checkout -- . && cat a.txt && echo COPY_$?`),
      shell("apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: b.txt\n+b\n*** End Patch\nEOF"),
      APPROVE,
    ]),
    shell(`${KIT} accept T1`),
  ]);
  expect([starts[2] - starts[0], starts[4] - starts[3]]).toEqual([0, 0]);
  expect(heard.reviewer_2[1].latest).toContain("COPY_0");
  expect(heard.reviewer_2[2].latest).toContain("A reviewer leaves the work as it is.");
  expect(repo.exists("b.txt")).toBe(false);
  // The sandbox kept accept from making its backup, so a later hook had to.
  repo.git("clean", "-fdxq");
  await repo.kit("verify");
  expect(types(repo)).toEqual(["delegation", "result", "delegation", "review", "accept"]);
});

describe("doctor", () => {
  let repo = null;
  const configFile = () => join(repo.env.HOME, ".codex/config.toml");
  const config = () => readFileSync(configFile(), "utf8");
  beforeAll(async () => {
    repo = await projectFor(v2);
    const model = await responsesModel(() => ({ content: "Unused." }));
    Object.assign(repo.env, codexEnv(repo, model));
    return model.stop;
  });
  beforeEach(() => {
    const before = config();
    return () => {
      writeFileSync(configFile(), before);
      repo.git("checkout", "--", ".");
      repo.git("clean", "-fdq");
    };
  });
  const failures = async () => {
    const { checks } = JSON.parse((await repo.kit("doctor", "--json")).stdout);
    return checks.filter(({ name, status }) => name.startsWith("Codex") && status === "fail");
  };
  const failing = (name, words) => [
    expect.objectContaining({ name: `Codex: ${name}`, problem: expect.stringMatching(words) }),
  ];

  test("follows the user's trust, which the kit never grants", async () => {
    const before = config();
    await repo.kit("init");
    expect(await failures()).toEqual(failing("the hooks are trusted", /folder is not trusted/));
    expect(config()).toBe(before);
    trustFolder(repo);
    expect(await failures()).toEqual(failing("the hooks are trusted", /skips .*subagentStop/));
    await trustHooks(repo);
    expect(await failures()).toEqual([]);
  });

  const prepend = (file, text) => (repo) => repo.write(file, text + repo.read(file));
  test.each([
    ["an unknown key", prepend(".codex/agents/reviewer.toml", "colour = 1\n"), "the agent files load", /colour/],
    ["a Claude model", prepend(".codex/agents/executor.toml", 'model = "opus"\n'), "the agent files load", /opus/],
    ["a long AGENTS.md", prepend("AGENTS.md", "Words.\n".repeat(4500)), "the rules reach the model", /leaves out/],
    ["an override", (repo) => repo.write("AGENTS.override.md", "Mine."), "the rules reach the model", /leaves out/],
    ["a comment", prepend(".codex/hooks.json", "// Ours\n"), "the hooks are wired", /lists 0 hooks.*hooks\.json/],
    [
      "hooks turned off",
      (repo) => repo.write(".codex/config.toml", "features.hooks = false"),
      "the hooks are wired",
      /lists 0/,
    ],
    [
      "agents turned off",
      (repo) => addCodexConfig(repo, "[agents]\nenabled = false"),
      "the roles can be called",
      /enabled/,
    ],
  ])("catches %s", async (_, breakIt, name, words) => {
    trustFolder(repo);
    await trustHooks(repo);
    breakIt(repo);
    expect(await failures()).toEqual(failing(name, words));
  });
});
