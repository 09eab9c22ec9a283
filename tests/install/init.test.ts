import { chmodSync, lstatSync, mkdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { parse } from "jsonc-parser";
import { describe, expect, test } from "vitest";
import { folder, place, repository } from "../support/scratch.ts";
import {
  editJson,
  init,
  installed,
  LOCAL,
  link,
  REVIEWER,
  SETTINGS,
  STATE,
  succeeds,
  tree,
  uninstall,
  withKit,
  withoutNotes,
} from "./support.ts";

const theirs = (event) => [1, 2].map((n) => ({ hooks: [{ type: "command", command: `other ${event} ${n}` }] }));
const EVENTS = ["SessionStart", "PreToolUse", "PostToolUse", "SubagentStop", "UserPromptSubmit", "Stop"];
const BEGIN = "<!-- four-powers:begin -->\n";
const END = "<!-- four-powers:end -->\n";

async function expectRefused(repo, message, ...args) {
  const before = tree(repo.dir);
  const { exitCode, stderr } = await repo.kit("init", ...args);
  expect(stderr).toMatch(message);
  expect(exitCode).toBe(2);
  expect(tree(repo.dir)).toEqual(before);
}

describe("a first init", () => {
  test("says what it changed and what to type, and its starter notes pass the check", async () => {
    const repo = repository(null);
    const { stdout } = await init(repo);
    for (const path of ["AGENTS.md", "CLAUDE.md", REVIEWER, SETTINGS, STATE, ".githooks/pre-commit"])
      expect(stdout).toContain(`added   ${path}`);
    expect(stdout).toContain("node tools/session/four-powers.cjs doctor");
    repo.commit();
    await succeeds(repo.run("check-project-state"));
  });

  test("pre-approves only the commands that read, and accept", async () => {
    const repo = await withKit();
    const allowed = JSON.parse(repo.read(SETTINGS)).permissions.allow.map(
      (rule) => /([\w-]+)(\.cjs)? \*/.exec(rule)[1],
    );
    expect(allowed.sort()).toEqual(["accept", "check", "check-project-state", "status", "verify", "wait-run"]);
  });

  test("a dry run writes nothing, and lists what the real run then does", async () => {
    const repo = repository({ "AGENTS.md": "# Ours\n" });
    const before = tree(repo.dir);
    const planned = JSON.parse((await init(repo, "--dry-run", "--json")).stdout);
    expect(tree(repo.dir)).toEqual(before);
    expect(JSON.parse((await init(repo, "--json")).stdout).changes).toEqual(planned.changes);
    const after = tree(repo.dir);
    const changed = Object.keys(after).filter((path) => after[path] !== before[path] && after[path] !== "folder");
    expect(changed.sort()).toEqual(
      [...planned.changes.map(({ path }) => path), "tools/session/four-powers.installed"].sort(),
    );
  });

  test("a second and a third change no byte, from the package or from the project", async () => {
    const repo = await withKit();
    const first = tree(repo.dir);
    expect((await init(repo)).stdout).toMatch(/up to date\.$/);
    expect((await succeeds(installed(repo, "init"))).stdout).toMatch(/up to date\.$/);
    expect(tree(repo.dir)).toEqual(first);
  });

  test("four at once give one installation", async () => {
    const [repo, alone] = [repository(), repository()];
    await Promise.all([init(repo), init(repo), init(repo), init(repo), init(alone)]);
    expect(tree(repo.dir)).toEqual(tree(alone.dir));
  });

  test("from a subfolder, or given one, it installs at the top", async () => {
    const repo = repository({ "src/deep/a.c": "" }, join(folder(), "My Work/it's $here"));
    await init(place(repo.path("src/deep"), repo.env));
    expect(repo.exists(SETTINGS)).toBe(true);
    expect((await init(place(), repo.path("src"))).stdout).toContain("up to date");
  });

  test("warns when git would keep the kit from teammates", async () => {
    expect((await init(repository({ ".gitignore": ".claude/\n" }))).stdout).toMatch(/Git ignores \.claude\/agents/);
  });

  test("also when a link or a submodule holds part of it", async () => {
    const repo = repository({ ".gitignore": ".githooks/\n" });
    link(repo, ".claude", folder());
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", repository().dir, "tools");
    const { stdout } = await init(repo);
    for (const top of ["tools", ".claude"]) expect(stdout).toContain(`${top} is a submodule or a link out of`);
    expect(stdout).toContain("Git ignores .githooks/pre-commit,");
  });

  test("a project that ignores lock files still gives teammates the whole kit", async () => {
    const [repo, clone] = [repository({ ".gitignore": "*.lock\n*.manifest\n" }), place()];
    await init(repo);
    repo.commit();
    clone.git("clone", "-q", repo.dir, ".");
    await succeeds(installed(clone, "init"));
  });

  test("says at once what would keep the kit from working", async () => {
    const repo = repository({
      [SETTINGS]: '{"disableAllHooks": true, "permissions": {"deny": ["Agent"]}}',
      [LOCAL]: '{"hooks": {"Stop": [null]}}',
      ".claude/agents/mine.md": (await withKit()).read(REVIEWER).replace(/^tools:.*\n/m, ""),
    });
    const { stdout } = await init(repo);
    for (const words of ["sets disableAllHooks", "forbids it", "also has the name reviewer", "mine.md allows Edit"])
      expect(stdout).toContain(words);
  });

  test("an agent's worktree stays out of the next commit", async () => {
    const repo = await withKit();
    repo.commit();
    repo.git("worktree", "add", "-q", ".claude/worktrees/agent-1");
    expect(repo.git("status", "--porcelain")).toBe("");
  });

  test("takes models from the settings", async () => {
    const repo = await withKit();
    editJson(repo, "four-powers.json", (s) =>
      Object.assign(s, { models: { claude: { reviewer: { effort: "max" } } } }),
    );
    await succeeds(installed(repo, "init"));
    expect(repo.read(REVIEWER)).toMatch(/^model: opus\neffort: max$/m);
  });

  test("teammates' entries in the project log merge with no conflict", async () => {
    const repo = await withKit();
    repo.commit();
    const log = "docs/notes/project_log.md";
    for (const name of ["one", "two"]) {
      repo.git("checkout", "-q", "-b", name, "main");
      repo.write(log, `${repo.read(log)}- Entry ${name}\n`);
      repo.commit();
    }
    repo.git("merge", "-q", "one");
    expect(repo.read(log)).toMatch(/- Entry two\n- Entry one\n$/);
  });
});

describe("bad input changes nothing", () => {
  test.each([
    ["settings cut off", { [SETTINGS]: '{\n  "hooks": {\n' }, /settings\.json:3: not valid JSON/],
    [
      "an event that is text",
      { [SETTINGS]: '{\n"hooks": {\n"Stop": "x"}}' },
      /settings\.json:3: hooks\.Stop must be a list/,
    ],
    ["such an event that we do not use", { [SETTINGS]: '{"hooks": {"PreCompact": {}}}' }, /:1: hooks\.PreCompact must/],
    ["hooks that are a list", { [SETTINGS]: '{"hooks": []}' }, /:1: hooks must be an object/],
    ["settings that are null", { [SETTINGS]: "null" }, /:1: the file must be an object/],
    ["settings nested without end", { [SETTINGS]: "[".repeat(200_000) }, /nested/],
    ["a begin with no end", { "AGENTS.md": `# A\n${BEGIN}x\n` }, /AGENTS\.md:2: .*begin on line 2\).*Leave one/],
    ["markers reversed", { "AGENTS.md": END + BEGIN }, /end on line 1, begin on line 2/],
    ["markers doubled", { "CLAUDE.md": BEGIN + END + BEGIN + END }, /CLAUDE\.md:1: .*damaged/],
    ["UTF-16", { "AGENTS.md": Buffer.from("\ufeff# A\n", "utf16le") }, /Save it as UTF-8/],
    ["a file where a folder must be", { tools: "x" }, /tools is a file/],
    ["a folder where a file must be", { "AGENTS.md/x": "x" }, /AGENTS\.md is not a file/],
    ["their script under a bundle's name", { "tools/session/four-powers.cjs": "x" }, /four-powers\.cjs is in the way/],
    ["a misspelt setting", { "four-powers.json": '{"modles": {}}' }, /modles is not a setting/],
    ["a damaged manifest", { "tools/session/four-powers.installed": "<<<<<<<" }, /damaged/],
  ])("%s", (_, files, message) => expectRefused(repository(files), message));

  test("an unknown client", () => expectRefused(repository(), /"cursor" is not a client/, "--client", "claude,cursor"));
  test("a misspelt folder", () => expectRefused(repository(), /is not a folder/, "scr"));
  test("no repository", () => expectRefused(place(), /git init/));

  test("a home folder that is a repository", () => {
    const home = repository();
    return expectRefused(place(home.path("project"), { ...home.env, HOME: home.dir }), /home folder/);
  });

  test("project settings that are the user's own for every project", () => {
    const repo = repository();
    link(repo, SETTINGS, join(repo.env.HOME, SETTINGS));
    return expectRefused(repo, /links to your settings for all projects/);
  });

  test.skipIf(process.getuid() === 0)("a read-only file", () => {
    const repo = repository({ [SETTINGS]: "{}" });
    chmodSync(repo.path(SETTINGS), 0o444);
    return expectRefused(repo, /settings\.json cannot be written/);
  });
});

