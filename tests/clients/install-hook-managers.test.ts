import { expect, test } from "vitest";
import {
  commitBadState,
  edit,
  editJson,
  expectGuarded,
  init,
  succeeds,
  uninstall,
  withoutNotes,
} from "../install/support.ts";
import { clientPath } from "../support/clients.ts";
import { CHECKOUT, place, repository } from "../support/scratch.ts";

const PREK = `${CHECKOUT}/tests/clients/node_modules/@j178/prek-linux-x64-gnu`;
const theirs = 'echo theirs >> "$HOME/ran"';

function managed(files) {
  const repo = repository(files);
  repo.env.PATH = `${clientPath("husky", "lefthook", "simple-git-hooks")}:${PREK}:${repo.env.PATH}`;
  return repo;
}

async function expectBothRun(repo) {
  place(repo.env.HOME).write("ran", "");
  repo.commit();
  expect(place(repo.env.HOME).read("ran")).toBe("theirs\n");
  await expectGuarded(repo);

  const ranBefore = place(repo.env.HOME).read("ran");
  expect((await succeeds(repo.kit("doctor"))).stdout).toMatch(/ok +git runs the check at pre-commit/);
  expect(place(repo.env.HOME).read("ran")).toBe(ranBefore);
}

test.each(["before", "after"])("husky, set up %s the kit", async (when) => {
  const repo = managed({ ".husky/pre-commit": `${theirs}\n`, "package.json": "{}" });
  if (when === "before") await succeeds(repo.exec("husky"));
  expect((await init(repo)).stdout).not.toContain("not active");
  await succeeds(repo.exec("husky"));
  await expectBothRun(repo);
  expect(repo.git("config", "core.hooksPath")).toBe(".husky/_");
  await uninstall(repo);
  expect(repo.read(".husky/pre-commit")).toBe(`${theirs}\n`);
  expect([".husky/pre-merge-commit", ".git/hooks/pre-commit"].map(repo.exists)).toEqual([false, false]);
});

const LEFTHOOK = `pre-commit:\n  commands:\n    theirs:\n      run: ${theirs}`;

test.each(["before", "after"])("lefthook, set up %s the kit", async (when) => {
  const repo = managed({ "lefthook.yml": LEFTHOOK });
  const before = withoutNotes(repo);
  if (when === "before") await succeeds(repo.exec("lefthook", ["install"]));
  expect((await init(repo)).stdout).not.toContain("not active");
  if (when === "after") await succeeds(repo.exec("lefthook", ["install"]));
  await expectBothRun(repo);
  await uninstall(repo);
  await succeeds(repo.exec("lefthook", ["uninstall"]));
  expect(withoutNotes(repo)).toEqual(before);
});

test.each([
  ["lefthook.yml", "extends:\n  - shared.yml\n"],
  ["lefthook.toml", 'extends = ["shared.yml"]\n'],
  ["lefthook.json", '{ "extends": ["shared.yml"] }\n'],
])("a %s that cannot be joined: init says what to add, and that works", async (config, text) => {
  const repo = managed({ [config]: text, "shared.yml": LEFTHOOK });
  await succeeds(repo.exec("lefthook", ["install"]));
  const { stdout } = await init(repo);
  expect(repo.read(config)).toBe(text);
  expect((await repo.kit("doctor")).stdout).toMatch(/FAIL .*at pre-commit/);
  const [, file, lines] = /not active yet\.\nAdd this to (\S+):\n((?: {4}.*\n)+)/.exec(stdout);
  const added = lines.replace(/^ {4}/gm, "");
  repo.write(file, file.endsWith("json") ? text.replace("{", `{${added}`) : text + added);
  await expectBothRun(repo);
});

