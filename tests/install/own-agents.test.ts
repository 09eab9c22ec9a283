import { expect, test } from "vitest";
import { conversation, stateOf } from "../support/conversation.ts";
import { place, repository } from "../support/scratch.ts";
import { APPROVE, BLOCK, report } from "../support/words.ts";
import { edit, init, installed, REVIEWER, succeeds, uninstall, withKit, withoutNotes } from "./support.ts";

const RENAMED = ".claude/agents/four-powers-reviewer.md";
const PROMPT = "Check the style of the code that you are given. Fix the indentation, and report what you changed.";
const styleChecker = (name) => `---\nname: ${name}\ndescription: Checks the style.\nmodel: opus\n---\n${PROMPT}\n`;

test("a project's own reviewer is left alone, and the role holds the gate under another name", async () => {
  const repo = repository({ [REVIEWER]: styleChecker("reviewer") });
  const before = withoutNotes(repo);
  await init(repo);
  expect(repo.read(RENAMED)).toMatch(/^name: four-powers-reviewer$/m);
  expect(repo.read("AGENTS.md")).toContain("The reviewer here is the agent `four-powers-reviewer`");
  expect(repo.read("AGENTS.md")).not.toContain("`reviewer`");
  expect((await init(repo)).stdout).toMatch(/up to date\.$/);
  await succeeds(installed(repo, "doctor"));

  const talk = conversation(repo);
  await talk.work("A_T1", { "a.c": "1" });
  const theirs = await talk.start("reviewer", "Tidy a.c.", { model: "haiku" });
  expect([theirs.refused, theirs.prompt]).toEqual([undefined, undefined]);
  expect((await theirs.shell("git stash")).refused).toBeUndefined();
  expect((await theirs.reply("It is tidy.")).refused).toBeUndefined();
  await talk.ask("reviewer", "Task: A_T1\nReview it.", APPROVE);
  expect(await stateOf(repo, "A_T1")).toBe("open");

  expect((await talk.start("four-powers-reviewer", "No task.")).refused).toContain("`four-powers-reviewer`");
  const ours = await talk.start("four-powers-reviewer", "Task: A_T1\nReview it.");
  expect((await ours.shell("git stash")).refused).toContain("git stash");
  await ours.reply(BLOCK);
  expect(await stateOf(repo, "A_T1")).toBe("blocked");
  expect((await talk.send("Stop")).refused).toContain("`four-powers-reviewer`");
  expect((await installed(repo, "status")).stdout).toContain("`four-powers-reviewer`");

  await uninstall(repo);
  expect(withoutNotes(repo)).toMatchObject(before);
  expect(repo.exists(RENAMED)).toBe(false);
});

test("a project's own executor may call the roles, and needs no task", async () => {
  const repo = repository({ ".claude/agents/executor.md": styleChecker("executor") });
  await init(repo);
  const talk = conversation(repo);
  const theirs = await talk.ask("executor", "Run the deployment.", "Deployed.");

  const ours = await talk.start("four-powers-executor", "Task: A_T1\nDo it.", {}, theirs.own);
  expect(ours.refused).toBeUndefined();
  expect((await ours.reply("Done.")).refused).toContain("Uncertainty");
  expect((await ours.reply(report())).refused).toBeUndefined();
});

test.each([
  ["in a subfolder, under another file name", ".claude/agents/team/style.md", styleChecker("reviewer")],
  ["in capitals", ".claude/agents/style.md", styleChecker('"Reviewer"').replaceAll("\n", "\r\n")],
  ["in our file's place, under another name", REVIEWER, styleChecker("style")],
  ["for Codex", ".codex/agents/reviewer.toml", `name = "reviewer"\ndeveloper_instructions = "${PROMPT}"\n`],
  ["in Codex's settings", ".codex/config.toml", '[agents.reviewer]\nconfig_file = "style.toml"\n'],
  ["for OpenCode", ".opencode/agent/reviewer.md", PROMPT],
  ["in OpenCode's settings", "opencode.json", JSON.stringify({ agent: { reviewer: { prompt: PROMPT } } })],
  ["for Copilot", ".github/agents/reviewer.agent.md", PROMPT],
])("an agent %s keeps the name in every client", async (_, path, text) => {
  const repo = repository({ [path]: text });
  await init(repo, "--client", "claude,codex,opencode,copilot");

  expect(repo.read(path)).toBe(text);
  expect(
    repo
      .git("ls-files", "--others", "*reviewer*")
      .split("\n")
      .filter((file) => !file.includes("senior")),
  ).toEqual([
    RENAMED,
    ".codex/agents/four-powers-reviewer.toml",
    ".github/agents/four-powers-reviewer.agent.md",
    ".opencode/agents/four-powers-reviewer.md",
  ]);
});

test("a personal reviewer is not hidden by a first init, and a teammate is told of theirs", async () => {
  const [first, later] = [repository(), await withKit()];
  for (const repo of [first, later]) place(repo.env.HOME).write(REVIEWER, styleChecker("reviewer"));

  const clash = /reviewer\.md has the same name as this project's "reviewer"/;

  expect((await init(first)).stdout).not.toMatch(clash);
  expect([REVIEWER, RENAMED].map(first.exists)).toEqual([false, true]);

  const { changes, warnings } = JSON.parse((await init(later, "--json")).stdout);
  expect([changes, warnings]).toEqual([[], [expect.stringMatching(clash)]]);
  expect((await succeeds(installed(later, "doctor"))).stdout).toMatch(clash);
});

test("a personal reviewer of a client that is added later keeps its name", async () => {
  const repo = await withKit();
  place(repo.env.HOME).write(".copilot/agents/reviewer.agent.md", styleChecker("reviewer"));

  await init(repo, "--client", "copilot");
  expect([REVIEWER, RENAMED].map(repo.exists)).toEqual([false, true]);
});

test("the kit's own personal agents are no clash", async () => {
  const repo = await withKit();
  await init(repo, "--user");
  expect((await init(repo)).stdout).toMatch(/up to date\.$/);
});

test("a copy of our prompt that was cut, wrapped and added to stays the role", async () => {
  const ours = (await withKit()).read(REVIEWER);
  const copy = `${ours.slice(0, 1500).replace(/(?<=---\n\n[\s\S]*)\. /g, ".\n")}\n${PROMPT}\n`;
  const repo = repository({ [REVIEWER]: copy });

  await init(repo);
  expect([repo.read(REVIEWER), repo.exists(RENAMED)]).toEqual([copy, false]);
});

test("a role that must give up its name later takes its edits along", async () => {
  const repo = await withKit();
  edit(repo, REVIEWER, (text) => `${text}Check the units.\n`);
  const edited = repo.read(REVIEWER);
  repo.write(".codex/agents/reviewer.toml", `name = "reviewer"\ndeveloper_instructions = "${PROMPT}"\n`);

  await init(repo, "--client", "codex");
  expect(repo.exists(REVIEWER)).toBe(false);
  expect(repo.read(RENAMED)).toBe(edited.replace("name: reviewer", "name: four-powers-reviewer"));
  expect(repo.read(".codex/agents/four-powers-reviewer.toml")).toContain("Check the units.");
  expect((await init(repo)).stdout).toContain("up to date");
});

test("an agent that is written over ours becomes the user's own", async () => {
  const repo = await withKit();
  repo.write(REVIEWER, styleChecker("reviewer"));

  expect((await init(repo)).stdout).not.toContain("Kept");
  expect([repo.read(REVIEWER), repo.exists(RENAMED)]).toEqual([styleChecker("reviewer"), true]);
});
