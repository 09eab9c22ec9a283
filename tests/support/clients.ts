import { execFileSync } from "node:child_process";
import { copyFileSync, existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { CHECKOUT, folder } from "./scratch.ts";

const CLIENTS = join(CHECKOUT, "tests/clients");
const DEMO_CLIENT = "@anthropic-ai/claude-code";

let installedIn = CLIENTS;

const isInstalled = (dir) => existsSync(join(dir, "node_modules/.package-lock.json"));

/** The tests' own copies of the clients, from npm. They take about 1.5 GB, and are fetched once. */
export function installClients() {
  if (!isInstalled(installedIn)) execFileSync("npm", ["ci"], { cwd: CLIENTS, stdio: ["ignore", 2, 2] });
}

/** The demo needs one client, so it fetches only that one, at its locked version, unless all are here already. */
export function installDemoClient() {
  if (isInstalled(CLIENTS)) return;

  installedIn = join(CHECKOUT, "node_modules/.cache/demo-client");
  if (isInstalled(installedIn)) return;

  const manifest = JSON.parse(readFileSync(join(CLIENTS, "package.json"), "utf8"));
  const dependencies = { [DEMO_CLIENT]: manifest.dependencies[DEMO_CLIENT] };
  mkdirSync(installedIn, { recursive: true });
  writeFileSync(join(installedIn, "package.json"), JSON.stringify({ ...manifest, dependencies }));
  copyFileSync(join(CLIENTS, "package-lock.json"), join(installedIn, "package-lock.json"));
  execFileSync("npm", ["install", "--no-audit", "--no-fund"], { cwd: installedIn, stdio: ["ignore", 2, 2] });
}

/** A folder for PATH that holds just these clients. */
export function clientPath(...names) {
  installClients();
  const bin = folder();
  for (const name of names) symlinkSync(join(installedIn, "node_modules/.bin", name), join(bin, name));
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
