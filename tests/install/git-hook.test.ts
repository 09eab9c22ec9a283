import { chmodSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { setupNotice } from "../../tools/features/install/presence.ts";
import { findProject } from "../../tools/platform/project.ts";
import { folder, place, repository, systemPath } from "../support/scratch.ts";
import {
  commitBadState,
  expectGuarded,
  init,
  installed,
  link,
  STATE,
  script,
  succeeds,
  tree,
  uninstall,
  withKit,
  withoutNotes,
} from "./support.ts";

const marker = (name) => `#!/bin/sh\necho ${name} >> "$HOME/ran"\nexit 0\n`;
const ran = (repo) => place(repo.env.HOME).read("ran");

test("a live pre-commit and pre-push both still run, and come back byte for byte", async () => {
  const repo = repository();
  for (const name of ["pre-commit", "pre-push"]) script(repo, `.git/hooks/${name}`, marker(name));
  chmodSync(repo.path(".git/hooks/pre-commit"), 0o700);
  const before = withoutNotes(repo);
  await init(repo);
  repo.commit();
  repo.git("push", "-q", ".", "main:copy");
  expect(ran(repo)).toBe("pre-commit\npre-push\n");
  expect(repo.read(".git/config")).not.toMatch(/hooksPath/i);
  await expectGuarded(repo);
  await uninstall(repo);
  expect(withoutNotes(repo)).toEqual(before);
});

test("a merge that breaks the budget is refused", async () => {
  const repo = repository({ "four-powers.json": '{"state": {"maxLines": 30}}' });
  await init(repo);
  repo.commit();
  for (const heading of ["## Goal\n", "## Open hypotheses\n"]) {
    repo.git("checkout", "-q", "-B", heading[3], "main");
    repo.write(STATE, repo.read(STATE).replace(heading, heading + "More.\n".repeat(6)));
    repo.commit();
  }
  const { exitCode, stderr } = await repo.exec("git", ["merge", "G"]);
  expect([exitCode, stderr]).toEqual([1, expect.stringContaining("30")]);
});

test.each([
  ["a folder of the project", "ci/hooks", undefined],
  [".githooks", ".githooks", undefined],
  [".githooks, with their own pre-commit", ".githooks", marker("theirs")],
])("a core.hooksPath of %s is joined", async (_, path, theirs) => {
  const repo = repository();
  if (theirs) script(repo, `${path}/pre-commit`, theirs);
  repo.git("config", "core.hooksPath", path);
  const before = tree(repo.dir, /^(docs|ci)/);
  await init(repo);
  expect((await init(repo)).stdout).toMatch(/up to date\.$/);
  repo.commit();
  if (theirs) expect(ran(repo)).toBe("theirs\n");
  await expectGuarded(repo);
  await uninstall(repo);
  expect(tree(repo.dir, /^(docs|ci)/)).toEqual(before);
});

test("a hook that links to a script of the project is joined there", async () => {
  const repo = repository();
  script(repo, "scripts/check", marker("linked"));
  link(repo, ".git/hooks/pre-commit", "../../scripts/check");
  const before = withoutNotes(repo);
  await init(repo);
  await expectGuarded(repo);
  await uninstall(repo);
  expect(withoutNotes(repo)).toEqual(before);
});

test("a global core.hooksPath is neither written to nor shadowed, and the printed line works", async () => {
  const repo = repository();
  const home = place(repo.env.HOME);
  script(home, "hooks/pre-commit", marker("global"));
  repo.git("config", "--global", "core.hooksPath", "~/hooks");
  const before = tree(home.dir);
  const { stdout } = await init(repo);
  expect(stdout).toContain("not active yet");
  expect(tree(home.dir)).toEqual(before);
  repo.commit();
  expect(ran(repo)).toBe("global\n");
  for (const name of ["pre-commit", "pre-merge-commit"])
    script(home, `hooks/${name}`, `#!/bin/sh\n${/^ +(\[ .*)$/m.exec(stdout)[1]}\n`);
  await expectGuarded(repo);
  expect((await init(repo)).stdout).not.toContain("not active");
});

test.each([
  ["is not a shell script", "#!/usr/bin/env node\nprocess.exit(0)\n", 0o755],
  ["is turned off", "#!/bin/sh\nexit 1\n", 0o644],
])("a hook that %s is left alone, and init says so", async (words, text, mode) => {
  const repo = repository();
  script(repo, ".git/hooks/pre-commit", text);
  chmodSync(repo.path(".git/hooks/pre-commit"), mode);
  const before = tree(repo.dir)[".git/hooks/pre-commit"];
  expect((await init(repo)).stdout).toMatch(new RegExp(`not active yet.\n.*pre-commit ${words}`));
  expect(tree(repo.dir)[".git/hooks/pre-commit"]).toBe(before);
});

test("a teammate's clone is told the one command, which changes no tracked file", async () => {
  const repo = repository({ "CLAUDE.md": "Ours.\n" });
  await init(repo);
  repo.commit();
  const clone = place();
  clone.git("clone", "-q", "-c", "core.autocrlf=true", repo.dir, ".");
  place(clone.env.HOME).write(".codex/config.toml", "");
  const [, command] = /run: (.*)/.exec(await setupNotice(findProject(clone.dir)));
  await succeeds(clone.exec("sh", ["-c", command]));
  expect(clone.git("status", "--porcelain")).toBe("");
  expect(await setupNotice(findProject(clone.dir))).toBeUndefined();
  await expectGuarded(clone);
});

test("a linked worktree is guarded before the kit is committed, and can hold the install itself", async () => {
  const repo = repository(undefined, join(folder(), "My Work/it's here"));
  const linked = place(join(folder(), "it's linked"), repo.env);
  repo.git("worktree", "add", "-q", "-b", "side", linked.dir);
  await init(repo);
  await expectGuarded(linked);
  rmSync(linked.path("docs"), { recursive: true });
  await init(linked);
  await succeeds(installed(linked, "doctor"));
  await uninstall(linked);
  await expectGuarded(repo);
  await uninstall(repo);
  expect((await commitBadState(repo)).exitCode).toBe(0);
});

test("with no node on PATH, only a commit of our files is refused", async () => {
  const repo = await withKit();
  repo.commit();
  const env = { PATH: folder() };
  for (const name of readdirSync(systemPath()).filter((each) => /^(git|sh)$/.test(each)))
    symlinkSync(join(systemPath(), name), join(env.PATH, name));
  repo.write("a.c", "");
  repo.git("add", "a.c");
  await succeeds(repo.exec("git", ["commit", "-m", "Work"], { env }));
  const { exitCode, all } = await commitBadState(repo, { env });
  expect([exitCode, all]).toEqual([1, expect.stringContaining("node is not on PATH")]);
});

test.each(["module", "commonjs", undefined])("a package.json of type %s changes nothing", async (type) => {
  const repo = repository(type && { "package.json": JSON.stringify({ type }) });
  await init(repo);
  await succeeds(installed(repo, "doctor"));
});

test("where several hooks are links to one script, the check runs only for a commit", async () => {
  const repo = repository();
  script(repo, "scripts/hook", '#!/bin/sh\nbasename "$0" >> "$HOME/ran"\n');
  for (const name of ["pre-commit", "pre-push", "post-checkout"])
    link(repo, `.git/hooks/${name}`, "../../scripts/hook");
  await init(repo);
  await expectGuarded(repo);

  repo.write(STATE, "# Broken\n");
  repo.git("add", STATE);
  repo.git("push", "-q", ".", "main:copy");
  repo.git("checkout", "-q", "-b", "side");
  expect(ran(repo)).toBe("pre-push\npost-checkout\n");
});

test.each(["/dev/null", "", "README.md"])("a core.hooksPath of %j is named as the cause", async (path) => {
  const repo = repository();
  repo.git("config", "core.hooksPath", path);

  const outputs = [await init(repo), await repo.kit("doctor")].map(({ stdout }) => stdout);
  for (const output of outputs) expect(output).toMatch(/All git hooks are turned off[\s\S]*check" in CI/);
  expect(outputs.join()).not.toContain(`${path}/pre-commit `);

  await succeeds(repo.exec("sh", ["-c", /run "(git config.*?)"/.exec(outputs[0])[1]]));
  await init(repo);
  await expectGuarded(repo);
});

test("doctor runs the hook but none of the user's commands, and passes no hook that it has not run", async () => {
  const repo = repository();
  script(repo, ".git/hooks/pre-commit", marker("theirs"));
  await init(repo);
  expect((await repo.kit("doctor")).stdout).toMatch(/^ok +git runs the check at pre-commit/m);

  const hook = repo.read(".git/hooks/pre-commit");
  script(repo, ".git/hooks/pre-commit", hook.replace("#!/bin/sh", "#!/no/such/sh"));
  expect((await repo.kit("doctor")).stdout).toMatch(/FAIL +git runs the check at pre-commit\n.*never reached/);

  script(repo, ".git/hooks/pre-commit", hook.replace("\n", '\necho first >> "$HOME/ran" && exit 0\n'));
  expect((await repo.kit("doctor")).stdout).toMatch(/warn +git runs the check at pre-commit\n +Not tested/);
  expect(place(repo.env.HOME).exists("ran")).toBe(false);
});

test("called from a git hook, doctor's trial stages nothing in the real repository", async () => {
  const repo = await withKit();
  repo.commit();
  const env = { GIT_DIR: repo.path(".git"), GIT_INDEX_FILE: repo.path(".git/index") };

  await succeeds(repo.run("four-powers", ["doctor"], { env }));
  expect(repo.git("status", "--porcelain")).toBe("");
});

test("a hook that says that a tool writes it is joined, with a warning", async () => {
  const repo = repository();
  script(repo, ".git/hooks/pre-commit", "#!/bin/sh\n# This hook was set by cargo-husky\n");
  expect((await init(repo)).stdout).toMatch(/A tool seems to write .*pre-commit, and may remove the commit check/);
  await expectGuarded(repo);
});
