import { execFileSync } from "node:child_process";
import { existsSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { CHECKOUT, folder } from "./scratch.ts";

const CLIENTS = join(CHECKOUT, "tests/clients");

/** The tests' own copies of the clients, from npm. They take about 1 GB, and are fetched once. */
export function installClients() {
  if (existsSync(join(CLIENTS, "node_modules/.package-lock.json"))) return;
  execFileSync("npm", ["ci"], { cwd: CLIENTS, stdio: ["ignore", 2, 2] });
}

/** A folder for PATH that holds just these clients. */
export function clientPath(...names) {
  installClients();
  const bin = folder();
  for (const name of names) symlinkSync(join(CLIENTS, "node_modules/.bin", name), join(bin, name));
  return bin;
}

/** What a place's clean environment needs to run Claude Code against a scripted model, and against nothing else. */
export function claudeEnv(place, model) {
  return {
    PATH: `${clientPath("claude")}:${place.env.PATH}`,
    CLAUDE_CONFIG_DIR: join(place.env.HOME, ".claude"),
    ANTHROPIC_API_KEY: "dummy-key",
    ANTHROPIC_BASE_URL: model.url,
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
  };
}

export function runClaude(place, model, prompt = "go", args = [], env = {}) {
  return place.exec("claude", ["-p", prompt, ...args], {
    env: { ...claudeEnv(place, model), ...env },
    timeout: 110_000,
  });
}
