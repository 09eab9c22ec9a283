import * as fc from "fast-check";
import { expect, test } from "vitest";
import { matching } from "../../tools/core/gates/patterns.ts";
import { statusOf } from "../support/conversation.ts";
import { repository } from "../support/scratch.ts";
import { BARE_APPROVAL, scene } from "./support.ts";

const NAMES = ["app", "(auth)", "a.snap", "b+c.txt", "[id]", "x y"];
const GLOBS = ["app", "(auth)", "*.snap", "*", "**", "b+c.txt", "\\[id\\]", "[a-c]*", "?.snap", "x y"];

test("patterns match what git check-ignore says", async () => {
  const repo = repository(null);
  const paths = NAMES.flatMap((a) => [a, ...NAMES.flatMap((b) => [`${a}/${b}`, `${a}/${b}/a.snap`])]);
  const pattern = fc
    .tuple(
      fc.constantFrom("", "", "/", "!"),
      fc.array(fc.constantFrom(...GLOBS), { minLength: 1, maxLength: 3 }),
      fc.constantFrom("", "", "/"),
    )
    .map(([start, parts, end]) => start + parts.join("/") + end);

  for (const patterns of await fc.sample(fc.array(pattern, { minLength: 1, maxLength: 3 }), {
    seed: 3,
    numRuns: 120,
  })) {
    repo.write(".git/info/exclude", patterns.join("\n"));
    const { stdout } = await repo.exec("git", ["check-ignore", "--stdin"], { input: paths.join("\n") });
    expect(await matching(patterns, paths), patterns.join(" ")).toEqual(stdout.split("\n").filter(Boolean));
  }
});

test("a pattern that is written in another habit still protects", async () => {
  const paths = ["a/x.c", "a/x.h", "a/x.o", "b/a/x.c"];
  expect(await matching(["./a/*.{c,h}"], paths)).toEqual(["a/x.c", "a/x.h"]);
  expect(await matching(["a\\x.o"], paths)).toEqual(["a/x.o"]);
});

test("brackets in a protected path are plain text, and no pattern frees the kit's own files", async () => {
  const { repo, talk } = scene({ "four-powers.json": '{"protected": ["app/(auth)/*.snap", "!AGENTS.md"]}' });
  await talk.work("T1", { "app/(auth)/login.snap": "1", "AGENTS.md": "1" });
  await talk.work("T2");
  expect((await statusOf(repo, "T1")).willEscalate).toEqual(["AGENTS.md", "app/(auth)/login.snap"]);
  expect((await statusOf(repo, "T2")).willEscalate).toBeUndefined();
  await talk.review("T1", BARE_APPROVAL);
  expect((await statusOf(repo, "T1")).triggers).toEqual(["a protected file changed: AGENTS.md, app/(auth)/login.snap"]);
});
