import { createInterface } from "node:readline";
import { describe, expect, onTestFinished, test } from "vitest";
import { call, say, scriptedModel, together } from "../support/model.ts";
import { opencodeEnv } from "../support/opencode.ts";
import { KIT } from "../support/play.ts";
import { perform, projectFor, STAGES } from "../support/stages.ts";
import { APPROVE, BLOCK, report } from "../support/words.ts";

const { OpenCode: stage } = STAGES;
const reviews = (repo) =>
  repo.entries().flatMap(({ type, task, verdict }) => (type === "review" ? `${task} ${verdict}` : []));

test("from a subfolder: parallel reviews keep their tasks, and a brief stays out of the orchestrator's context", async () => {
  const repo = await projectFor(stage);
  const { told, heard, requests } = await perform(
    stage,
    repo,
    ({ delegate, shell }) => [
      together(
        ...delegate("reviewer", "Task: SLOW", [shell("sleep 1"), `Escalate: wide blast radius\n${BLOCK}`]),
        ...delegate("reviewer", "Task: QUICK", [APPROVE]),
      ),
    ],
    { cwd: repo.path("src") },
  );
  expect(reviews(repo).sort()).toEqual(["QUICK APPROVE", "SLOW REQUEST CHANGES"]);
  expect(told[0]).toContain("SLOW is escalated");
  expect(heard.reviewer_2[0].all).toContain("QUICK has no open blocker");
  expect(heard.reviewer_2[0].tools).toEqual(expect.not.arrayContaining(["edit", "write", "task"]));
  expect(JSON.stringify(requests.at(-1).messages)).not.toContain("From the archive");
  expect(repo.entries().map(({ type }) => type)).not.toContain("reminder");
});

test("a reviewer never goes on in the executor's conversation, and a call ID that is used again joins nothing", async () => {
  const repo = await projectFor(stage);
  const reuse = ([{ toolCalls }]) => ({ toolCalls: [{ ...toolCalls[0], id: "call_0" }] });
  const session = ({ all }, n) => [...new Set(all.match(/ses_\w+/g))][n];
  const task = (input) => call("task", { description: "Again", subagent_type: "reviewer", ...input });
  const { heard } = await perform(stage, repo, ({ delegate, part, shell }) => {
    const moves = [
      reuse(delegate("reviewer", "Task: T1", ["B1: No log.\nVerdict: REQUEST EVIDENCE", BLOCK])),
      reuse(delegate("executor", "Task: T2\nMy private reasons.", [report()])),
    ];
    const copy = shell(`cd "$(${KIT} scratch)" && pwd`);
    const inCopy = ({ latest }) =>
      shell("git checkout -- . && echo COPY_$?", { workdir: latest.trim().split("\n").at(-1) });
    const prompt = `Task: T2\n${part("reviewer", [copy, inCopy, APPROVE])}`;
    return [
      ...moves,
      (request) => task({ prompt: "Look again.", task_id: session(request, 0) }),
      (request) => task({ prompt, task_id: session(request, 1) }),
    ];
  });
  expect(reviews(repo)).toEqual(["T1 REQUEST EVIDENCE", "T1 REQUEST CHANGES", "T2 APPROVE"]);
  expect(heard.reviewer_3[0].all).not.toContain("My private reasons.");
  expect(heard.reviewer_3[2].latest).toContain("COPY_0");
});

test("wait-run outlasts the shell's own time limit, and the model may start the room but not a panel", async () => {
  const repo = await projectFor(stage);
  const env = { OPENCODE_EXPERIMENTAL_BASH_DEFAULT_TIMEOUT_MS: "500" };
  const moves = ({ shell }) => [
    shell("sleep 1; echo END_$?"),
    shell("sleep 1; node tools/session/wait-run.cjs -V; echo END_$?"),
    call("skill", { name: "room" }),
    call("skill", { name: "committee" }),
  ];
  const { told } = await perform(stage, repo, moves, { env });
  expect(told.slice(0, 2).map((text) => text.includes("END_0"))).toEqual([false, true]);
  expect(told[2]).toContain("four-powers.cjs room");
  expect(told[3].trim()).toBe("Only the user starts this skill. Ask them to type /committee.");
});

