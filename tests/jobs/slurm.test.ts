import { writeFileSync } from "node:fs";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { pacedController } from "../../tools/features/jobs/slurm/controller.ts";
import { parseQueue } from "../../tools/features/jobs/slurm/query.ts";
import { arrayIndexes } from "../../tools/features/jobs/slurm/tasks.ts";
import { folder } from "../support/scratch.ts";
import { lab, queueRow, standInSlurm } from "./support.ts";

// Slurm's commands are stand-ins here. real-slurm.test.ts has the real ones.
function cluster(files = undefined) {
  const here = lab(files);
  return { ...here, ...standInSlurm(here) };
}

test.each([
  ["COMPLETED", 0, "exit status 0"],
  ["FAILED", 1792, "exit status 7"],
  ["FAILED", "7:0", "exit status 7"],
  ["FAILED", "0:9", "signal SIGKILL"],
  ["FAILED", 9, "signal SIGKILL"],
  ["FAILED", 4021, "a failure"],
  ["TIMEOUT", 0, "time limit"],
  ["OUT_OF_MEMORY", 253, "out of memory"],
  ["CANCELLED", 0, "cancellation"],
  ["NODE_FAIL", 1, "node failure"],
  ["PREEMPTED", 0, "preemption"],
])("%s with the exit code %s is named", async (state, code, text) => {
  const here = cluster();
  here.queue({ state, code });
  const { job } = await here.look("--slurm", "41");
  expect([job.ok, job.summary]).toEqual([state === "COMPLETED", expect.stringContaining(text)]);
});

test.each(["PENDING", "SUSPENDED", "REQUEUE_HOLD", "COMPLETING", "NEW_IN_2030"])(
  "%s is no end and no stall",
  async (state) => {
    const here = cluster();
    here.queue({ state });
    expect((await here.wait("--slurm", "41", "--stall", "0.1", "--max", "0.4")).reason).toBe("TIMEOUT");
  },
);

test("a controller that does not answer is not a finished job", async () => {
  const here = cluster();
  here.say("squeue", "", "slurm_load_jobs error: Unable to contact slurm controller (connect failure)");
  const { reason, job } = await here.look("--slurm", "41");
  expect([reason, job.state, job.process]).toEqual([
    "TIMEOUT",
    "unknown",
    expect.stringContaining("Unable to contact"),
  ]);
});

test("a forgotten job is looked up in accounting, and without it is never a success", async () => {
  const here = cluster();
  expect((await here.look("--slurm", "41")).job).toMatchObject({ reason: "EXITED", ok: false, exitStatus: null });
  here.say("sacct", "41|OUT_OF_MEMORY|0:125|1799098700|1799098798\n");
  expect((await here.look("--slurm", "41")).job.summary).toContain("out of memory");
  here.say("sacct", "42_0|COMPLETED|0:0|1799098700|1799098798\n42_[1-3%2]|CANCELLED by 1000|0:0|None|1799098798\n");
  expect((await here.look("--slurm", "42")).job.summary).toContain(
    "1 COMPLETED; 3 with cancellation (CANCELLED) [1, 2, 3]",
  );
});

// Recorded from sacct 22.05 with slurmdbd. Job 4 had exited with 137.
const RECORDED = `1|COMPLETED|0:0|1799102676|1799102676
2|FAILED|7:0|1799102676|1799102676
3|FAILED|0:9|1799102676|1799102677
4|FAILED|9:0|1799102676|1799102676
8|CANCELLED by 0|0:0|1799102676|1799102680
9|TIMEOUT|0:0|1799102676|1799102703
7_[0-40:2%2]|CANCELLED by 0|0:0|None|1799102680
10_0|CANCELLED by 0|0:0|1799102676|1799102680
10_[1-9%1]|CANCELLED by 0|0:0|None|1799102680
`;

