import { chmodSync } from "node:fs";
import { expect, test } from "vitest";
import { conversation } from "../support/conversation.ts";
import { folder, place, repository } from "../support/scratch.ts";

const REFUSAL = /needs Node 26 or later, and .* is 24\.1\.0/;

/** Makes this Node give an older version. */
function oldNode() {
  const home = place(folder());
  home.write("old.cjs", 'Object.defineProperty(process.versions, "node", { value: "24.1.0" });');
  return { NODE_OPTIONS: `--require ${home.path("old.cjs")}` };
}

test.each([
  ["four-powers", ["init", "--client", "claude"]],
  ["four-powers", ["status"]],
  ["log-event", ["--init"]],
  ["wait-run", ["--pid", "1"]],
  ["check-project-state", ["--staged"]],
])("an older Node is refused by name, and nothing is written: %s %j", async (bin, args) => {
  const repo = repository();
  const { exitCode, stderr } = await repo.run(bin, args, { env: oldNode() });

  expect(stderr).toMatch(REFUSAL);
  expect([exitCode, repo.git("status", "--short", "--ignored")]).toEqual([2, ""]);
});

test("under an older Node a hook warns, stops no work and archives nothing", async () => {
  const repo = repository();
  const { warning, refused } = await conversation(repo, oldNode()).start("executor", "Task: CACHE_T1");

  expect(warning).toMatch(REFUSAL);
  expect([refused, repo.entries()]).toEqual([undefined, []]);
});

test("under an older Node the hook fails the probe of doctor", async () => {
  const input = JSON.stringify({ four_powers_probe: true });
  const { stdout, stderr } = await repository().run("four-powers", ["hook", "claude"], { input, env: oldNode() });

  expect(stderr).toMatch(REFUSAL);
  expect(stdout).toBe("");
});

test("doctor blames an older Node on PATH, and not the hook's script", async () => {
  const [repo, bin] = [repository(), place(folder())];
  await repo.kit("init", "--client", "claude");
  bin.write("node", `#!/bin/sh\nexec "${process.execPath}" ${oldNode().NODE_OPTIONS} "$@"\n`);
  chmodSync(bin.path("node"), 0o755);

  const { stdout } = await repo.run("four-powers", ["doctor"], { env: { PATH: `${bin.dir}:${repo.env.PATH}` } });
  expect(stdout).toContain("Put Node 26 or later on the PATH of the program that runs git");
  expect(stdout).not.toContain("Delete");
});
