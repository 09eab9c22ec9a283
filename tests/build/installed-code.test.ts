import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { repository } from "../support/scratch.ts";

test("the installed kit's own code is text that a pull request shows, with each rule once", async () => {
  const repo = repository();
  await repo.kit("init", "--client", "claude");
  repo.commit("Install");
  const own = readdirSync(repo.path("tools/session")).filter((file) => file.endsWith(".cjs"));
  const texts = own.map((file) => repo.read(`tools/session/${file}`));

  const shownAsBinary = repo.git("show", "--numstat", "--format=").match(/^-\t-\t.*/gm) ?? [];
  expect(shownAsBinary.filter((line) => !line.includes("tools/session/vendor/"))).toEqual([]);

  const lines = texts.flatMap((text) => text.split("\n"));
  expect(lines.filter(({ length }) => length > 200).length / lines.length).toBeLessThan(0.02);

  expect(texts.filter((text) => text.includes("function recordedState("))).toHaveLength(1);
  expect(texts.filter((text) => text.includes("node_modules/commander"))).toEqual([]);
  expect(repo.read("tools/session/vendor/LICENSES.txt")).toContain("commander");
});

test.each([
  [["log-event", "--help"], "--check-state"],
  [["help", "check-project-state"], "--staged"],
  [["wait-run", "--help"], "--exit-file"],
  [["--help"], "log-event"],
])("four-powers %j reaches the program of that name", async (args, option) => {
  const { exitCode, stdout } = await repository().kit(...args);
  expect([exitCode, stdout]).toEqual([0, expect.stringContaining(option)]);
});