describe("the user's files", () => {
  const COMMENTED = '{\n  "model": "opus", // mine\n}\n';

  test.each([undefined, '{ "permissions": { "allow": [] } }'])(
    "settings with a comment and a trailing comma are edited in place, and local ones (%s) stand in",
    async (local) => {
      const repo = repository({ [SETTINGS]: COMMENTED });
      if (local) repo.write(LOCAL, local);
      const before = withoutNotes(repo);
      const { stdout } = await init(repo);
      expect(stdout).toMatch(/Claude Code ignores all of/);
      expect(stdout).not.toMatch(/Git ignores|Nothing calls/);
      expect(repo.read(SETTINGS)).toContain('"model": "opus", // mine\n');
      const { hooks, permissions } = parse(repo.read(SETTINGS));
      expect(hooks.Stop).toHaveLength(1);
      expect(JSON.parse(repo.read(LOCAL))).toEqual({ hooks, permissions });
      expect(repo.git("status", "--porcelain", "--ignored")).toContain(`!! ${LOCAL}`);
      await uninstall(repo);
      expect(withoutNotes(repo)).toEqual(before);
    },
  );

  test("a teammate gets the stand-in from init, and loses it once the settings are repaired", async () => {
    const [repo, clone] = [repository({ [SETTINGS]: COMMENTED }), place()];
    await init(repo);
    repo.commit();
    clone.git("clone", "-q", repo.dir, ".");
    await succeeds(installed(clone, "init"));
    expect([clone.read(LOCAL), clone.git("status", "--porcelain")]).toEqual([repo.read(LOCAL), ""]);
    repo.write(SETTINGS, JSON.stringify(parse(repo.read(SETTINGS))));
    await init(repo);
    expect([repo.exists(LOCAL), repo.read(".claude/.gitignore").includes("local")]).toEqual([false, false]);
    repo.commit();
    clone.git("pull", "-q");
    await succeeds(installed(clone, "init"));
    expect(clone.read(LOCAL)).not.toContain("hook");
  });

  test("another tool's hooks stay, in order", async () => {
    const hooks = Object.fromEntries(EVENTS.map((event) => [event, theirs(event)]));
    const repo = repository({ [SETTINGS]: JSON.stringify({ hooks }, null, 2) });
    await init(repo);
    const after = JSON.parse(repo.read(SETTINGS)).hooks;
    for (const event of EVENTS) {
      expect(after[event].slice(0, 2)).toEqual(theirs(event));
      expect(after[event][2].hooks[0].command).toContain("four-powers.cjs");
    }
  });

  test("an older entry of ours is replaced, and a hook that shared its group stays", async () => {
    const old = { type: "command", command: "node", args: ["old/four-powers.cjs", "hook", "claude"] };
    const mine = { type: "command", command: "mine" };
    const repo = repository({
      [SETTINGS]: JSON.stringify({ hooks: { Stop: [{ hooks: [old, mine] }], PreCompact: [{ hooks: [old] }] } }),
    });
    await init(repo);
    const { hooks } = JSON.parse(repo.read(SETTINGS));
    expect(repo.read(SETTINGS)).not.toContain("old/");
    expect(hooks.Stop.map((group) => group.hooks.length)).toEqual([1, 1]);
    expect(hooks.Stop[0].hooks).toEqual([mine]);
    expect(hooks.PreCompact).toBeUndefined();
  });

  test("settings that link into a dotfiles folder keep the link and the mode", async () => {
    const [repo, dotfiles] = [repository(), place()];
    dotfiles.write("settings.json", "{}\n");
    chmodSync(dotfiles.path("settings.json"), 0o600);
    link(repo, SETTINGS, dotfiles.path("settings.json"));
    await init(repo);
    expect(lstatSync(repo.path(SETTINGS)).isSymbolicLink()).toBe(true);
    expect(statSync(dotfiles.path("settings.json")).mode & 0o777).toBe(0o600);
    expect(dotfiles.read("settings.json")).toContain("four-powers.cjs");
    await uninstall(repo);
    expect(repo.read(SETTINGS)).toBe("{}\n");
  });

  test.each([
    ["CLAUDE.md", "AGENTS.md", "# Ours\n"],
    ["AGENTS.md", "CLAUDE.md", "# Ours\n"],
    ["CLAUDE.md", "AGENTS.md", undefined],
    ["AGENTS.md", "CLAUDE.md", undefined],
  ])("%s links to %s (%j): one block, and no self-import", async (from, to, text) => {
    const repo = repository(text ? { [to]: text } : {});
    link(repo, from, to);
    const before = withoutNotes(repo);
    await init(repo);
    expect(repo.read(to).match(/four-powers:begin/g)).toHaveLength(1);
    expect(repo.read(from)).not.toContain("@AGENTS.md");
    await uninstall(repo);
    expect(withoutNotes(repo)).toEqual(before);
  });

  test.each([
    ["See @AGENTS.md first.\n", false],
    ["\ufeff@./AGENTS.md\r\n", false],
    ["```\n@AGENTS.md\n```\nWrite `@AGENTS.md`.\n<!-- @AGENTS.md -->\n", true],
  ])("a CLAUDE.md with %j needs the import: %s", async (text, needed) => {
    const repo = repository({ "CLAUDE.md": text });
    await init(repo);
    expect(repo.read("CLAUDE.md") !== text).toBe(needed);
  });

  test("their reviewer, tools, notes and workspace are neither overwritten nor ignored", async () => {
    const paths = [REVIEWER, "tools/session/mine.cjs", "tools/session/LICENSES.txt", "workspace/data.csv", STATE];
    const repo = repository(Object.fromEntries(paths.map((path) => [path, "Mine.\n"])));
    expect((await init(repo)).stdout).toMatch(/Your own "reviewer" agent stays as it is/);
    await succeeds(installed(repo, "init"));
    repo.write("workspace/new.csv", "");
    expect(repo.git("status", "--porcelain", "--ignored")).not.toContain("!!");
    await uninstall(repo);
    for (const path of paths) expect(repo.read(path)).toBe("Mine.\n");
  });

  test("prompts that were copied by hand are not doubled, and stay theirs", async () => {
    const model = repository();
    await init(model);
    const rules = model.read("AGENTS.md").replace(/<!--.*-->/g, "");
    const repo = repository({ "AGENTS.md": rules, [REVIEWER]: model.read(REVIEWER) });
    expect((await init(repo)).stdout).not.toMatch(/AGENTS|\/reviewer/);
    await uninstall(repo);
    expect(repo.git("status", "--porcelain")).toBe("?? docs/");
  });
});