test("what a real sacct printed is understood", async () => {
  const here = cluster();
  here.say("sacct", RECORDED);
  const { jobs } = await here.look("--slurm", "1", "2", "3", "7", "8", "9", "10");
  expect(Object.fromEntries(jobs.map(({ name, summary }) => [name.split(" ").at(-1), summary]))).toEqual({
    1: "ended with exit status 0 (COMPLETED)",
    2: "ended with exit status 7 (FAILED)",
    3: "ended with signal SIGKILL (FAILED)",
    7: expect.stringContaining("21 tasks: 21 with cancellation"),
    8: "ended with cancellation (CANCELLED)",
    9: "ended with time limit reached (TIMEOUT)",
    10: expect.stringContaining("10 tasks: 10 with cancellation"),
  });
});

test("a status over 127, which accounting cuts short, comes from the run's note or an earlier answer", async () => {
  const here = cluster();
  here.say("sbatch", "4\n");
  const run = await here.start("--slurm", "--", "true");
  writeFileSync(run.path("tasks/job"), "node7 1799102676 0 1799102676 137 no\n");
  here.queue({ id: 4, state: "FAILED", code: 137 * 256 });
  await here.look("--slurm", "4");
  here.queue();
  here.say("sacct", RECORDED);
  expect((await here.look("--run", run.folder)).job.exitStatus).toBe(137);
  expect((await here.look("--slurm", "4")).job.exitStatus).toBe(137);
});

test("an array's failed task still counts after the controller has forgotten it", async () => {
  const here = cluster();
  here.queue({ id: 42, array: 41, index: 0, state: "FAILED", code: 256 }, { index: "1-2", state: "PENDING" });
  await here.look("--slurm", "41");
  here.queue({ index: 2, state: "COMPLETED" });
  const { job } = await here.look("--slurm", "41");
  expect(job.ok).toBe(false);
  expect(job.summary).toMatch(/3 tasks: 1 COMPLETED; 1 with exit status 1 \(FAILED\) \[0\]; 1 with status unknown/);
  expect((await here.look("--slurm", "41_2")).job.ok).toBe(true);
});

test("the queued tasks of an array count as cancelled when one row without an index is all that is left", async () => {
  const here = cluster();
  const run = await here.start("--slurm", "--array=0-3", "--", "true");
  here.queue({ state: "CANCELLED" }, { id: 42, array: 41, index: 0, state: "COMPLETED" });
  expect((await here.look("--run", run.folder)).job.summary).toContain("1 COMPLETED; 3 with cancellation");
  expect((await here.look("--slurm", "41")).job.summary).toContain("1 with cancellation (CANCELLED) [the rest]");
});

test("an old array that the controller may know only in part is no success", async () => {
  const here = cluster();
  here.queue({ index: 9, state: "COMPLETED" });
  expect((await here.look("--slurm", "41")).job).toMatchObject({ reason: "EXITED", ok: false });
  here.say("sacct", "41_8|COMPLETED|0:0|1799098700|1799098798\n");
  expect((await here.look("--slurm", "41")).job).toMatchObject({
    ok: true,
    summary: expect.stringContaining("2 tasks"),
  });
});

test("a run's own note gives its result when Slurm has forgotten it, and a stopped job is no success", async () => {
  const here = cluster();
  const outcome = async (note, log = "") => {
    const run = await here.start("--slurm", "--", "true");
    writeFileSync(run.path("tasks/job"), `node7 1799098700 0 ${note}\n`);
    writeFileSync(run.path("output.log"), log);
    const { job } = await here.look("--run", run.folder);
    return [job.ok, job.summary.replace("ended with ", "")];
  };
  expect(await outcome("1799098798 0 no")).toEqual([true, "exit status 0 (COMPLETED)"]);
  expect(await outcome("1799098798 7 no")).toEqual([false, "exit status 7 (FAILED)"]);
  expect(await outcome("")).toEqual([false, expect.stringContaining("unknown")]);
  expect(await outcome("1799098798 0 yes")).toEqual([false, expect.stringContaining("unknown")]);
  const limit = "slurmstepd: error: *** JOB 41 ON node7 CANCELLED AT 2026-01-04T21:40:01 DUE TO TIME LIMIT ***\n";
  expect(await outcome("1799098798 0 yes", limit)).toEqual([false, "time limit reached (TIMEOUT)"]);
});

