import { rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { REPORT_SECTIONS } from "../../tools/core/protocol/names.ts";
import { edit, editJson, init, SETTINGS, succeeds } from "../install/support.ts";
import { claudeEnv, runClaude } from "../support/clients.ts";
import { call, say, scriptedModel } from "../support/model.ts";
import { folder, place, repository } from "../support/scratch.ts";

const RULE = "No agent judges its own work";

const REPORT = REPORT_SECTIONS.map((section) => `## ${section}\nNone.`).join("\n");

describe("the real Claude Code, with a scripted model", () => {
  /** The main agent makes these calls, one a turn. Gives all that the model was sent. */
  async function converse(repo, ...calls) {
    const model = await scriptedModel(({ system, turn }) =>
      /You are the executor|You deploy/.test(system) ? say(REPORT) : (calls[turn] ?? say("Done.")),
    );
    await succeeds(runClaude(repo, model));
    await model.stop();
    return model.requests;
  }

  async function doctor(repo) {
    const model = await scriptedModel(() => say("Unused."));
    const { stdout } = await repo.run("four-powers", ["doctor"], { env: claudeEnv(repo, model) });
    await model.stop();
    expect(model.requests).toEqual([]);
    return stdout;
  }

  const trust = (repo) =>
    place(repo.env.HOME).write(
      ".claude/.claude.json",
      JSON.stringify({ projects: { [repo.dir]: { hasTrustDialogAccepted: true } } }),
    );
  const delegate = (more = {}) =>
    call("Agent", {
      subagent_type: "executor",
      description: "Work",
      prompt: "Task: A_T1\nWork.",
      run_in_background: false,
      ...more,
    });

  test.each(["README.md", "CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md", "../CLAUDE.md"])(
    "with a %s, the rules reach the model once",
    async (file) => {
      const repo = repository({ [file]: "Our own words.\n" }, join(folder(), "project"));
      await init(repo);
      const [{ all }] = await converse(repo);
      expect(all.split(RULE)).toHaveLength(2);
      expect(all.includes("Our own words")).toBe(file !== "README.md");
    },
  );

  test("in an awkward path, hooks run, only the named commands are pre-approved, and doctor finds all well", async () => {
    const repo = repository(undefined, join(folder(), "My Work/it's $here"));
    await init(repo);
    repo.commit();
    expect(await doctor(repo)).toMatch(/warn .*folder is trusted[\s\S]*warn .*hooks have run/);
    trust(repo);
    const kit = (words) => call("Bash", { command: `node tools/session/four-powers.cjs ${words}` });
    const { toolResults } = (await converse(repo, kit("verify"), kit("uninstall"))).at(-1);
    expect(toolResults).toEqual([expect.stringContaining("0 problems"), expect.stringContaining("requires approval")]);
    expect(await doctor(repo)).toMatch(/: 0 failed, 0 warnings\.$/);
  });

  test("doctor finds a value for which the client drops all of the settings", async () => {
    const repo = repository();
    await init(repo);
    editJson(repo, SETTINGS, (settings) => Object.assign(settings, { statusLine: "mine" }));
    expect(await doctor(repo)).toMatch(/FAIL .*settings load\n.*statusLine/);
  });

  test.each([
    ["a comment", '{ "env": {} /* Mine. */ }', "/* Mine. */"],
    [
      "an unknown mode",
      '{ "permissions": { "defaultMode": "allowEdits", "deny": [] } }',
      '"defaultMode": "allowEdits",',
    ],
    ["a bad matcher", '{ "hooks": { "PreToolUse": [{ "matcher": {}, "hooks": [] }] } }', '"matcher": {},'],
  ])("over settings with %s the hooks run, and once each after the repair", async (_, settings, fault) => {
    const repo = repository({ [SETTINGS]: settings });
    await init(repo);
    repo.commit();
    const logged = () => repo.entries().map(({ type }) => type);
    await converse(repo, delegate());
    expect(logged()).toEqual(["delegation", "result"]);
    expect(await doctor(repo)).toMatch(/warn .*settings load[\s\S]*ok +the kit is in git[\s\S]* 0 failed/);
    edit(repo, SETTINGS, (text) => text.replace(fault, ""));
    await converse(repo, delegate());
    expect(logged()).toEqual(["delegation", "result", "delegation", "result"]);
  });

  test("a bad hook that the client skips needs no stand-in", async () => {
    const repo = repository({ [SETTINGS]: '{ "hooks": { "Stop": [{ "matcher": {}, "hooks": [] }] } }' });
    expect((await init(repo)).stdout).not.toContain("settings.local");
    await converse(repo, delegate());
    expect(repo.entries()).toHaveLength(2);
  });

  test("an agent in a subfolder can take a role's name, and doctor finds it", async () => {
    const repo = repository();
    await init(repo);
    repo.write(".claude/agents/team/mine.md", repo.read(".claude/agents/executor.md"));
    expect(await doctor(repo)).toMatch(/FAIL .*agent files load\n.*team\/mine\.md/);
    rmSync(repo.path(".claude/agents/executor.md"));
    expect((await converse(repo, delegate())).some(({ system }) => system.includes("You are the executor"))).toBe(true);
  });

  test("the project's own executor and the renamed role each get their own prompt, and only the role a task", async () => {
    const repo = repository({
      ".claude/agents/executor.md": "---\nname: executor\ndescription: Deploys.\n---\nYou deploy.\n",
    });
    await init(repo);
    const requests = await converse(
      repo,
      delegate({ prompt: "Deploy." }),
      delegate({ subagent_type: "four-powers-executor" }),
    );

    for (const words of ["You deploy.", "You are the executor"])
      expect(requests.some(({ system }) => system.includes(words))).toBe(true);
    expect(repo.entries().filter(({ task }) => task)).toMatchObject([
      { to: "executor" },
      { agent: "executor", type: "result" },
    ]);
  });

  test("an agent in a worktree is archived before the kit is committed", async () => {
    const repo = repository();
    await init(repo);
    await converse(repo, delegate({ isolation: "worktree" }));
    expect(
      repo
        .entries()
        .map(({ type }) => type)
        .slice(0, 2),
    ).toEqual(["delegation", "result"]);
  });

  test("a user install gives the roles and writes nothing; with both, each event is logged once", async () => {
    const repo = repository();
    await init(repo, "--user");
    expect((await converse(repo, delegate())).some(({ system }) => system.includes("You are the executor"))).toBe(true);
    expect([repo.git("status", "--porcelain", "--ignored"), repo.exists(".git/four-powers")]).toEqual(["", false]);
    await init(repo);
    await converse(repo, delegate());
    expect(repo.entries().filter(({ type }) => type === "delegation")).toHaveLength(1);
  });
});
