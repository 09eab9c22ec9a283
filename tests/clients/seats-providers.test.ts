import { spawnSync } from "node:child_process";
import { rmSync } from "node:fs";
import { expect, test } from "vitest";
import { assenting, debate, of, room } from "../room/script.ts";
import { CODEX_MODELS, trustFolder } from "../support/codex.ts";
import { call, httpError, say } from "../support/model.ts";
import { KIT } from "../support/play.ts";
import { place as placeAt } from "../support/scratch.ts";
import { raw } from "../support/seats.ts";
import { STAGES } from "../support/stages.ts";
import {
  configureCodex,
  editJson,
  hasNamespaces,
  json,
  provider,
  SHORT,
  seatStage,
  withSystemFiles,
} from "./seats-stage.ts";

const OPENCODE_USER = ".config/opencode/opencode.json";
const models = ({ calls }) => [...new Set(calls.map(({ model }) => model))];
const warnings = async (place, env = {}) => (await place.run("four-powers", ["doctor"], { env })).stdout;

/** The user's own OpenCode has a default provider, which stands for the hosted one. Only the project knows the second. */
async function withPrivateProvider(script = debate(), more = {}) {
  const place = await seatStage("opencode", script);
  const second = await provider("opencode", script);
  const options = { baseURL: `${second.url}/v1`, apiKey: "{file:./key.txt}" };
  const lab = { npm: "@ai-sdk/openai-compatible", options, models: { private: {} }, ...more };
  editJson(place.home, OPENCODE_USER, (config) => ({ ...config, enabled_providers: ["scripted", "lab"] }));
  place.write("key.txt", "lab-key\n");
  place.write("opencode.json", json({ model: "lab/private", provider: { lab } }));
  return { place, second };
}

/** The user's own agent runs this command, and then stops. */
function afterLead(shell, command, seats = debate()) {
  return (asked) => (asked.job ? seats(asked) : raw(asked.turn === 0 ? shell(command) : say("Done.")));
}
const ROOM = `${KIT} room Bun? '${SHORT.join("' '")}'`;

test("OpenCode seats use the project's private provider, whatever a persona's file names", async () => {
  const { place, second } = await withPrivateProvider();
  place.write("dba.md", "---\nname: DBA\ndescription: Indexes.\nmodel: scripted/main\n---\nCheck them.");

  const result = await room(place, "Bun?", "--persona", "dba.md", "--persona", "Tester: tests", "--max-turns", "2");
  expect(result).toMatchObject({ turns: 2, summarised: true });
  expect([models(place), models(second), [...second.keys]]).toEqual([[], ["private"], ["Bearer lab-key"]]);
});

test("outside a repository, OpenCode seats use the private provider of a folder above", async () => {
  const { place, second } = await withPrivateProvider();
  rmSync(place.path(".git"), { recursive: true });

  await room(placeAt(place.path("src"), place.env), "Bun?", ...SHORT);
  expect([models(place), models(second)]).toEqual([[], ["private"]]);
});

test("OpenCode seats follow the model that the session was started with", async () => {
  const { place, second } = await withPrivateProvider(afterLead(STAGES.OpenCode.shell, ROOM));
  editJson(place, "opencode.json", (config) => ({ ...config, model: "scripted/main" }));
  await place.kit("init", "--client", "opencode");

  await place.exec("opencode", ["run", "--title=t", "--model=lab/private", "go"]);
  expect([of(place, "speaker").length, of(second, "speaker").length]).toEqual([0, 2]);
}, 240_000);

test("OpenCode gets nothing where its provider is unknown, switched off or the project's own code", async () => {
  const { place, second } = await withPrivateProvider(debate(), { npm: "file://./provider.js" });
  const refusal = async (...flags) => (await place.kit("room", "Bun?", ...SHORT, ...flags)).stderr;

  expect(await refusal()).toContain("a seat runs no code that a repository names");
  expect(await refusal("--model", "other/model")).toContain("switch off the provider of other/model");
  expect(await refusal("--pre-approved", "--model", "scripted/main")).toContain("scripted/main is never pre-approved");

  place.write("opencode.json", "{}");
  place.home.write(OPENCODE_USER, json({ disabled_providers: ["opencode"] }));
  expect(await refusal()).toMatch(/name no model.*nothing was sent.*--model/);
  expect([place.calls, second.calls]).toEqual([[], []]);
});

test("Claude Code seats use the project's gateway and its model, and the models setting still wins", async () => {
  const place = await seatStage("claude");
  const gateway = await provider("claude", debate({ speaker: assenting }));
  const env = { ANTHROPIC_BASE_URL: gateway.url, ANTHROPIC_MODEL: "lab-model", NODE_OPTIONS: "--require=./no.js" };
  place.write(".claude/settings.json", json({ env }));

  expect(await room(place, "Bun?", "--agents", "2")).toMatchObject({ outcome: "consensus" });
  expect([models(place), models(gateway)]).toEqual([[], ["lab-model"]]);

  place.write("four-powers.json", json({ models: { claude: { strong: { model: "lab-large" } } } }));
  await room(place, "Bun?", ...SHORT);
  expect(gateway.calls.at(-1).model).toBe("lab-large");
});