test("a hundred jobs cost one question, and another cluster's job is asked about there", async () => {
  const here = cluster();
  const ids = Array.from({ length: 100 }, (_, n) => n + 1);
  here.queue(...ids.map((id) => ({ id, state: "PENDING" })));
  await here.look("--slurm", ...ids.map(String));
  expect([here.calls("squeue").length, here.calls("sacct").length]).toEqual([1, 0]);
  here.say("sbatch", "41;north\n");
  await here.look("--run", (await here.start("--slurm", "-M", "north", "--", "true")).folder);
  expect(here.calls("squeue").at(-1)).toContain("--clusters=north");
});

test.each([
  ["idle", false, 70],
  ["hurried all the time", true, 130],
])("an hour's wait, %s, asks sparingly", async (_, hurried, limit) => {
  let [now, asked] = [0, 0];
  const controller = pacedController(
    async () => new Map([["1", { problem: `${asked++}` }]]),
    () => now,
  );
  for (; now < 3_600_000; now += 125) {
    if (hurried) controller.hurry();
    await controller.news("1");
  }
  expect(asked).toBeGreaterThan(55);
  expect(asked).toBeLessThan(limit);
});

test("sbatch's refusal is passed on and leaves no run, and what would spoil the record is refused", async () => {
  const here = cluster({ "job.sh": "#!/bin/sh\n" });
  here.say("sbatch", "", "sbatch: error: invalid partition specified: gpu");
  expect((await here.kit("run", "--slurm", "-p", "gpu", "--", "true")).stderr).toContain("invalid partition");
  for (const args of [
    ["--wrap=ls", "--", "true"],
    ["--test-only", "--", "true"],
    ["--time=5", "python", "--", "true"],
    ["--hold", "job.sh", "--", "true"],
    ["--", "sbatch", "job.sh"],
  ]) {
    expect((await here.kit("run", "--slurm", ...args)).exitCode).toBe(2);
  }
  expect([here.entries(), here.calls("sbatch").length]).toEqual([[], 1]);
  const { exitCode, stderr } = await here.run("wait-run", ["--slurm", "41"], { env: { PATH: folder() } });
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining("squeue is not on PATH")]);
});

test.each([
  [{ out: "/w/%x-%u-%4j-%N-100%%.log" }, "/w/fit-ada-0041-node7-100%.log"],
  [{ id: 44, array: 41, index: 3, out: "/w/slurm-44.out" }, "/w/slurm-41_3.out"],
  [{ id: 44, array: 41, index: 3, out: "logs/%A_%2a.txt" }, "/w/logs/41_03.txt"],
])("the log of %j is found", (row, path) => {
  const tasks = parseQueue(queueRow({ state: "RUNNING", ...row }), ["41"]).get("41");
  expect(Object.values(tasks).map(({ logs }) => logs)).toEqual([[path]]);
});

test("array notation gives the indexes that it was made from", async () => {
  const range = fc.record({
    first: fc.nat(5000),
    step: fc.integer({ min: 1, max: 9 }),
    count: fc.integer({ min: 1, max: 50 }),
  });
  const property = fc.property(fc.array(range, { minLength: 1 }), fc.constantFrom("", "%4"), (ranges, limit) => {
    const lists = ranges.map(({ first, step, count }) =>
      Array.from({ length: count }, (_, n) => `${first + n * step}`),
    );
    const parts = lists.map((list, at) =>
      list.length === 1 ? list[0] : `${list[0]}-${list.at(-1)}:${ranges[at].step}`,
    );
    expect(arrayIndexes(parts.join() + limit)).toEqual(lists.flat());
  });
  await fc.assert(property, { seed: 6 });
});
