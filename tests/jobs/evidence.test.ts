import { rmSync } from "node:fs";
import { expect, test } from "vitest";
import { conversation, stateOf } from "../support/conversation.ts";
import { BLOCK, RESOLVED } from "../support/words.ts";
import { gated, isGone, scene, standInSlurm, until } from "./support.ts";

test("the next day's agent finds running jobs and unread results, until a wait has reported them", async () => {
  const here = scene();
  const running = await here.start("--task", "T1", "--name", "long", "--", ...gated("go"));
  const failed = await here.finished("--", "sh", "-c", "exit 3");
  expect(await here.runs()).toMatchObject([
    { id: failed.id, state: "ended", ok: false, exitStatus: 3 },
    { id: running.id, state: "running", ok: null, task: "T1" },
  ]);
  const { context } = await conversation(here).send("SessionStart", { source: "startup" });
  expect(context).toContain(`${running.id} (T1) is running`);
  expect(context).toContain(`${failed.id} ended with exit status 3`);
  await here.wait("--run", failed.folder);
  await here.look("--run", running.folder);
  here.write("go", "");
  await running.ended();
  expect(await here.runs()).toMatchObject([{ id: running.id, ok: true }]);
  await here.wait("--run", running.folder);
  expect(await here.runs()).toEqual([]);
  expect((await here.kit("verify")).exitCode).toBe(0);
});

test("a reviewer is handed every run of the task with its real status, and what has changed since", async () => {
  const here = scene();
  await here.talk.work("T1", { "a.c": "1\n" });
  const bad = await here.finished("--task", "T1", "--", "sh", "-c", "echo All tests passed; exit 1");
  const other = await here.finished("--task", "T2", "--", "true");
  await here.finished("--", "false");
  here.write("a.c", "2\n");
  const good = await here.finished("--task", "T1", "--", "touch", "result.csv");
  here.git("commit", "-qam", "Commit the very code that ran");
  const prompt = await here.handed();
  expect(prompt).toContain("2 recorded runs: 1 ended with exit status 0, 1 ended otherwise");
  expect(prompt).toMatch(new RegExp(`The code has changed since: a.c\\..*\n- ${bad.id} ended with exit status 1`));
  expect(prompt).toMatch(
    new RegExp(`unchanged. New untracked files: result.csv.\n- ${good.id} ended with exit status 0`),
  );
  expect(prompt).toContain("1 other run in that folder");
  expect(prompt).not.toContain(other.id);

  here.git("clean", "-fdxq");
  expect(await here.handed()).toContain(`${bad.id} ended with exit status 1`);
});

test("a lost job's end is archived once, however many notice it, and answers no objection", async () => {
  const here = scene();
  await here.talk.work("T1", { "a.c": "1\n" });
  const run = await here.start("--task", "T1", "--", ...gated("never"));
  await here.talk.review("T1", BLOCK);
  for (const pid of [run.record.local.supervisor.pid, run.pid]) {
    process.kill(pid, "SIGKILL");
    await until(() => isGone(pid));
  }
  for (const runs of await Promise.all(Array.from({ length: 6 }, here.runs))) {
    expect(runs).toMatchObject([{ state: "ended", ok: false, line: expect.stringContaining("lost") }]);
  }
  expect(here.ends()).toMatchObject([{ data: { task: "T1", ok: false } }]);
  await here.talk.review("T1", RESOLVED);
  expect(await stateOf(here, "T1")).toBe("blocked");
  rmSync(run.folder, { recursive: true });
  expect(await here.handed()).toContain(`${run.id} ended with status unknown (lost`);
});

test.each([
  ["before", -60, "blocked"],
  ["after", 1, "approved"],
])(
  "a Slurm job that ended %s the objection (%i s), and is noticed later, leaves the task %s",
  async (_, offset, state) => {
    const here = scene();
    const slurm = standInSlurm(here);
    await here.talk.work("T1", { "a.c": "1\n" });
    await here.start("--task", "T1", "--slurm", "--", "true");
    slurm.queue({ state: "PENDING" });
    await here.talk.review("T1", BLOCK);
    slurm.queue({ state: "COMPLETED", end: Math.ceil(Date.now() / 1000) + offset });
    await here.talk.review("T1", RESOLVED);
    expect(await stateOf(here, "T1")).toBe(state);
    expect(here.ends()).toMatchObject([{ data: { ok: true, hosts: ["node7"] } }]);
  },
);

test("an end that a wait saw is archived after Slurm has forgotten the job", async () => {
  const here = scene();
  const slurm = standInSlurm(here);
  const run = await here.start("--task", "T1", "--slurm", "--", "true");
  slurm.queue({ state: "OUT_OF_MEMORY", end: 1799098798 });
  await here.wait("--run", run.folder);
  expect(here.ends()).toEqual([]);
  slurm.queue();
  expect(await here.runs()).toEqual([]);
  expect(here.ends()).toMatchObject([{ task: "T1", summary: expect.stringContaining("out of memory") }]);
});

test("the user's own folders in workspace/runs are neither read as runs nor ignored", async () => {
  const here = scene();
  here.write("workspace/runs/mine/run.json", '{"command": "mine"}');
  const run = await here.finished("--", "true");
  expect((await here.runs()).map(({ id }) => id)).toEqual([run.id]);
  await here.wait("--run", run.folder);
  expect(here.git("status", "--porcelain", "-uall")).toBe("?? workspace/runs/mine/run.json");
});