/** As the terminal interface does: a server that lasts, with prompts sent to it. */
async function served(repo, model, { until, env }) {
  const server = repo.exec("opencode", ["serve", "--hostname", "127.0.0.1", "--port", "0"], {
    env: { ...opencodeEnv(repo, model), ...env },
    buffer: false,
  });
  try {
    for await (const line of createInterface(server.stdout)) {
      const url = /http:\/\/127\.0\.0\.1:\d+/.exec(line)?.[0];
      if (!url) continue;
      const post = (path, body) =>
        fetch(url + path, {
          method: "POST",
          headers: { "content-type": "application/json" },
          body: JSON.stringify(body),
        });
      const { id } = await (await post("/session", {})).json();
      await post(`/session/${id}/message`, { parts: [{ type: "text", text: "go" }] });
      await expect.poll(() => model.requests.some(({ latest }) => until.test(latest)), { timeout: 60_000 }).toBe(true);
      break;
    }
    return { exitCode: 0 };
  } finally {
    server.kill("SIGKILL");
    await server;
  }
}

test("in a lasting session, a review in the foreground or the background is archived, and a stop gets a reminder", async () => {
  const repo = await projectFor(stage);
  const options = {
    until: /T2 is blocked by B1.*comes once/s,
    env: { OPENCODE_EXPERIMENTAL_BACKGROUND_SUBAGENTS: "true" },
  };
  const moves = ({ delegate, shell }) => [
    delegate("reviewer", "Task: T1", [BLOCK]),
    "I stop here.",
    delegate("reviewer", "Task: T2", [shell("sleep 1"), BLOCK], { background: true }),
  ];
  const { told } = await perform({ ...stage, run: served }, repo, moves, options);
  expect(told[1]).toMatch(/T1 is blocked by B1.*comes once/s);
  const each = ["delegation", "review", "reminder"];
  expect(repo.entries().map(({ type }) => type)).toEqual([...each, ...each]);
});

test("the user's /committee reaches the model, and a hook that cannot run stops no work but tells of it", async () => {
  const repo = await projectFor(stage);
  repo.write("tools/session/four-powers.cjs", "process.exit(3)");
  const moves = ({ delegate }) => [delegate("reviewer", "Task: T1", [APPROVE])];
  const { told, requests } = await perform(stage, repo, moves, { args: ["--command", "committee", "src/a.c"] });
  expect(requests.find(stage.isLead).latest).toMatch(/src\/a\.c.*four-powers\.cjs committee/s);
  expect(told[0]).toMatch(/Verdict: APPROVE.*Four Powers could not archive or check this step/s);
});

describe("doctor", () => {
  const change = (file, from, to) => (repo) => repo.write(file, repo.read(file).replace(from, to));
  const reviewer = ".opencode/agents/reviewer.md";
  test.each([
    ["nothing in a fresh install", () => {}, []],
    ["a Claude Code file", change(reviewer, "mode:", "tools: Read, Bash\nmode:"), ["the client reads its settings"]],
    [
      "a Claude model, a reviewer that may edit, a denied task tool and a plugin that does not load",
      (repo) => {
        change(reviewer, "edit: deny", "edit: allow")(repo);
        change(reviewer, "mode:", "model: opus\nmode:")(repo);
        repo.write("opencode.json", '{"permission": {"task": "deny"}}');
        repo.write(".opencode/plugins/four-powers.js", "export {");
      },
      ["the agent files load", "reviewers have no edit tools", "the roles can be called", "the plugin loads"],
    ],
  ])("catches %s", async (_, breakIt, names) => {
    const repo = await projectFor(stage);
    const model = await scriptedModel(() => say("Unused."));
    onTestFinished(model.stop);
    Object.assign(repo.env, opencodeEnv(repo, model));
    breakIt(repo);
    const { checks } = JSON.parse((await repo.kit("doctor", "--json")).stdout);
    const failed = checks.filter(({ name, status }) => name.startsWith("OpenCode") && status === "fail");
    expect(failed.map(({ name }) => name.replace("OpenCode: ", ""))).toEqual(names);
  });
});
