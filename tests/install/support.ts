import { createHash } from "node:crypto";
import {
  cpSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { expect } from "vitest";
import { DIST, folder, place, repository } from "../support/scratch.ts";

export const SETTINGS = ".claude/settings.json";
export const LOCAL = ".claude/settings.local.json";
export const STATE = "docs/notes/project_state.md";
export const REVIEWER = ".claude/agents/reviewer.md";

/** Every file, link and folder with its mode and content, and of git's own only the hooks and the settings. */
export function tree(dir, skip = /^$/) {
  const found = {};
  const walk = (path) => {
    const at = join(dir, path);
    const stats = lstatSync(at);
    if (skip.test(path || ".") || /^\.git\/(?!hooks|config)/.test(path)) return;
    // A scratch home is also the temporary folder, where Node keeps this.
    if (path === "node-compile-cache") return;
    if (stats.isSymbolicLink()) found[path] = `-> ${readlinkSync(at)}`;
    else if (stats.isFile()) found[path] = `${stats.mode} ${createHash("sha1").update(readFileSync(at)).digest("hex")}`;
    else {
      found[path] = "folder";
      for (const name of readdirSync(at)) walk(path ? `${path}/${name}` : name);
    }
  };
  walk("");
  return found;
}

/** The notes outlive the kit. */
export const withoutNotes = (repo) => tree(repo.dir, /^docs/);

export async function succeeds(running) {
  const result = await running;
  expect(result.exitCode, `${result.stderr}\n${result.stdout}`).toBe(0);
  return result;
}

export const init = (repo, ...args) => succeeds(repo.kit("init", ...args));
export const uninstall = (repo, ...args) => succeeds(repo.kit("uninstall", ...args));

/** Far quicker than preparing the same repository again. */
export function copyOf({ dir }) {
  const repo = place();
  cpSync(dir, repo.dir, { recursive: true });
  return repo;
}

let plain = null;

/** A repository with the kit just installed. */
export async function withKit() {
  if (!plain) {
    plain = repository();
    await init(plain);
  }
  return copyOf(plain);
}

/** Runs the copy of the kit that is in the project. */
export const installed = (repo, ...args) => repo.exec("node", ["tools/session/four-powers.cjs", ...args]);

export function edit(repo, file, change) {
  const text = repo.read(file);
  expect(change(text)).not.toBe(text);
  repo.write(file, change(text));
}

export function editJson(repo, file, change) {
  const value = repo.exists(file) ? JSON.parse(repo.read(file)) : {};
  change(value);
  repo.write(file, `${JSON.stringify(value, null, 2)}\n`);
}

export function link(repo, path, target) {
  mkdirSync(dirname(repo.path(path)), { recursive: true });
  symlinkSync(target, repo.path(path));
}

export function script(repo, path, text) {
  mkdirSync(dirname(repo.path(path)), { recursive: true });
  writeFileSync(repo.path(path), text, { mode: 0o755 });
}

/** Another release of the kit: other prompts, another hook event, and a bundle and a skill file that ours lacks. */
export function otherRelease(version = "0.0.1", moreChanges = "") {
  const dist = folder();
  cpSync(DIST, dist, { recursive: true });
  const { version: ours } = JSON.parse(readFileSync(join(DIST, "../package.json"), "utf8"));
  for (const name of readdirSync(dist).filter((each) => each.endsWith(".cjs"))) {
    const code = readFileSync(join(dist, name), "utf8")
      .replaceAll(`"${ours}"`, `"${version}"`)
      .replaceAll('event: "UserPromptSubmit"', 'event: "SessionEnd"')
      .replace('"four-powers.cjs verify"', '"four-powers.cjs retired"');
    writeFileSync(join(dist, name), code);
  }
  writeFileSync(join(dist, "lib-retired.cjs"), "// Retired.\n");
  const changes = `for (const path in exports.files) exports.files[path] += "# Of another release\\n";
    exports.files[".claude/skills/retired/SKILL.md"] = "Retired.\\n"; ${moreChanges}`;
  writeFileSync(join(dist, "lib-kit.cjs"), changes, { flag: "a" });
  return (repo, ...args) => repo.exec("node", [join(dist, "four-powers.cjs"), ...args]);
}

/** Tries to commit a state file that breaks the rules, then takes it back. */
export async function commitBadState(repo, options = {}) {
  const before = repo.exists(STATE) ? repo.read(STATE) : "";
  repo.write(STATE, `# Broken ${repo.git("rev-parse", "HEAD")}\n`);
  repo.git("add", STATE);
  const result = await repo.exec("git", ["commit", "-m", "Break the state"], { ...options, all: true });
  repo.git("reset", "-q", "--", STATE);
  repo.write(STATE, before);
  return result;
}

export async function expectGuarded(repo, options = {}) {
  const { exitCode, all } = await commitBadState(repo, options);
  expect(all).toMatch(/Next highest-value action/i);
  expect(exitCode).toBe(1);
}
