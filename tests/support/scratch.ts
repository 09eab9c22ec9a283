import { execFileSync } from "node:child_process";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { execa } from "execa";

export const CHECKOUT = join(import.meta.dirname, "../..");
export const DIST = join(CHECKOUT, "dist");

const ROOT = process.env.FOUR_POWERS_TEST_ROOT ?? ownRoot();

function ownRoot() {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "fp-")));
  process.on("exit", () => rmSync(root, { recursive: true, force: true, maxRetries: 5 }));
  return root;
}

export function folder() {
  return mkdtempSync(join(ROOT, "t"));
}

let programs = "";

/** A PATH with the system's programs and none of its agent clients, so that no test can reach the user's own. */
export function systemPath() {
  if (programs) return programs;
  programs = folder();
  const seen = new Set(["claude", "codex", "opencode", "copilot"]);
  for (const source of [dirname(process.execPath), "/usr/bin", "/bin"]) {
    for (const name of readdirSync(source)) {
      if (!seen.has(name)) symlinkSync(join(source, name), join(programs, name));
      seen.add(name);
    }
  }
  return programs;
}

/** A whole environment, with a scratch HOME and nothing of the user's. */
export function cleanEnv() {
  const home = folder();
  writeFileSync(
    join(home, ".gitconfig"),
    "[user]\nname = Test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n",
  );
  return {
    PATH: systemPath(),
    HOME: home,
    TMPDIR: home,
    GIT_CONFIG_NOSYSTEM: "1",
    LANG: "C.UTF-8",
    npm_config_update_notifier: "false",
  };
}

/** A folder to work in. `run` starts one of the built commands there, and resolves to its exit code and output. */
export function place(dir = folder(), env = cleanEnv()) {
  mkdirSync(dir, { recursive: true });
  const path = (...parts) => join(dir, ...parts);
  const exec = (file, args = [], options = {}) =>
    execa(file, args, {
      cwd: dir,
      reject: false,
      extendEnv: false,
      ...("input" in options ? {} : { stdin: "ignore" }),
      ...options,
      env: { ...env, ...options.env },
    });
  const run = (bin, args = [], options = {}) => exec(process.execPath, [join(DIST, `${bin}.cjs`), ...args], options);
  const git = (...args) => execFileSync("git", args, { cwd: dir, env, encoding: "utf8", stdio: "pipe" }).trim();
  return {
    dir,
    env,
    path,
    exec,
    run,
    git,
    kit: (...args) => run("four-powers", args),
    read: (file) => readFileSync(path(file), "utf8"),
    exists: (file) => existsSync(path(file)),
    write(file, content) {
      mkdirSync(dirname(path(file)), { recursive: true });
      writeFileSync(path(file), content);
    },
    commit(message = "Work") {
      git("add", "-A");
      git("commit", "-q", "--allow-empty", "-m", message);
    },
    /** Every archived entry with its text, oldest first, read without the product's help. */
    entries() {
      const list = (...parts) => (existsSync(path(...parts)) ? readdirSync(path(...parts)) : []);
      const folders = list("workspace").flatMap((session) =>
        list("workspace", session, "agent_log")
          .filter((name) => /^\d+$/.test(name))
          .map((name) => ({ session, at: path("workspace", session, "agent_log", name) })),
      );
      return folders
        .map(({ session, at }) => ({
          ...JSON.parse(readFileSync(join(at, "event.json"), "utf8")),
          session,
          folder: at,
          message: readFileSync(join(at, "message.md"), "utf8"),
        }))
        .sort((a, b) => a.time.localeCompare(b.time));
    },
  };
}

/** A real git repository with these files committed. With `null` it has no commit. */
export function repository(files = { "README.md": "# Scratch\n" }, dir = folder()) {
  const repo = place(dir);
  repo.git("init", "-q");
  for (const [file, content] of Object.entries(files ?? {})) repo.write(file, content);
  if (files) repo.commit("Start");
  return repo;
}
