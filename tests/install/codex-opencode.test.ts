import { parse } from "smol-toml";
import { expect, test } from "vitest";
import { place, repository } from "../support/scratch.ts";
import { edit, init, REVIEWER, tree, uninstall, withoutNotes } from "./support.ts";

const ALL = ["--client", "claude,codex,opencode"];

test("Codex and OpenCode install beside the user's hooks, do not change on a second init, and leave no trace", async () => {
  const hooks = { hooks: { Stop: [{ hooks: [{ type: "command", command: "say done" }] }] } };
  const repo = repository({ ".codex/hooks.json": JSON.stringify(hooks), ".opencode/plugins/mine.js": "" });
  const before = withoutNotes(repo);
  await init(repo, "--client", "codex,opencode");
  const installed = tree(repo.dir);
  expect(JSON.parse(repo.read(".codex/hooks.json")).hooks.Stop).toEqual([hooks.hooks.Stop[0], expect.anything()]);
  expect(repo.exists(".claude")).toBe(false);
  await init(repo);
  expect(tree(repo.dir)).toEqual(installed);
  await uninstall(repo);
  expect(withoutNotes(repo)).toEqual(before);
});

test("each client gets its own models and no other's, and an edit of the one source reaches all", async () => {
  const models = { codex: { reviewer: { model: "gpt-x" } }, opencode: { reviewer: { model: "a/b", effort: "high" } } };
  const repo = repository({ "four-powers.json": JSON.stringify({ models }) });
  await init(repo, ...ALL);
  expect(parse(repo.read(".codex/agents/reviewer.toml"))).toMatchObject({ model: "gpt-x" });
  expect(repo.read(".opencode/agents/reviewer.md")).toContain("model: a/b\nreasoningEffort: high\n");
  for (const file of [".codex/agents/executor.toml", ".opencode/agents/executor.md"])
    expect(repo.read(file)).not.toMatch(/^model[ :]/m);
  const rule = `Check each '''docstring''', "quote" and C:\\path.`;
  edit(repo, REVIEWER, (text) => `${text}\n${rule}\n`);
  await init(repo);
  expect(parse(repo.read(".codex/agents/reviewer.toml")).developer_instructions).toContain(rule);
  expect(repo.read(".opencode/agents/reviewer.md")).toContain(rule);
});

test("a user install has agents and skills, and nothing that logs", async () => {
  const repo = repository();
  const home = place(repo.env.HOME);
  await init(repo, "--user", "--client", "codex,opencode");
  const files = Object.keys(tree(home.dir));
  const wanted = [".codex/agents/reviewer.toml", ".config/opencode/agents/reviewer.md", ".agents/skills/room/SKILL.md"];
  expect(files).toEqual(expect.arrayContaining(wanted));
  expect(files.filter((file) => /hooks\.json|plugins|config\.toml/.test(file))).toEqual([]);
});

test.each(["codex", "opencode"])("the %s hook is silent on input that is empty, unknown or foreign", async (client) => {
  const repo = repository();
  const known = { session_id: "s", conversation: "s", cwd: repo.dir };
  const payloads = [{}, [], { ...known, hook_event_name: "New" }, { ...known, hook_event_name: "PreToolUse" }];
  for (const input of ["", ...payloads.map((payload) => JSON.stringify(payload))]) {
    const result = await repo.run("four-powers", ["hook", client], { input });
    expect(result).toMatchObject({ exitCode: 0, stdout: "", stderr: "" });
  }
  expect(repo.entries()).toEqual([]);
});
