import { spawn } from "node:child_process";
import { appendFileSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { clientPath } from "./clients.ts";
import { folder } from "./scratch.ts";

/** Real names from the client's own list, since the name decides which tools it offers. */
export const CODEX_MODELS = { v1: "gpt-5.6-luna", v2: "gpt-6.2-sol" };

/** What a place's clean environment needs to run Codex against a scripted model, and against nothing else. */
export function codexEnv(place, model, version = "v2") {
  mkdirSync(join(place.env.HOME, ".codex"), { recursive: true });
  writeFileSync(
    join(place.env.HOME, ".codex/config.toml"),
    `model = "${CODEX_MODELS[version]}"
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
# A login shell would put the machine's own programs on PATH.
allow_login_shell = false
[features]
plugins = false
apps = false
api_key_model_discovery = false
daemon_auto_start = false
daemon_updates = false
shell_snapshot = false
[model_providers.scripted]
name = "scripted"
base_url = "${model.url}/v1"
env_key = "SCRIPTED_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
`,
  );
  // Codex does not set up its helpers in a home that is under the temporary folder.
  return { PATH: `${clientPath("codex")}:${place.env.PATH}`, TMPDIR: folder(), SCRIPTED_KEY: "dummy-key" };
}

export function addCodexConfig(place, toml) {
  appendFileSync(join(place.env.HOME, ".codex/config.toml"), `${toml}\n`);
}

export function trustFolder(place) {
  addCodexConfig(place, `[projects.${JSON.stringify(place.dir)}]\ntrust_level = "trusted"`);
}

/** Writes into the scratch home what Codex writes when a user trusts each hook. */
export async function trustHooks(place, env) {
  const server = spawn("codex", ["app-server"], { cwd: place.dir, env: { ...place.env, ...env } });
  const send = (message) => server.stdin.write(`${JSON.stringify(message)}\n`);
  send({ id: 0, method: "initialize", params: { clientInfo: { name: "test", version: "1" } } });
  send({ id: 1, method: "hooks/list", params: { cwds: [place.dir] } });
  for await (const line of createInterface(server.stdout)) {
    const { id, result } = JSON.parse(line);
    if (id !== 1) continue;
    for (const { key, currentHash } of result.data[0].hooks)
      addCodexConfig(place, `[hooks.state.${JSON.stringify(key)}]\ntrusted_hash = "${currentHash}"`);
    server.stdin.end();
  }
}
