import { existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { isGone, scene, standInSlurm, until } from "../jobs/support.ts";
import { stateOf } from "../support/conversation.ts";
import { DIST, place } from "../support/scratch.ts";
import { APPROVE } from "../support/words.ts";

const HARNESS = "workspace/today/check.sh";
const RECORD = "docs/notes/tasks/T1.md";

/** A project in which T1 changed `solver.sh`, made these runs, and was accepted and committed. */
async function accepted(evidence, files = {}) {
  const here = scene({ "solver.sh": "echo 10\n", ".gitignore": "workspace/\nout/\ndata/\n", ...files });
  await here.talk.work("T1", { "solver.sh": "echo 5\n" });
  await evidence({ ...here, record: (...args) => here.kit("run", "--task", "T1", "--wait", ...args) });
  await here.talk.review("T1", APPROVE);
  expect(await here.kit("accept", "T1")).toMatchObject({ exitCode: 0 });
  here.commit();
  return here;
}

function cloneOf(here) {
  const clone = place();
  clone.git("clone", "-q", here.dir, ".");
  return clone;
}

async function recheck(repo, ...flags) {
  const { stdout, stderr, exitCode } = await repo.kit("recheck", "T1", "--yes", "--json", ...flags);
  return { ...JSON.parse(stdout || "{}"), exitCode, said: stderr };
}

test("a clone repeats the recorded harness on today's code, and a difference overturns nothing", async () => {
  const here = await accepted(async ({ write, record, dir }) => {
    write(HARNESS, `touch litter\ntest "$(sh ${dir}/solver.sh)" = 5\n`);
    await record("--", "sh", HARNESS);
  });
  const clone = cloneOf(here);
  rmSync(clone.path("litter"));
  clone.commit();

  const same = await clone.kit("recheck", "t1", "--yes");
  expect([same.exitCode, same.stdout]).toEqual([
    0,
    expect.stringContaining("T1 still comes out the same (1 run repeated)."),
  ]);
  expect([clone.git("status", "--porcelain", "--ignored"), readdirSync(clone.env.TMPDIR)]).toEqual([
    "",
    [".gitconfig", "node-compile-cache"],
  ]);

  clone.write("solver.sh", "echo 7\n");
  expect(await recheck(clone)).toMatchObject({ exitCode: 1, same: false, runs: [{ same: false, exitStatus: 1 }] });
  expect(await stateOf(clone, "T1")).toBe("accepted");
});

test("the project's own script is today's, and one that a commit deleted is not brought back", async () => {
  const here = await accepted(({ record }) => record("--", "sh", "solver.sh"));
  here.write("solver.sh", "exit 4\n");
  expect((await recheck(here)).runs).toMatchObject([{ exitStatus: 4 }]);

  rmSync(here.path("solver.sh"));
  here.commit();
  expect(await recheck(here)).toMatchObject({ exitCode: 1, runs: [{ same: false }] });
});

test("nothing runs without a yes, and the commands and scripts are shown first", async () => {
  const mark = place().path("ran");
  const here = await accepted(async ({ write, record }) => {
    write(HARNESS, 'touch "$MARK" || true\n');
    await record("--", "sh", HARNESS);
  });
  here.env.MARK = mark;

  const refused = await here.run("four-powers", ["recheck", "T1"], { input: "y\n" });
  expect([refused.exitCode, refused.stderr]).toEqual([2, expect.stringContaining("--yes")]);
  expect(refused.stdout).toContain(`  $ sh ${HARNESS}\nwith ${HARNESS} as it was recorded:\n  | touch`);

  const atTerminal = (input) =>
    here.exec("script", ["-qec", `node ${join(DIST, "four-powers.cjs")} recheck T1`, "/dev/null"], { input });
  expect([(await atTerminal("\n")).exitCode, existsSync(mark)]).toEqual([2, false]);
  expect([(await atTerminal("yes\n")).exitCode, existsSync(mark)]).toEqual([0, true]);
});

test("failed runs, reviewers' runs and Slurm jobs are skipped and named, and --slurm submits", async () => {
  let slurm = null;
  const here = await accepted(async (scene) => {
    slurm = standInSlurm(scene);
    slurm.queue({ state: "COMPLETED", end: 1700000100 });
    await scene.record("--", "false");
    await scene.record("--slurm", "--time=5", "--", "hostname");
    await place((await scene.kit("scratch")).stdout, scene.env).kit("run", "--task", "T1", "--wait", "--", "pwd");
  });

  const skipping = await recheck(here);
  expect(skipping).toMatchObject({
    exitCode: 1,
    same: false,
    runs: [],
    said: expect.stringContaining("Nothing was checked"),
  });
  expect(skipping.skipped.map(({ reason }) => reason)).toEqual(
    ["failed", "Slurm", "reviewer"].map((word) => expect.stringContaining(word)),
  );
  expect(slurm.calls("sbatch")).toHaveLength(1);

  expect(await recheck(here, "--slurm")).toMatchObject({ exitCode: 0, runs: [{ command: ["hostname"], same: true }] });
  expect(slurm.calls("sbatch")[1]).toMatch(new RegExp(`--output=${here.path("workspace/runs")}/.*--time=5`));
  expect(readdirSync(here.path("workspace/runs")).filter((name) => name.startsWith(".recheck"))).toEqual([]);
});

test("a comparison is made again, with its linked input, and held to its verdict", async () => {
  const here = await accepted(async ({ write, kit }) => {
    write("data/input", "");
    const options = ["--task", "T1", "--metric", "(\\d+)", "--link", "data", "--wait"];
    expect(await kit("compare", ...options, "--", "sh", "-c", "cat data/input && sh solver.sh")).toMatchObject({
      exitCode: 0,
    });
  });
  const clone = cloneOf(here);
  expect(await recheck(clone)).toMatchObject({ exitCode: 1, runs: [{ problem: expect.stringContaining("--link") }] });

  clone.write("data/input", "");
  expect(await recheck(clone)).toMatchObject({ exitCode: 0, runs: [{ comparisons: [{ verdict: "better" }] }] });

  clone.write("solver.sh", "echo 20\n");
  const row = { same: false, recordedVerdict: "better", verdict: "worse" };
  expect(await recheck(clone)).toMatchObject({ exitCode: 1, runs: [{ exitStatus: 0, comparisons: [row] }] });
  expect(clone.exists("data/input")).toBe(true);
});

test("a run keeps its folder, and what git ignores is supplied with --setup and --link", async () => {
  const evidence = async ({ write, run, path }) => {
    write("out/built", "");
    write("data/input", "");
    const args = ["run", "--task", "T1", "--wait", "--", "cat", "../out/built", "../data/input"];
    await run("four-powers", args, { cwd: path("sub") });
  };
  const here = await accepted(evidence, { "sub/README": "" });

  expect(await recheck(here)).toMatchObject({ exitCode: 1, said: expect.stringContaining("--setup 'CMD'") });
  expect((await recheck(here, "--setup", "mkdir out; touch out/built", "--link", "data")).exitCode).toBe(0);
  expect(await recheck(here, "--setup", "false")).toMatchObject({
    exitCode: 1,
    said: expect.stringContaining("--setup failed"),
  });
});

test("with claims alone in the record, the archive serves, and a clone is told why it cannot", async () => {
  const evidence = ({ record, path }) => record("--", "sh", "-c", `test ! -e ${path("out")}`);
  const here = await accepted(evidence, { "four-powers.json": '{"records": "claims"}' });
  here.write("out/only-in-the-live-work", "");

  expect(await recheck(here)).toMatchObject({ exitCode: 0, said: expect.stringContaining("this clone's archive") });
  expect(await recheck(cloneOf(here))).toMatchObject({
    exitCode: 1,
    said: expect.stringContaining("holds no evidence"),
  });
  expect(await here.kit("recheck", "T9")).toMatchObject({ exitCode: 2, stderr: expect.stringContaining("no task T9") });
});

test("a record with CRLF gives the same result, and one with conflict markers runs nothing", async () => {
  const here = await accepted(async ({ write, record }) => {
    write(HARNESS, "true\ntrue\n");
    await record("--", "sh", HARNESS);
  });
  const clone = cloneOf(here);
  const text = clone.read(RECORD);

  clone.write(RECORD, text.replaceAll("\n", "\r\n"));
  expect((await recheck(clone)).exitCode).toBe(0);
  clone.write(RECORD, `<<<<<<< HEAD\n${text}=======\n${text}>>>>>>> topic\n`);
  expect(await recheck(clone)).toEqual({ exitCode: 1, said: expect.stringContaining("conflict") });
});

test("an interruption stops the job and removes the copy", async () => {
  const line = 'test -z "$MARK" || { echo $$ >"$MARK.tmp"; mv "$MARK.tmp" "$MARK"; exec sleep 300; }';
  const clone = cloneOf(await accepted(({ record }) => record("--", "sh", "-c", line)));
  const call = clone.run("four-powers", ["recheck", "T1", "--yes"], { env: { MARK: clone.path("pid") } });
  await until(() => clone.exists("pid"));
  call.kill("SIGINT");

  expect(await call).toMatchObject({ exitCode: 1, stderr: expect.stringContaining("Interrupted") });
  expect([isGone(Number(clone.read("pid"))), readdirSync(clone.env.TMPDIR)]).toEqual([
    true,
    [".gitconfig", "node-compile-cache"],
  ]);
});
