import { execFileSync } from "node:child_process";
import { cpSync, existsSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { expectGuarded, installed, succeeds } from "../install/support.ts";
import { conversation } from "../support/conversation.ts";
import { CHECKOUT, repository } from "../support/scratch.ts";
import { BLOCK, RESOLVED } from "../support/words.ts";

const KIT = "tools/session/four-powers.cjs";

/** What a fresh clone holds: the tracked files, with no build output. */
function freshClone() {
  const clone = repository(null);
  for (const file of execFileSync("git", ["ls-files"], { cwd: CHECKOUT, encoding: "utf8" }).trim().split("\n"))
    if (existsSync(join(CHECKOUT, file))) cpSync(join(CHECKOUT, file), clone.path(file));
  clone.commit();
  return clone;
}

async function expectWorks(project) {
  expect(["package.json", "node_modules"].map(project.exists)).toEqual([false, false]);
  project.commit();
  await succeeds(installed(project, "doctor"));
  await expectGuarded(project);

  const talk = conversation({ ...project, run: (_, args, options) => project.exec("node", [KIT, ...args], options) });
  await talk.work("A_T1", { "a.c": "1" });
  await talk.review("A_T1", BLOCK);
  expect((await installed(project, "accept", "A_T1")).exitCode).toBe(1);

  await talk.work("A_T1", { "a.c": "2" });
  await talk.review("A_T1", RESOLVED);
  await succeeds(installed(project, "accept", "A_T1"));
  project.commit();
}

test("a packed tarball installs the kit with no registry", async () => {
  const [clone, project] = [freshClone(), repository()];
  symlinkSync(join(CHECKOUT, "node_modules"), clone.path("node_modules"));
  const tarball = (await succeeds(clone.exec("npm", ["pack", "--silent", "--offline"]))).stdout.split("\n").at(-1);
  await succeeds(project.exec("npx", ["--yes", "--offline", `file:${clone.path(tarball)}`, "init"]));
  await expectWorks(project);
});

test("npx on a git URL builds and installs the kit", { timeout: 600_000 }, async () => {
  const [clone, project] = [freshClone(), repository()];
  // npm fetches the build tools, so it runs with this machine's npm settings. With a client named, init starts none.
  const npmSettings = Object.entries(process.env).filter(([name]) =>
    /^(HOME|npm_config_.*|.*_proxy|NODE_EXTRA_CA_CERTS)$/i.test(name),
  );
  const url = `git+${pathToFileURL(clone.dir)}`;
  const args = ["--yes", "--prefer-offline", url, "init", "--client", "claude"];
  await succeeds(project.exec("npx", args, { env: Object.fromEntries(npmSettings) }));
  await expectWorks(project);
});
