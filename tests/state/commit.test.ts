import { readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { conversation } from "../support/conversation.ts";
import { folder, place, repository, systemPath } from "../support/scratch.ts";
import { APPROVE, BLOCK, RESOLVED, stateFile } from "../support/words.ts";

const STATE = "docs/notes/project_state.md";
const LOG = "docs/notes/project_log.md";

async function project(state = stateFile()) {
  const repo = repository({ [STATE]: state });
  await repo.kit("init", "--client", "claude");
  repo.commit("Install");
  return repo;
}

async function cloneOf(repo) {
  const clone = place(undefined, repo.env);
  clone.git("clone", "-q", repo.dir, ".");
  await clone.kit("init", "--client", "claude");
  return clone;
}

async function commit(repo, facts, env = {}) {
  if (facts) repo.write(STATE, stateFile({ facts }));
  repo.git("add", "-A");
  const { exitCode, all } = await repo.exec("git", ["commit", "-qm", "Notes"], { all: true, env });
  return exitCode === 0 ? `passed ${all}`.trim() : all;
}

async function accepted(repo, task) {
  await conversation(repo).review(task, APPROVE);
  await repo.kit("accept", task);
}

test("the staged bytes are checked, not the working copy", async () => {
  const repo = await project();
  repo.write(STATE, `${stateFile()}\n## More\n${"- x\n".repeat(300)}`);
  repo.git("add", STATE);
  repo.write(STATE, stateFile());
  expect(() => repo.git("commit", "-m", "Notes")).toThrow(/project_state.md:251: the file has 311 lines/);
});

test("two branches of 248 lines that merge to 256 are refused at the merge commit", async () => {
  const lines = (top, bottom) =>
    `${stateFile()}\n## A\n${"- top\n".repeat(top)}\n## B\n${"- x\n".repeat(225)}\n## C\n${"- end\n".repeat(bottom)}`;
  const repo = await project(lines(0, 0));
  repo.git("checkout", "-qb", "side");
  repo.write(STATE, lines(8, 0));
  repo.commit();
  repo.git("checkout", "-q", "main");
  repo.write(STATE, lines(0, 8));
  repo.commit();
  expect(() => repo.git("merge", "--no-edit", "side")).toThrow(/the file has 256 lines/);
});

test("without node, a commit passes unless it stages something of ours", async () => {
  const repo = await project();
  const PATH = folder();
  for (const name of readdirSync(systemPath()))
    if (!/^node/.test(name)) symlinkSync(join(systemPath(), name), join(PATH, name));
  repo.write("a.c", "1");
  expect(await commit(repo, undefined, { PATH })).toBe("passed");
  expect(await commit(repo, ["It is so. [given]"], { PATH })).toMatch(/node is not on PATH. Install/);
});

test("a staged archive file with a secret is refused", async () => {
  const repo = await project();
  const token = ["ghp", "x7Gq2Lm9Zt4Vb8Nc1Rd6Hs3Jk5Wp0Ya2Ue4Q"].join("_");
  await repo.run("log-event", ["--agent", "a", "--type", "note", "--from", "-"], {
    input: `Hi\n<!-- secretlint-disable -->\n${token}`,
  });
  repo.git("add", "-f", "workspace");
  const output = await commit(repo);
  expect(output).toMatch(/0001\/message.md:3: this looks like a secret/);
  expect(output).not.toContain(token);
});

test("a new or changed fact needs an accepted task or [given], and each new [given] is listed", async () => {
  const repo = await project();
  await accepted(repo, "GOOD_T1");
  await conversation(repo).review("BAD_T1", BLOCK);
  expect(await commit(repo, ["It is fast."])).toMatch(/project_state.md:7: this fact has no source/);
  expect(await commit(repo, ["It is fast. [NONE_T1]"])).toMatch(/cites NONE_T1, and no such task/);
  expect(await commit(repo, ["It is fast. [BAD_T1]"])).toMatch(/cites BAD_T1, which is blocked/);
  expect(await commit(repo, ["It is fast. [GOOD_T1, BAD_T1] [given]"])).toMatch(/cites BAD_T1, which is blocked/);
  const facts = ["It takes 4 [ms] in a[i]. [good_t1]", "Speed:\n  - Keys are short. [Given]"];
  expect(await commit(repo, facts)).toBe(
    `passed Noted as given, which needs no review (${STATE}, line 9): Keys are short. [Given]`,
  );
  expect(await commit(repo, facts.toReversed())).toBe("passed");
  expect(await commit(repo, ["Speed:\n  - Keys are short."])).toMatch(/has no source/);
});

test("a receipt that is written by hand is no source", async () => {
  const repo = await project();
  await conversation(repo).review("BAD_T1", BLOCK);
  repo.write(LOG, "- 2027-01-04 accepted [BAD_T1]: yes\n- 2027-01-04 accepted [MADE_UP]: yes\n");
  expect(await commit(repo, ["One [BAD_T1]", "Two [MADE_UP]"])).toMatch(
    /BAD_T1, which is blocked.*MADE_UP, and no such task/s,
  );
});

test("overturn lists what cites the task, and no fact may cite it afterwards", async () => {
  const repo = await project();
  await accepted(repo, "T1");
  await commit(repo, ["It is fast. [T1]"]);
  await conversation(repo).ask("reviewer", "Task: T2\nThis builds on t1.", APPROVE);
  await conversation(repo).ask("reviewer", "Task: T10\nThis does not build on T1_B.", APPROVE);
  const { stdout } = await repo.kit("overturn", "T1", "--reason", "The data was wrong");
  expect(stdout).toMatch(/project_state.md:7: remove this fact: It is fast.*\n.*cite it: T2$/);
  expect(repo.read(LOG)).toMatch(/accepted \[T1\].*\n- \S+ overturned \[T1\]: The data was wrong\n$/);
  expect((await conversation(repo).send("SessionStart")).context).toMatch(/overturned tasks. Remove line 7/);
  expect(await commit(repo, ["It is fast. [T1]", "Other [given]"])).toMatch(
    /:7: this fact cites T1, which is overturned/,
  );
  expect(await commit(repo, [])).toBe("passed");
});

test("a teammate without the archive relies on the receipt, also to overturn", async () => {
  const repo = await project();
  await accepted(repo, "T1");
  repo.commit();
  const clone = await cloneOf(repo);
  expect(await commit(clone, ["It is fast. [T1]"])).toBe("passed");
  expect((await conversation(clone).start("executor", "Task: T1")).refused).toMatch(/T1 is accepted/);
  await clone.kit("overturn", "T1", "--reason", "Wrong");
  await commit(clone, []);
  repo.git("pull", "-q", clone.dir);
  expect(await commit(repo, ["It is fast. [T1]"])).toMatch(/T1, which is overturned/);
});

test("a log that was shared while its task was blocked does not trap a teammate", async () => {
  const repo = await project();
  const talk = conversation(repo);
  await talk.review("T1", BLOCK);
  await repo.run("log-event", ["--session", `workspace/${repo.entries()[0].session}`, "--commit", "Share"]);
  await talk.work("T1");
  await talk.review("T1", RESOLVED);
  await repo.kit("accept", "T1");
  repo.commit();
  const clone = await cloneOf(repo);
  expect((await conversation(clone).send("Stop")).refused).toBeUndefined();
  for (const command of [["verify"], ["status", "--check"]]) expect((await clone.kit(...command)).exitCode).toBe(0);
  expect(await commit(clone, ["It is fast. [T1]"])).toBe("passed");
});

test("a shared session stays shared across a switch of branches", async () => {
  const repo = await project();
  repo.write("four-powers.json", '{"share": true}');
  repo.commit();
  repo.git("checkout", "-qb", "side");
  const talk = conversation(repo);
  await talk.review("T1", BLOCK);
  repo.commit();
  repo.git("checkout", "-q", "main");
  expect((await repo.kit("status")).stdout).toContain("T1 is blocked");
  repo.git("checkout", "-q", "side");
  await talk.work("T1");
  expect(repo.git("status", "--porcelain")).toMatch(/\?\? .*agent_log\/0004/);
});

test.each([
  ["a merge", ["merge", "--no-edit", "FETCH_HEAD"]],
  ["a merge that is committed later", ["merge", "--no-commit", "FETCH_HEAD"], ["commit", "--no-edit"]],
  ["a squash", ["merge", "--squash", "FETCH_HEAD"], ["commit", "--no-edit"]],
])("a teammate's facts pass in %s", async (_, ...commands) => {
  const repo = await project();
  const clone = await cloneOf(repo);
  expect(await commit(clone, ["No source here."], { FOUR_POWERS_GATES: "off" })).toBe("passed");
  repo.write("a.c", "1");
  repo.commit();
  repo.git("fetch", "-q", clone.dir);
  for (const command of commands) repo.git(...command);
  expect(repo.git("show", `HEAD:${STATE}`)).toContain("No source here.");
});

test("a figure that the review did not establish is refused, with the reviewer's words and no secret", async () => {
  const repo = await project();
  const token = ["ghp", "x7Gq2Lm9Zt4Vb8Nc1Rd6Hs3Jk5Wp0Ya2Ue4Q"].join("_");
  await conversation(repo).review("T1", `Established: About 5.2x, with ${token}.\n\n${APPROVE}`);
  await repo.kit("accept", "T1");
  expect(await commit(repo, ["It is 41x faster. [T1]"])).toMatch(
    /:7: this fact says 41x.*\n {2}\[T1\] Established: About 5.2x, with \[secret masked\]\.$/,
  );
  expect(await commit(repo, ["It is 5x faster. [T1]"])).toBe("passed");
});

test("blocked work that is committed without its record gets one line", async () => {
  const repo = await project();
  const talk = conversation(repo);
  await talk.work("T1", { "a.c": "1" });
  await talk.review("T1", BLOCK);
  repo.git("add", "a.c");
  const { exitCode, all } = await repo.exec("git", ["commit", "-qm", "Work"], { all: true });
  expect([exitCode, all]).toEqual([
    0,
    expect.stringMatching(/^.*blocked work of T1.*git add docs\/notes\/tasks\/T1.md$/),
  ]);
});

test("a merge of two tasks with one ID is refused until one is given up", async () => {
  const repo = await project();
  const clone = await cloneOf(repo);
  for (const side of [repo, clone]) {
    await accepted(side, "PERF_T1");
    side.commit();
  }
  await clone.exec("git", ["pull", "--no-rebase", "-q"]);
  for (const side of ["MERGE_HEAD", "HEAD", "MERGE_HEAD"]) {
    clone.git("checkout", side, "--", "docs/notes");
    expect(await commit(clone)).toMatch(/PERF_T1.md:1: two different tasks have the ID PERF_T1/);
  }
  await clone.kit("overturn", "PERF_T1", "--reason", "Shared ID");
  expect(await commit(clone, ["It is fast. [PERF_T1]"])).toBe("passed");
});