test.each([
  ["lefthook.yml", "  exclude: ['*.md']"],
  ["lefthook.yml", "  skip: true"],
  ["lefthook.yml", "  only:\n    - ref: release"],
  ["lefthook-local.yml", "  skip:\n    - ref: main"],
])("where %s has %j on the whole hook, init and doctor say that the check does not run", async (config, limit) => {
  const repo = managed({ "lefthook.yml": LEFTHOOK });
  const limited = `pre-commit:\n${limit}\n`;
  repo.write(config, config === "lefthook.yml" ? LEFTHOOK.replace("pre-commit:\n", limited) : limited);
  await succeeds(repo.exec("lefthook", ["install"]));

  expect((await init(repo)).stdout).toMatch(new RegExp(`not active yet[\\s\\S]*${config} sets \\w+ on the whole`));
  expect((await repo.kit("doctor")).stdout).toMatch(/FAIL .*at pre-commit[\s\S]*check" in CI/);
  expect((await commitBadState(repo)).exitCode).toBe(0);

  edit(repo, config, (text) => text.replace(limited, config === "lefthook.yml" ? "pre-commit:\n" : ""));
  await expectBothRun(repo);
});

test("an empty pre-commit key in lefthook's local file drops the check, and doctor finds that", async () => {
  const repo = managed({ "lefthook.yml": LEFTHOOK });
  await succeeds(repo.exec("lefthook", ["install"]));
  await init(repo);
  repo.write("lefthook-local.yml", "pre-commit:\n");

  expect((await repo.kit("doctor")).stdout).toMatch(/FAIL .*at pre-commit/);
  expect((await commitBadState(repo)).exitCode).toBe(0);
});

test("a lefthook setting that skips only some commits is a warning, also before lefthook is set up", async () => {
  const repo = managed({ "lefthook.yml": LEFTHOOK.replace("\n", "\n  skip: [merge]\n") });
  expect((await init(repo)).stdout).toContain("lefthook.yml sets skip on the whole");

  await succeeds(repo.exec("lefthook", ["install"]));
  await expectBothRun(repo);
  expect((await repo.kit("doctor")).stdout).toMatch(/warn +the commit check stays in place/);
});

const FRAMEWORK = `repos:
- repo: local
  hooks:
  - { id: theirs, name: theirs, language: system, always_run: true, pass_filenames: false, entry: sh theirs.sh }
`;

test.each([
  ["pre-commit", "before"],
  ["pre-commit", "after"],
  ["prek", "before"],
  ["prek", "after"],
])("%s, set up %s the kit, keeps the check when it is set up again", async (manager, when) => {
  const repo = managed({ ".pre-commit-config.yaml": FRAMEWORK, "theirs.sh": theirs });
  if (when === "before") await succeeds(repo.exec(manager, ["install"]));
  expect((await init(repo)).stdout).not.toMatch(/not active|remove/);

  await succeeds(repo.exec(manager, ["install"]));
  await expectBothRun(repo);

  await uninstall(repo);
  expect(repo.exists(".git/hooks/pre-commit.legacy")).toBe(false);
});

test("simple-git-hooks would remove the check, so init says what to add, and that keeps it", async () => {
  const repo = managed({ "package.json": JSON.stringify({ "simple-git-hooks": { "pre-commit": theirs } }) });
  await succeeds(repo.exec("simple-git-hooks"));
  const { stdout } = await init(repo);
  expect(stdout).toMatch(/simple-git-hooks removes the commit check[\s\S]*check" in CI/);
  await expectBothRun(repo);

  await succeeds(repo.exec("simple-git-hooks"));
  expect((await repo.kit("doctor")).stdout).toMatch(/FAIL .*at pre-commit/);

  const advised = JSON.parse(`{${stdout.match(/^ {4}"pre-.*/gm).join()}}`);
  advised["pre-commit"] = advised["pre-commit"].replace("<your command>", theirs);
  editJson(repo, "package.json", (all) => Object.assign(all, { "simple-git-hooks": advised }));
  await succeeds(repo.exec("simple-git-hooks"));
  await expectBothRun(repo);
  expect((await init(repo)).stdout).toMatch(/up to date\.$/);
});
