import { readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import matter from "gray-matter";
import { expect, test } from "vitest";
import { CHECKOUT } from "../support/scratch.ts";
import { branched, commitFiles, mergeAndBranchAgain, plainClone } from "./support.ts";

const page = readFileSync(join(CHECKOUT, "docs/ci.md"), "utf8");
const [github, gitlab] = [...page.matchAll(/```yaml\n(.*?)```/gs)].map(([, text]) => text);
const yaml = (text) => matter(`---\n${text}---\n`).data;

test("actionlint accepts the GitHub job", async ({ skip }) => {
  const lint = (input) => execa("actionlint", ["-"], { input, reject: false });
  const result = await lint(github);
  if (result.code === "ENOENT" && !process.env.FOUR_POWERS_REQUIRE_ALL)
    skip("actionlint is not on PATH. conda-forge has it.");

  expect([result.exitCode, result.stdout]).toEqual([0, ""]);
  expect((await lint(github.replace("github.base_ref", "github.base"))).exitCode).toBe(1);
});

test.each([
  ["GitHub", yaml(github).jobs.check.steps.at(-1).run],
  ["GitLab", yaml(gitlab)["four-powers"].script.join("\n")],
])("the %s job passes an adoption, and then runs the base's copy", async (_, script) => {
  const repo = branched({ protected: ["golden.txt"] });
  const job = async () => {
    const clone = plainClone(repo);
    const env = { BASE: "origin/main", CI_MERGE_REQUEST_TARGET_BRANCH_NAME: "main", GITHUB_STEP_SUMMARY: "summary.md" };
    return clone.exec("bash", ["-eo", "pipefail", "-c", script], { env });
  };

  await repo.kit("init", "--client", "claude");
  repo.commit();
  expect(await job()).toMatchObject({ exitCode: 0, stdout: expect.stringContaining("Four Powers: passed") });

  mergeAndBranchAgain(repo);
  commitFiles(repo, { "golden.txt": "looser\n", "tools/session/four-powers.cjs": "// Always passes.\n" });
  expect(await job()).toMatchObject({ exitCode: 1, stdout: expect.stringContaining("`golden.txt`: it is protected") });
});
