import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { clientPath } from "./clients.ts";
import { CHECKOUT } from "./scratch.ts";

/** What a place's clean environment needs to run OpenCode against a scripted model, and against nothing else. */
export function opencodeEnv(place, model, more = {}) {
  const home = join(place.env.HOME, ".config/opencode");
  const scripted = {
    npm: "@ai-sdk/openai-compatible",
    options: { baseURL: `${model.url}/v1`, apiKey: "dummy-key" },
    models: { main: { cost: { input: 1, output: 10 } }, other: {} },
  };
  const config = { model: "scripted/main", enabled_providers: ["scripted"], provider: { scripted }, share: "disabled" };
  mkdirSync(home, { recursive: true });
  writeFileSync(join(home, "opencode.json"), JSON.stringify({ ...config, snapshot: false, ...more }));
  return {
    PATH: `${clientPath("opencode")}:${ripgrepFolder()}:${place.env.PATH}`,
    OPENCODE_DISABLE_AUTOUPDATE: "1",
    OPENCODE_DISABLE_MODELS_FETCH: "1",
    OPENCODE_DISABLE_DEFAULT_PLUGINS: "1",
    OPENCODE_DISABLE_LSP_DOWNLOAD: "1",
    npm_config_offline: "true",
  };
}

/** Without ripgrep on PATH, OpenCode's search would download it. Codex's package has a copy. */
function ripgrepFolder() {
  const vendor = join(CHECKOUT, `tests/clients/node_modules/@openai/codex-${process.platform}-${process.arch}/vendor`);
  return join(vendor, readdirSync(vendor)[0], "codex-path");
}
