import { chmodSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { folder, place, repository } from "../support/scratch.ts";
import {
  copyOf,
  edit,
  editJson,
  init,
  LOCAL,
  otherRelease,
  REVIEWER,
  SETTINGS,
  script,
  succeeds,
  tree,
} from "./support.ts";

const healthy = repository();

beforeAll(async () => {
  await init(healthy);
  healthy.commit();
});

async function diagnose(repo) {
  const { exitCode, stdout } = await repo.kit("doctor", "--json");
  const having = (status) => JSON.parse(stdout).checks.filter((check) => check.status === status);
  return { exitCode, failed: having("fail"), warned: having("warn").map(({ name }) => name) };
}

const remove = (file) => (repo) => rmSync(repo.path(file));
const replace = (file, from, to) => (repo) => edit(repo, file, (text) => text.replace(from, to));
const set = (file, value) => (repo) => editJson(repo, file, (settings) => Object.assign(settings, value));

test("a healthy install passes, and doctor leaves it as it was", async () => {
  const repo = copyOf(healthy);
  const before = [tree(repo.dir), repo.git("count-objects"), repo.git("status", "--porcelain")];
  expect(await diagnose(repo)).toMatchObject({ exitCode: 0, failed: [] });
  expect([tree(repo.dir), repo.git("count-objects"), repo.git("status", "--porcelain")]).toEqual(before);
});

// Where the last column is true, the fix is init, and the test applies it.
test.each([
  ["the import is gone", "rules reach", (repo) => repo.write("CLAUDE.md", "Mine.\n"), true],
  ["the rules are gone", "rules reach", (repo) => repo.write("AGENTS.md", "Mine.\n"), true],
  ["the rules are excluded", "rules reach", set(LOCAL, { claudeMdExcludes: ["**/AGENTS.md"] })],
  ["a marker is gone", "files are in place", replace("AGENTS.md", /.*four-powers:end.*/, "")],
  ["an agent file is gone", "agent files load", remove(REVIEWER), true],
  ["front matter is never closed", "agent files load", replace(REVIEWER, /\n---\n/, "\n")],
  ["an agent has no description", "agent files load", replace(REVIEWER, /description.*\n/, "")],
  ["two agents share a name", "agent files load", (repo) => repo.write(".claude/agents/old.md", repo.read(REVIEWER))],
  ["one in a subfolder does", "agent files load", (r) => r.write(".claude/agents/team/old.md", r.read(REVIEWER))],
  ["the reviewer can edit", "no edit tools", replace(REVIEWER, "tools: Read", "tools: Edit, Read")],
  ["the reviewer has every tool", "no edit tools", replace(REVIEWER, /tools:.*\n/, "")],
  ["delegation is denied", "roles can be called", set(LOCAL, { permissions: { deny: ["Agent(reviewer)"] } })],
  ["a hook is gone", "hooks are wired", (repo) => editJson(repo, SETTINGS, (s) => delete s.hooks.SubagentStop), true],
  ["hooks are off", "hooks are wired", set(LOCAL, { disableAllHooks: true })],
  ["hooks are off for the user", "hooks are wired", (r) => set(SETTINGS, { disableAllHooks: true })(place(r.env.HOME))],
  ["the settings have a comment", "settings load", replace(SETTINGS, "{", "{ // mine"), true],
  ["the hook crashes", "hook answers", (repo) => repo.write("tools/session/four-powers.cjs", "throw 1"), true],
  ["a bundle is gone", "bundles match", remove("tools/session/vendor/execa.cjs"), true],
  ["a bundle is edited", "bundles match", replace("tools/session/wait-run.cjs", /$/, "// x"), true],
  ["git's hook is gone", "at pre-merge-commit", remove(".git/hooks/pre-merge-commit"), true],
  ["git's hook is not executable", "at pre-commit", (r) => chmodSync(r.path(".git/hooks/pre-commit"), 0o644), true],
  ["git's hook is cut short", "at pre-commit", replace(".git/hooks/pre-commit", "\n", "\nexit 0\n"), true],
  ["git looks elsewhere", "at pre-commit", (repo) => repo.git("config", "core.hooksPath", folder())],
  ["the check does nothing", "good from bad", (repo) => script(repo, ".githooks/pre-commit", "exit 0\n")],
  ["the check has CRLF", "good from bad", replace(".githooks/pre-commit", /\n/g, "\r\n"), true],
  ["a setting is misspelt", "files are in place", set("four-powers.json", { gate: false })],
  [
    "a model is not applied",
    "files are in place",
    set("four-powers.json", { models: { claude: { executor: { model: "opus" } } } }),
    true,
  ],
  ["init was interrupted", "is installed", set("tools/session/four-powers.installed", { unfinished: true }), true],
  [
    "an entry is edited",
    "archive verifies",
    async (repo) => {
      await succeeds(
        repo.run("log-event", ["--agent", "orchestrator", "--type", "note", "--from", "-"], { input: "Hi" }),
      );
      const message = join(repo.entries()[0].folder, "message.md");
      rmSync(message);
      writeFileSync(message, "Bye");
    },
  ],
])("%s", async (_, name, damage, initMends = false) => {
  const repo = copyOf(healthy);
  await damage(repo);
  const { exitCode, failed } = await diagnose(repo);
  const some = expect.stringMatching(/\w+ /);
  expect(failed).toContainEqual({ name: expect.stringContaining(name), status: "fail", problem: some, fix: some });
  expect(exitCode).toBe(1);
  if (initMends !== true) return;
  await init(repo);
  expect((await diagnose(repo)).failed).toEqual([]);
});

test("without the kit it says how to get it", async () => {
  const { exitCode, stdout } = await repository().kit("doctor");
  expect([exitCode, stdout]).toEqual([1, expect.stringMatching(/^FAIL.*\n.*\n +Fix: Run "four-powers init"/)]);
});

test("an older release and an edited prompt are warnings", async () => {
  const repo = repository();
  await succeeds(otherRelease()(repo, "init"));
  edit(repo, REVIEWER, (text) => `${text}Mine.\n`);
  const { warned } = await diagnose(repo);
  expect(warned).toEqual(expect.arrayContaining(["the bundles match", "the prompts and hooks are the kit's own"]));
});
