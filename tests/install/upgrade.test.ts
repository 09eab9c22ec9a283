import { mkdirSync, readFileSync, rmSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { DIST, place, repository } from "../support/scratch.ts";
import {
  copyOf,
  edit,
  editJson,
  init,
  installed,
  otherRelease,
  REVIEWER,
  SETTINGS,
  STATE,
  succeeds,
  tree,
  uninstall,
  withKit,
  withoutNotes,
} from "./support.ts";

const THEIRS = { "AGENTS.md": "# Ours", "CLAUDE.md": "Be brief.\r\n", [SETTINGS]: '{ "hooks": { "Stop": [ ] } }' };
const older = otherRelease();

describe("init again", () => {
  test("over an older release gives the bytes of a fresh install", async () => {
    const [repo, fresh] = [repository(THEIRS), repository(THEIRS)];
    await succeeds(older(repo, "init"));
    expect(repo.read(SETTINGS)).toMatch(/SessionEnd[\s\S]*retired/);
    const { stdout } = await init(repo);
    expect(stdout).toContain("removed tools/session/lib-retired.cjs");
    await init(fresh);
    expect(tree(repo.dir, /settings\.json/)).toEqual(tree(fresh.dir, /settings\.json/));
    const [upgraded, wanted] = [repo, fresh].map((each) => JSON.parse(each.read(SETTINGS)));
    expect(upgraded.hooks).toEqual(wanted.hooks);
    expect(upgraded.permissions.allow.sort()).toEqual(wanted.permissions.allow.sort());
    await uninstall(repo);
    expect(repo.git("status", "--porcelain")).toBe("?? docs/");
  });

  test("on a conflict keeps what the user edited, and shows the difference each time", async () => {
    const repo = repository();
    await succeeds(older(repo, "init"));
    edit(repo, REVIEWER, (text) => `${text}Check the units.\n`);
    edit(repo, "AGENTS.md", (text) => text.replace("# Of another release", "# Our roles"));
    const edited = [REVIEWER, "AGENTS.md"].map(repo.read);
    for (const { stdout } of [await init(repo), await init(repo)]) {
      expect(stdout).toMatch(/Kept \.claude\/agents\/reviewer\.md: you edited[\s\S]*\+Check the units\./);
      expect(stdout).toMatch(/Kept AGENTS\.md: you edited[\s\S]*-# Of another release\n +\+# Our roles/);
      expect(stdout).toMatch(/Kept AGENTS\.md: .*delete the lines between the kit's markers/);
    }
    expect([REVIEWER, "AGENTS.md"].map(repo.read)).toEqual(edited);
    expect(repo.read(".claude/agents/executor.md")).not.toContain("another release");
  });

  test("takes CRLF from a Windows checkout for no edit", async () => {
    const repo = repository();
    await succeeds(older(repo, "init"));
    for (const file of [REVIEWER, "AGENTS.md", SETTINGS, "tools/session/four-powers.installed"])
      edit(repo, file, (text) => text.replaceAll("\n", "\r\n"));
    expect((await init(repo)).stdout).not.toContain("Kept");
    for (const file of ["AGENTS.md", SETTINGS]) expect(repo.read(file)).not.toMatch(/[^\r]\n|another release/);
    await uninstall(repo);
    expect(repo.git("status", "--porcelain")).toBe("?? docs/");
  });

  test("saves an edited bundle before it replaces it, and never takes it as the source", async () => {
    const repo = await withKit();
    edit(repo, "tools/session/vendor/execa.cjs", (text) => `${text}// My patch\n`);
    expect((await installed(repo, "init")).stderr).toMatch(/execa\.cjs is missing or changed/);
    const [, copy] = /Your copy: (.*)/.exec((await init(repo)).stdout);
    expect(readFileSync(copy, "utf8")).toContain("// My patch");
    expect(repo.read("tools/session/vendor/execa.cjs")).not.toContain("// My patch");
  });

  test("refuses to put an older release over a newer one", async () => {
    const repo = repository();
    await succeeds(otherRelease("10.0.0")(repo, "init"));
    const { exitCode, stderr } = await repo.kit("init");
    expect([exitCode, stderr]).toEqual([2, expect.stringContaining("Version 10.0.0 is installed")]);
  });

  test("recovers from a deleted manifest", async () => {
    const repo = await withKit();
    const before = tree(repo.dir, /\.installed$/);
    rmSync(repo.path("tools/session/four-powers.installed"));
    expect((await installed(repo, "init")).stderr).toContain("four-powers.installed is missing");
    expect((await repo.kit("uninstall")).stderr).toContain("four-powers.installed is missing");
    await init(repo);
    expect(tree(repo.dir, /\.installed$/)).toEqual(before);
    await uninstall(repo);
    expect(repo.exists(".githooks/pre-commit") || repo.exists(REVIEWER)).toBe(false);
  });
});

describe("a run that is killed is finished by the next", () => {
  /** Kills the command just before its nth change to a file. Gives false if it had fewer. */
  async function killedAt(repo, command, n) {
    const home = place(repo.env.HOME);
    home.write(
      "kill.cjs",
      `const fs = require("node:fs"); let left = ${n};
       for (const name of ["renameSync", "rmSync"]) {
         const real = fs[name];
         fs[name] = (...args) => (left-- === 0 ? process.kill(process.pid, "SIGKILL") : real(...args));
       }`,
    );
    const { signal } = await repo.exec("node", ["-r", home.path("kill.cjs"), join(DIST, "four-powers.cjs"), command]);
    return signal === "SIGKILL";
  }

  test.each([
    ["a first install", "init", async () => {}],
    ["an upgrade", "init", (repo) => succeeds(older(repo, "init"))],
    ["a removal", "uninstall", init],
  ])("%s", async (_, command, prepare) => {
    const start = repository(THEIRS);
    await prepare(start);
    const whole = copyOf(start);
    await succeeds(whole.kit(command));
    let kills = 0;
    for (; ; kills++) {
      const repo = copyOf(start);
      if (!(await killedAt(repo, command, Math.ceil(kills ** 1.7)))) break;
      // A lock that never grows stale shows that the next run does not wait for that.
      utimesSync(repo.path(".git/four-powers-install.lock"), new Date(), new Date(Date.now() + 3_600_000));
      expect((await succeeds(repo.kit(command))).stdout).not.toContain("Kept");
      // Killed before it has a manifest, a run cannot note that it made the manifest's folder.
      const skip = kills === 0 ? /four-powers\.installed$/ : undefined;
      expect(tree(repo.dir, skip)).toEqual(tree(whole.dir, skip));
    }
    expect(kills).toBeGreaterThan(3);
  });
});

describe("uninstall", () => {
  test.each([
    ["nothing", { "a.txt": "" }],
    ["empty files", { "AGENTS.md": "", "CLAUDE.md": "\n", [SETTINGS]: "", ".gitattributes": "" }],
    ["no final newline, CRLF and empty lists", THEIRS],
    ["byte order marks", { "AGENTS.md": "\ufeff# É\r\n\r\n", [SETTINGS]: "\ufeff{}", ".gitattributes": "*.c text" }],
    [
      "a permission that is also ours",
      { [SETTINGS]: '{"permissions":{"allow":["Bash(node tools/session/wait-run.cjs *)"]}}' },
    ],
  ])("returns a project with %s to its former bytes", async (_, files) => {
    const repo = repository(files);
    mkdirSync(repo.path("tools"));
    const before = withoutNotes(repo);
    await init(repo);
    await init(repo);
    await succeeds(installed(repo, "uninstall"));
    expect(withoutNotes(repo)).toEqual(before);
    expect((await uninstall(repo)).stdout).toContain("nothing to remove");
  });

  test("keeps later edits, the notes and the archive", async () => {
    const repo = repository({ "AGENTS.md": "Before.\n" });
    await init(repo);
    await succeeds(
      repo.run("log-event", ["--agent", "orchestrator", "--type", "note", "--from", "-"], { input: "Hi" }),
    );
    edit(repo, "AGENTS.md", (text) => `${text}After.\n`);
    edit(repo, REVIEWER, (text) => `${text}Mine.\n`);
    editJson(repo, SETTINGS, (settings) => settings.permissions.allow.push("Bash(make)"));
    const before = tree(repo.dir);
    await uninstall(repo, "--dry-run");
    expect(tree(repo.dir)).toEqual(before);
    expect((await uninstall(repo)).stdout).toContain(`Kept ${REVIEWER}`);
    expect(repo.read("AGENTS.md")).toBe("Before.\n\nAfter.\n");
    expect(JSON.parse(repo.read(SETTINGS))).toEqual({ permissions: { allow: ["Bash(make)"] } });
    expect([STATE, REVIEWER, "tools"].map(repo.exists)).toEqual([true, true, false]);
    expect(repo.entries()).toHaveLength(1);
  });

  test("in a teammate's clone also restores the former bytes", async () => {
    const repo = repository(THEIRS);
    await init(repo);
    repo.commit();
    const clone = place();
    clone.git("clone", "-q", repo.dir, ".");
    await succeeds(installed(clone, "uninstall"));
    expect(clone.git("diff", "--name-only", "HEAD~")).toBe(`docs/notes/project_log.md\n${STATE}`);
  });

  test("deletes nothing outside the project that a manifest names", async () => {
    const [repo, other] = [repository(), place()];
    await init(repo);
    other.write("reviewer.md", repo.read(REVIEWER));
    editJson(repo, "tools/session/four-powers.installed", ({ files }) => {
      files[other.path("reviewer.md")] = files[REVIEWER];
    });
    expect((await repo.kit("uninstall")).exitCode).toBe(2);
    expect(other.exists("reviewer.md")).toBe(true);
  });
});
