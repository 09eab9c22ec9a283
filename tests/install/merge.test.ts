import { rmSync } from "node:fs";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { mergeTexts } from "../../tools/features/install/text-merge.ts";
import { repository } from "../support/scratch.ts";
import { edit, editJson, init, otherRelease, REVIEWER, succeeds, uninstall, withKit } from "./support.ts";

const older = otherRelease();
const withUnits = (text) => text.replace(/^You are the reviewer/m, "Check the units.\n\n$&");
const summaryOf = async (repo, ...args) => JSON.parse((await init(repo, "--json", ...args)).stdout);

async function withOlder(...args) {
  const repo = repository();
  await succeeds(older(repo, "init", ...args));
  return repo;
}

test.each([
  ["as it was", (text) => text],
  ["and edited", withUnits],
])("a prompt that was copied by hand %s is upgraded, and uninstall leaves it", async (_, change) => {
  const [model, fresh] = [await withOlder(), await withKit()];
  const copy = change(model.read(REVIEWER));
  const repo = repository({ [REVIEWER]: copy });
  await succeeds(older(repo, "init"));
  expect(repo.read(REVIEWER)).toBe(copy);

  await init(repo);
  expect(repo.read(REVIEWER)).toBe(change(fresh.read(REVIEWER)));
  expect((await summaryOf(repo)).changes).toEqual([]);

  await uninstall(repo);
  expect(repo.read(REVIEWER)).toBe(change(fresh.read(REVIEWER)));
});

test("rules that were copied by hand are upgraded, and not said twice", async () => {
  const rulesOf = (repo) =>
    repo
      .read("AGENTS.md")
      .replace(/<!--.*-->/g, "")
      .trim();
  const repo = repository({ "AGENTS.md": rulesOf(await withOlder()) });
  await succeeds(older(repo, "init"));

  await init(repo);
  expect(repo.read("AGENTS.md").trim()).toBe(rulesOf(await withKit()));
});

test("edited prompts, rules and the commit check take up the kit's changes, with nothing committed", async () => {
  const [repo, fresh] = [await withOlder(), await withKit()];
  const edits = {
    "AGENTS.md": (text) => text.replace("# Four Powers", "# Our roles"),
    ".githooks/pre-commit": (text) => text.replace("\n", "\n# Ours too.\n"),
    [REVIEWER]: (text) => `\ufeff${withUnits(text)}`.replaceAll("\n", "\r\n"),
  };
  for (const [file, change] of Object.entries(edits)) edit(repo, file, change);

  expect(await summaryOf(repo, "--dry-run")).toMatchObject({ merged: Object.keys(edits), kept: [] });
  expect(repo.read(REVIEWER)).toContain("another release");

  await init(repo);
  for (const [file, change] of Object.entries(edits)) expect(repo.read(file)).toBe(change(fresh.read(file)));
  expect(await summaryOf(repo)).toMatchObject({ changes: [], merged: [] });
});

test("the merged prompt reaches the other clients, and an edit in one of theirs is merged too", async () => {
  const repo = await withOlder("--client", "claude,codex,opencode");
  edit(repo, REVIEWER, withUnits);
  edit(repo, ".opencode/agents/executor.md", (text) => text.replace("mode:", "temperature: 0\nmode:"));
  await init(repo);

  expect(repo.read(".codex/agents/reviewer.toml")).toContain("Check the units.");
  expect(repo.read(".opencode/agents/executor.md")).toContain("temperature: 0");
  for (const file of [".codex/agents/reviewer.toml", ".opencode/agents/executor.md"])
    expect(repo.read(file)).not.toContain("another release");
});

test("each new choice of model reaches an edited prompt", async () => {
  const repo = await withKit();
  edit(repo, REVIEWER, withUnits);

  for (const model of ["sonnet", "haiku"]) {
    editJson(repo, "four-powers.json", (all) => Object.assign(all, { models: { claude: { reviewer: { model } } } }));
    await init(repo);
    expect(repo.read(REVIEWER)).toMatch(new RegExp(`^model: ${model}$[\\s\\S]*Check the units`, "m"));
  }
});

test("after a conflict, a later init still merges from the text that the user began with", async () => {
  const repo = await withOlder();
  edit(repo, REVIEWER, (text) => `${withUnits(text)}Mine.\n`);
  const [kept] = (await summaryOf(repo)).kept;
  expect(kept).toMatchObject({ reason: expect.stringContaining("conflict"), edits: expect.stringContaining("+Mine.") });

  edit(repo, REVIEWER, (text) => text.replace("Mine.\n", ""));
  await init(repo);
  expect(repo.read(REVIEWER)).toBe(withUnits((await withKit()).read(REVIEWER)));
});

test("a conflict that the user has merged by hand is not raised again", async () => {
  const repo = await withOlder();
  edit(repo, REVIEWER, (text) => `${text}Mine.\n`);
  await init(repo);
  expect((await init(repo)).stdout).toContain("conflict");

  edit(repo, REVIEWER, (text) => text.replace("# Of another release\n", ""));
  expect((await init(repo)).stdout).not.toContain("conflict");
});

test("without the installed release's texts there is no base, and the user's file stays whole", async () => {
  const repo = await withOlder();
  edit(repo, REVIEWER, withUnits);
  const edited = repo.read(REVIEWER);
  rmSync(repo.path("tools/session/lib-kit.cjs"));

  expect((await summaryOf(repo)).kept).toMatchObject([
    { path: REVIEWER, difference: expect.stringContaining("units") },
  ]);
  expect(repo.read(REVIEWER)).toBe(edited);
});

test("a merge never loses a line of the user's, and without a conflict none of the kit's", async () => {
  const lines = Array.from({ length: 12 }, (_, at) => `line ${at}`);
  const places = fc.uniqueArray(fc.nat(11), { maxLength: 3 });
  const changed = (at, who) => `${lines.map((line, i) => (at.includes(i) ? `${who} ${i}` : line)).join("\n")}\n`;

  const property = fc.property(places, places, async (users, kits) => {
    const { text, hasConflict } = await mergeTexts(changed([]), changed(users, "user"), changed(kits, "kit"));
    const wanted = [...users.map((at) => `user ${at}`), ...(hasConflict ? [] : kits.map((at) => `kit ${at}`))];
    expect(text.split("\n")).toEqual(expect.arrayContaining(wanted));
    expect(text).not.toContain("<<<");
  });
  await fc.assert(property, { seed: 1, numRuns: 30 });
});
