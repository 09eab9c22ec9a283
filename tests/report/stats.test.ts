import { readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { parseDay } from "../../tools/features/report/calendar.ts";
import { conversation } from "../support/conversation.ts";
import { DIST, repository } from "../support/scratch.ts";
import { BLOCK, RESOLVED } from "../support/words.ts";
import { history } from "./archive.ts";

const json = async (repo, args = [], options = {}) =>
  JSON.parse((await repo.run("four-powers", ["stats", "--json", ...args], options)).stdout);

test("stats counts what the hooks and the closing commands wrote", async () => {
  const repo = repository();
  const talk = conversation(repo);
  await talk.work("T1", { "a.c": "1" });
  await talk.review("T1", BLOCK);
  await talk.work("T1", { "a.c": "2" });
  await talk.review("T1", RESOLVED);
  await repo.kit("accept", "T1");
  await repo.kit("overturn", "T1", "--reason", "No gain.");
  const { overall, assignments } = await json(repo);
  expect(overall).toMatchObject({
    reworkRounds: 1,
    overturned: { count: 1, of: 1 },
    tokens: { input: 400, output: 40 },
  });
  expect(assignments).toMatchObject([{ models: { executor: "scripted", reviewer: "scripted" } }]);
  expect((await repo.kit("stats")).stdout).toMatch(/^1 task, \d{4}-.*: 1 overturned\.\n\nToo few tasks/);
});

test("an empty project says how a task begins", async () => {
  expect(await repository().kit("stats")).toMatchObject({
    exitCode: 0,
    stdout: expect.stringContaining("No tasks yet"),
  });
});

describe("filters", () => {
  let repo = null;
  beforeAll(() => {
    const past = history();
    past.at("2026-03-02T23:00:00Z", "aa11");
    const long = past.task("CACHE_T1").work().block();
    past.at("2026-03-05T09:00:00Z", "aa22");
    long.work().approve().accept();
    past.task("PORT_T1").work("Done.", { model: "evil\u001b[2J\nmodel" }).approve();
    past.at("2026-03-09T09:00:00Z", "bb33");
    past.task("CACHE_T2").work();
    repo = past.write(repository());
  });

  test.each([
    [["--since", "2026-03-05"], 2, 0],
    [["--until", "2026/3/5"], 2, 1],
    [["--since", "5 March 2026", "--until", "Mar 5th, 2026"], 1, 0],
    [["--task", "cache"], 2, 1],
    [["--session", "AA22"], 2, 1],
    [["--session", "workspace/2026-03-02_aa11/"], 1, 1],
    [["--session", "aa22", "--task", "PORT"], 1, 0],
  ])("%j keeps %i whole tasks, with %i rounds of rework", async (args, tasks, reworkRounds) => {
    expect((await json(repo, args, { env: { TZ: "UTC" } })).overall).toMatchObject({ tasks, reworkRounds });
  });

  test("a day is the user's own", async () => {
    const until = async (TZ) => (await json(repo, ["--until", "2026-03-02"], { env: { TZ } })).overall.tasks;
    expect([await until("UTC"), await until("Asia/Tokyo")]).toEqual([1, 0]);
  });

  test.each([
    [["--since", "01/02/2026"], "YYYY-MM-DD"],
    [["--since", "2026-03-05", "--until", "2026-03-01"], "Swap them"],
    [["--session", "aa"], "fits several sessions"],
    [["--session", "zz"], "The newest are: 2026-03-09_bb33"],
    [["--task", ""], "It is empty"],
    [["--html", "--json"], "another option"],
  ])("%j is refused with the way out", async (args, message) => {
    expect(await repo.kit("stats", ...args)).toMatchObject({ exitCode: 2, stderr: expect.stringContaining(message) });
  });

  test("a filter that keeps nothing says so, and a model's name cannot steer the terminal", async () => {
    expect((await repo.kit("stats", "--task", "none")).stdout).toBe("No task fits --task NONE.");
    expect((await repo.kit("stats")).stdout).toContain("executor evil\ufffd[2J model, reviewer large");
  });
});

test("days that do not exist, or could be two, are none", () => {
  const bad = ["2026-02-30", "2026-13-01", "03/04/2026", "26-03-04", "March 2026", "ma 4 2026", "2026-03-04T10:00", ""];
  expect(bad.map(parseDay)).toEqual(bad.map(() => undefined));
  expect([" 2024.2.29 ", "20240229", "29-FEB-2024"].map(parseDay)).toEqual(Array(3).fill("2024-02-29"));
});

test("a damaged entry is reported with the figures", async () => {
  const past = history();
  past.task("T1").work().block();
  const repo = past.write(repository());
  const path = join(repo.entries()[3].folder, "event.json");
  writeFileSync(path, readFileSync(path, "utf8").replace("REQUEST CHANGES", "APPROVE"));
  expect((await repo.kit("stats")).stderr).toContain("1 damaged entry");
  expect(await json(repo)).toMatchObject({ overall: { reviewed: 0 }, damage: [{ seq: 4 }] });
});

test("no prompt points an agent at the figures", () => {
  const prompts = Object.entries(createRequire(import.meta.url)(join(DIST, "lib-kit.cjs")).files);
  expect(prompts.length).toBeGreaterThan(3);
  expect(prompts.filter(([, text]) => /\bstats\b/.test(text)).map(([path]) => path)).toEqual([]);
});