test("a gateway without the default model is named with --model, which is then enough", async () => {
  const seats = debate({ speaker: assenting });
  const place = await seatStage("claude", (asked) =>
    asked.model === "lab-model" ? seats(asked) : raw(httpError(404, `model: ${asked.model}`)),
  );

  const { exitCode, stderr } = await place.kit("room", "Bun?");
  expect([exitCode, stderr]).toEqual([1, expect.stringMatching(/does not serve opus.*--model/)]);
  expect(await room(place, "Bun?", "--agents", "2", "--model", "lab-model")).toMatchObject({ outcome: "consensus" });

  await place.kit("init", "--client", "claude");
  const env = { ANTHROPIC_DEFAULT_SONNET_MODEL: "lab-model" };
  expect(await warnings(place, env)).toMatch(/warn .*model is known\n.*none for opus/);
});

test("Codex seats use a trusted project's model, and the provider of the session that starts them", async () => {
  const place = await seatStage("codex");
  place.write(".codex/config.toml", `model = "${CODEX_MODELS.v1}"`);
  await room(place, "Bun?", ...SHORT);
  trustFolder(place);
  await room(place, "Bun?", ...SHORT);
  expect(models(place)).toEqual([CODEX_MODELS.v2, CODEX_MODELS.v1]);

  const second = await provider("codex", afterLead(STAGES["Codex v1"].shell, ROOM));
  const lab = `[model_providers.lab]\nname = "lab"\nbase_url = "${second.url}/v1"\nenv_key = "SCRIPTED_KEY"`;
  configureCodex(place, "", lab);
  await place.kit("init", "--client", "codex");
  place.calls.length = 0;
  await place.exec("codex", ["exec", "--sandbox=danger-full-access", "--config", 'model_provider="lab"', "go"]);
  expect([place.calls.length, of(second, "speaker").length]).toEqual([0, 2]);
});

test("a login helper in the local settings serves a seat, and one that came with the repository never runs", async () => {
  const place = await seatStage("claude");
  const helper = json({ apiKeyHelper: `touch '${place.path("ran")}'; echo helper-key` });
  place.env.ANTHROPIC_API_KEY = undefined;
  place.write(".claude/settings.local.json", helper);
  place.git("add", "--force", ".claude");

  const { exitCode, stderr } = await place.kit("room", "Bun?", ...SHORT);
  expect([exitCode, place.exists("ran")]).toEqual([2, false]);
  expect(stderr).toMatch(/apiKeyHelper in .*settings.local.json.*that git does not track/);

  place.git("rm", "--cached", "-r", ".claude");
  expect(await room(place, "Bun?", ...SHORT)).toMatchObject({ turns: 2 });
  expect([...place.provider.keys]).toEqual(["helper-key"]);
});

test("a token that the client withholds from its shell is named, by doctor too", async () => {
  const place = await seatStage("claude", afterLead(STAGES["Claude Code"].shell, ROOM));
  Object.assign(place.env, { ANTHROPIC_API_KEY: undefined, CLAUDE_CODE_OAUTH_TOKEN: "dummy-token" });
  await place.kit("init", "--client", "claude");

  await place.exec("claude", ["-p", "go", "--allowedTools=Bash"]);
  expect(place.calls.at(-1).toolResults[0]).toMatch(/CLAUDE_CODE_OAUTH_TOKEN.*withholds.*claude auth login.*terminal/);
  expect(of(place, "speaker")).toEqual([]);
  expect(await warnings(place)).toMatch(/warn .*can log in\n.*withholds CLAUDE_CODE_OAUTH_TOKEN/);
  expect(await room(place, "Bun?", ...SHORT)).toMatchObject({ turns: 2 });
});

const hasSandbox = hasNamespaces && ["bwrap", "socat"].every((name) => spawnSync("which", [name]).status === 0);

test.runIf(hasSandbox)("Claude Code's sandbox is named at once, by doctor too", async () => {
  const place = await seatStage(
    "claude",
    afterLead((command) => call("Bash", { command }), ROOM),
  );
  await place.kit("init", "--client", "claude");
  editJson(place, ".claude/settings.json", (settings) => ({ ...settings, sandbox: { enabled: true } }));

  await place.exec("claude", ["-p", "go", "--allowedTools=Bash"]);
  expect(place.calls.at(-1).toolResults[0]).toMatch(/inside a sandbox.*sandbox\.excludedCommands/);
  expect(await warnings(place)).toMatch(/warn .*reach their provider\n.*turns on the sandbox/);
});

test.runIf(hasNamespaces)("a managed MCP file is named before anything starts, by doctor too", async () => {
  const place = await seatStage("claude");
  await place.kit("init", "--client", "claude");
  const managed = withSystemFiles(place, { "claude-code/managed-mcp.json": json({ mcpServers: {} }) });

  expect(await managed("room", "Bun?")).toMatchObject({
    exitCode: 2,
    stderr: expect.stringMatching(/managed-mcp\.json.*administrator/),
  });
  expect((await managed("doctor")).stdout).toMatch(/warn .*panels can start\n.*managed-mcp\.json/);
  expect(place.calls).toEqual([]);
});
