import { chmodSync, chownSync, cpSync, mkdtempSync, realpathSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { conversation } from "../support/conversation.ts";
import { folder, place, repository, systemPath } from "../support/scratch.ts";
import { BLOCK } from "../support/words.ts";
import { edit, init, installed, SETTINGS, script, succeeds, withKit } from "./support.ts";

const COLLEAGUE = { uid: 61002, gid: 61000 };

describe("an installed command belongs to the project that holds it", () => {
  const from = (repo, dir, program, ...args) =>
    place(dir, repo.env).exec("node", [repo.path(`tools/session/${program}.cjs`), ...args]);

  async function withBlockedTask() {
    const repo = await withKit();
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", repository().dir, "libs/solver");
    repo.commit();
    const talk = conversation(repo);
    await talk.work("A_T1", { "a.c": "1" });
    await talk.review("A_T1", BLOCK);
    return repo;
  }

  test("in a submodule, a reference checkout or a folder outside", async () => {
    const repo = await withBlockedTask();
    const others = [place(repo.path("libs/solver")), repository(undefined, repo.path("references/up")), repository()];

    for (const [at, other] of others.entries()) {
      expect((await from(repo, other.dir, "four-powers", "status", "--check")).exitCode).toBe(1);
      const job = ["run", "--task", "A_T1", "--name", `job${at}`, "--foreground", "--", "pwd"];
      await succeeds(from(repo, other.dir, "four-powers", ...job));
      await succeeds(from(repo, other.dir, "check-project-state"));
      expect([other.exists("workspace"), other.git("status", "--porcelain")]).toEqual([false, ""]);
    }

    const { prompt } = await conversation(repo).start("reviewer", "Task: A_T1\nReview it.");
    for (const name of ["job0", "job1", "job2"]) expect(prompt).toContain(name);
    expect((await from(repo, others[0].dir, "four-powers", "init")).stdout).toContain(`for claude in ${repo.dir}: `);
  });

  test("in a linked worktree it works on that worktree, also from a checkout inside it", async () => {
    const repo = await withKit();
    repo.commit();
    const linked = place(join(folder(), "linked"), repo.env);
    repo.git("worktree", "add", "-q", linked.dir);
    linked.write("docs/notes/project_state.md", "# Broken\n");
    const reference = repository(undefined, linked.path("references/up"));

    for (const { dir } of [linked, reference]) expect((await from(repo, dir, "check-project-state")).exitCode).toBe(1);
    await succeeds(from(repo, repo.dir, "check-project-state"));
  });

  test("a disposable copy stays a project of its own", async () => {
    const repo = await withKit();
    repo.commit();
    const copy = /\/\S*four-powers-scratch-\S+/.exec((await succeeds(installed(repo, "scratch"))).stdout)[0];
    place(copy).write("docs/notes/project_state.md", "# Broken\n");

    expect((await from(repo, copy, "check-project-state")).exitCode).toBe(1);
    await succeeds(from(repo, repo.dir, "check-project-state"));
  });
});

describe("git", () => {
  function withGit(version) {
    const repo = repository();
    const programs = place();
    script(
      programs,
      "git",
      `#!/bin/sh\n[ "$1" = --version ] || exec ${systemPath()}/git "$@"\necho "git version ${version}"\n`,
    );
    repo.env.PATH = `${programs.dir}:${repo.env.PATH}`;
    return repo;
  }

  test.each(["2.30.2", "2.9.5", "1.8.3.1"])("%s is refused by init and named by doctor", async (version) => {
    const repo = withGit(version);
    const { exitCode, stderr } = await repo.kit("init");
    expect([exitCode, stderr, repo.exists("tools")]).toEqual([2, expect.stringContaining("git 2.31 or later"), false]);

    await init(place(repo.dir));
    expect((await repo.kit("doctor")).stdout).toMatch(/FAIL +git is 2\.31 or later/);
  });

  test.each(["2.31.0", "2.39.5 (Apple Git-154)", "2.100.0.windows.1"])("%s will do", (version) =>
    init(withGit(version)),
  );

  test.skipIf(process.getuid() !== 0)("another user's checkout is refused with git's own way out", async () => {
    const repo = await withKit();
    chownSync(repo.dir, 61001, 61001);
    expect((await repo.kit("init")).stderr).toContain("safe.directory");
    expect((await repo.kit("doctor")).stdout).toMatch(/FAIL[\s\S]*safe\.directory/);
  });
});

describe("what Windows needs", () => {
  test("Codex's line for Windows has nothing that a shell expands, and reaches the hook from a subfolder", async () => {
    const repo = repository({ "src/a.c": "" }, join(folder(), "My Work"));
    await init(repo, "--client", "codex");
    const handlers = Object.values(JSON.parse(repo.read(".codex/hooks.json")).hooks)
      .flat()
      .flatMap(({ hooks }) => hooks);
    const lines = [...new Set(handlers.map(({ commandWindows }) => commandWindows))];
    expect(lines).toEqual([expect.stringMatching(/^node -e "[^"$%`\\!^]+"[\w .-]+$/)]);

    const input = '{"four_powers_probe": true}';
    expect((await place(repo.path("src")).exec("sh", ["-c", lines[0]], { input })).stdout).toContain('"four_powers"');
  });

  test("Claude Code's variable is in the form that the client fills in for PowerShell", async () => {
    const settings = (await withKit()).read(SETTINGS);
    expect(new Set(settings.match(/.{2}CLAUDE_PROJECT_DIR./g))).toEqual(new Set(["$" + "{CLAUDE_PROJECT_DIR}"]));
  });
});

test.skipIf(process.getuid() !== 0)("a second user of a shared checkout can copy, restore and upgrade", async () => {
  const umask = process.umask(0o002);
  onTestFinished(() => process.umask(umask));

  // The tests' own folder is closed to other users.
  const shared = mkdtempSync(join(tmpdir(), "four-powers-shared-"));
  onTestFinished(() => rmSync(shared, { recursive: true, force: true }));
  chownSync(shared, 0, COLLEAGUE.gid);
  chmodSync(shared, 0o2775);
  for (const program of ["git", "sh"]) symlinkSync(realpathSync(join(systemPath(), program)), join(shared, program));
  cpSync(process.execPath, join(shared, "node"));

  const repo = repository({ "a.c": "1" }, join(shared, "project"));
  await init(repo);
  repo.commit();
  const talk = conversation(repo);
  await talk.work("A_T1", { "a.c": "2" });
  await talk.review("A_T1", BLOCK);
  repo.write("a.c", "spoilt");
  repo.write("four-powers.json", '{ "models": { "claude": { "reviewer": { "model": "haiku" } } } }');
  edit(repo, ".git/hooks/pre-commit", (text) => text.replace("esac", "# Of another release\nesac"));

  const env = { PATH: shared, HOME: shared, TMPDIR: shared };
  const asColleague = (program, ...args) => succeeds(repo.exec(join(shared, program), args, { ...COLLEAGUE, env }));
  await asColleague("git", "config", "--global", "--add", "safe.directory", repo.dir);
  for (const args of [["verify"], ["scratch"], ["restore", "A_T1", "--review", "1"], ["init"], ["doctor"]])
    await asColleague("node", "tools/session/four-powers.cjs", ...args);

  expect(repo.read("a.c")).toBe("2");
});
