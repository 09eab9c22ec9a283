import { expect, test } from "vitest";
import { place, repository } from "../support/scratch.ts";
import { edit, init, installed, link, REVIEWER, succeeds, tree, uninstall, withoutNotes } from "./support.ts";

const ALL = ["--client", "claude,codex,opencode"];
const clientsOf = ({ stdout }) => JSON.parse(stdout).clients;

test("by default it takes the clients of the project and of the machine, and later runs keep them", async () => {
  const repo = repository({ ".opencode/theirs.md": "" });
  place(repo.env.HOME).write(".codex/config.toml", "");
  expect(clientsOf(await init(repo, "--json"))).toEqual(["codex", "opencode"]);
  expect(repo.exists("CLAUDE.md")).toBe(false);
  place(repo.env.HOME).write(".claude/settings.json", "{}");
  expect(clientsOf(await init(repo, "--json"))).toEqual(["codex", "opencode"]);
});

test("clients can be added and removed one at a time", async () => {
  const repo = repository();
  const before = withoutNotes(repo);
  await init(repo, "--client", "codex");
  const codexOnly = tree(repo.dir);
  expect(clientsOf(await init(repo, "--client", "OpenCode", "--client", "claude", "--json"))).toHaveLength(3);
  await uninstall(repo, "--client", "claude,opencode");
  expect(tree(repo.dir)).toEqual(codexOnly);
  await uninstall(repo, "--client", "codex");
  expect(withoutNotes(repo)).toEqual(before);
});

test("an edit in .claude reaches the other clients", async () => {
  const repo = repository();
  await init(repo, ...ALL);
  edit(repo, REVIEWER, (text) => `${text}Check the units.\n`);
  await succeeds(installed(repo, "init"));
  for (const file of [".codex/agents/reviewer.toml", ".opencode/agents/reviewer.md"])
    expect(repo.read(file)).toContain("Check the units.");
});

test("a skills folder that two clients share through a link is written once", async () => {
  const repo = repository({ ".claude/skills/mine/SKILL.md": "Mine.\n" });
  link(repo, ".agents/skills", "../.claude/skills");
  const before = withoutNotes(repo);
  await init(repo, ...ALL);
  expect((await init(repo)).stdout).toContain("up to date");
  await uninstall(repo);
  expect(withoutNotes(repo)).toEqual(before);
});

test("a user install for all three leaves the home folder as it was", async () => {
  const repo = repository();
  const before = tree(repo.env.HOME);
  await init(repo, "--user", ...ALL);
  await uninstall(repo, "--user");
  expect(tree(repo.env.HOME)).toEqual(before);
});