describe("for a user", () => {
  test("agents and skills go in the client's folder, with no hook and nothing in the project", async () => {
    const repo = repository();
    const home = place(repo.env.HOME, repo.env);
    const before = [tree(repo.dir), tree(home.dir)];
    await init(repo, "--user");
    expect(home.read(".claude/agents/executor.md")).toContain("node ~/.four-powers/");
    expect(home.read(".claude/agents/executor.md")).not.toContain("tools/session");
    expect(home.exists(SETTINGS)).toBe(false);
    await succeeds(repo.exec("sh", ["-c", "node ~/.four-powers/four-powers.cjs doctor --user"]));
    await succeeds(repo.exec("sh", ["-c", "node ~/.four-powers/four-powers.cjs uninstall --user"]));
    expect([tree(repo.dir), tree(home.dir)]).toEqual(before);
  });

  test("CLAUDE_CONFIG_DIR is followed, and the user's copy can install into a project", async () => {
    const [repo, config] = [repository(), place()];
    mkdirSync(config.path("agents"));
    const env = { CLAUDE_CONFIG_DIR: config.dir };
    await succeeds(repo.run("four-powers", ["init", "--user"], { env }));
    expect(config.exists("agents/reviewer.md")).toBe(true);
    await succeeds(repo.exec("sh", ["-c", "node ~/.four-powers/four-powers.cjs init --client claude"]));
    expect((await init(repo)).stdout).toContain("up to date");
    rmSync(config.path("agents/reviewer.md"));
    expect((await repo.run("four-powers", ["doctor", "--user"], { env })).exitCode).toBe(1);
  });
});
