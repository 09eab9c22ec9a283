import { appendFileSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { folder } from "../support/scratch.ts";
import { gated, lab, until } from "./support.ts";

// Only .ci/slurm sets this, so the tests never reach a cluster that the machine belongs to.
const CONF = process.env.FOUR_POWERS_TEST_SLURM;
if (!CONF) process.stderr.write("Skipped the tests against a real Slurm. To run them: bash .ci/slurm\n");

function cluster(files = undefined, dir = undefined) {
  const here = lab(files, dir);
  here.env.SLURM_CONF = CONF;
  const slurm = async (program, ...args) => (await here.exec(program, args, { reject: true })).stdout;
  return {
    ...here,
    slurm,
    /** Submits a job that runs until the file `go` exists, and resolves once it does run. */
    async running(...options) {
      const run = await here.start("--slurm", ...options, "--", ...gated("go", "echo done"));
      await until(() => existsSync(run.path("tasks/job")));
      expect((await here.look("--run", run.folder)).job.state).toBe("running");
      return run;
    },
    finish: async (...args) => (await here.wait("--all", ...args)).job,
  };
}

describe.runIf(CONF).concurrent("a real Slurm", () => {
  test("the time limit is named, even when the job then exits with 0", async () => {
    const here = cluster();
    const run = await here.start("--slurm", "--time=5", "--", "sh", "-c", "trap 'exit 0' TERM; sleep 300 & wait");
    await until(() => existsSync(run.path("tasks/job")));
    await here.slurm("scontrol", "update", `job=${run.slurmJob}`, "EndTime=now+2");
    expect((await here.wait("--run", run.folder)).job).toMatchObject({
      ok: false,
      summary: expect.stringContaining("time limit"),
    });
  });

  test("run --wait archives the node, the script and the output, and recheck submits the job again", async () => {
    const here = cluster({ "job.sh": "echo residual 1e-9\n" });
    here.env.OMP_NUM_THREADS = "3";
    expect(
      (await here.kit("run", "--task", "T1", "--wait", "--slurm", "--time=5", "--", "sh", "job.sh")).exitCode,
    ).toBe(0);
    expect(here.entries().map(({ data }) => data)).toMatchObject([
      { scripts: [{ path: "job.sh" }] },
      { tail: ["residual 1e-9"], machine: { variables: { OMP_NUM_THREADS: "3" } } },
    ]);

    here.write("job.sh", "exit 6\n");
    const { stdout } = await here.kit("recheck", "T1", "--yes", "--slurm", "--json");
    expect(JSON.parse(stdout).runs).toMatchObject([{ same: false, exitStatus: 6 }]);
  });

  test("queued is not stalled, starting is a phase change, and then it succeeds", async () => {
    const here = cluster();
    here.env.SQUEUE_PARTITION = "another";
    const run = await here.start("--slurm", "--hold", "--task", "T1", "--", ...gated("go", "echo done"));
    const queued = await here.wait("--run", run.folder, "--stall", "0.5", "--max", "2");
    expect(queued).toMatchObject({
      reason: "TIMEOUT",
      job: { state: "queued", process: expect.stringContaining("JobHeldUser") },
    });
    await here.slurm("scontrol", "release", run.slurmJob);
    expect(await here.wait("--run", run.folder)).toMatchObject({ exitCode: 10, job: { summary: "has started" } });
    expect((await here.wait("--run", run.folder, "--stall", "1")).reason).toBe("STALLED");
    here.write("go", "");
    expect((await here.wait("--run", run.folder)).job).toMatchObject({ ok: true, exitStatus: 0, tail: ["done"] });
  });

  test("a failure has its status, and arguments and options arrive as given", async () => {
    const words = ["", "a b", "it's", "$HOME", "`id`", "*", "a\n#SBATCH --hold", "--", "\\", "é語"];
    const script =
      "console.log(JSON.stringify([process.env.SLURM_JOB_NAME, ...process.argv.slice(2)])); process.exit(7)";
    const here = cluster({ "echo.cjs": script }, join(folder(), "My Work/it's 100%j"));
    const run = await here.start("--slurm", "-J", "my job", "--", "node", "echo.cjs", ...words);
    expect(await here.finish("--run", run.folder)).toMatchObject({ ok: false, exitStatus: 7 });
    expect(JSON.parse(run.log())).toEqual(["my job", ...words]);
  });

  test("cancellation is named, while queued and while running", async () => {
    const here = cluster();
    for (const run of [await here.start("--slurm", "--hold", "--", "true"), await here.running()]) {
      await here.exec("sh", ["-c", run.stop]);
      const { reason, job } = await here.wait("--run", run.folder);
      expect([reason, job.ok, job.summary]).toEqual(["EXITED", false, "ended with cancellation (CANCELLED)"]);
    }
  });

  test("requeueing is named, and is no end", async () => {
    const here = cluster();
    const run = await here.running();
    await here.slurm("scontrol", "requeue", run.slurmJob);
    expect(await here.wait("--run", run.folder)).toMatchObject({
      reason: "PHASE_CHANGED",
      job: { summary: "was requeued" },
    });
    await here.slurm("scancel", run.slurmJob);
  });

  test("an array is summarised, with the log of its failed task", async () => {
    const here = cluster();
    const run = await here.start(
      "--slurm",
      "--array=0-5%3",
      "--",
      "sh",
      "-c",
      'echo "task $SLURM_ARRAY_TASK_ID"; [ "$SLURM_ARRAY_TASK_ID" != 3 ]',
    );
    const job = await here.finish("--run", run.folder);
    expect(job.summary).toBe(
      "ended with failures in an array of 6 tasks: 5 COMPLETED; 1 with exit status 1 (FAILED) [3]",
    );
    expect([job.ok, job.tail]).toEqual([false, ["task 3"]]);
  });

  test("a batch script keeps its #SBATCH lines and its signals, and runs as it was when submitted", async () => {
    const header = "#!/bin/bash\n#SBATCH --hold\n#SBATCH -o 'own-%j.txt'\n#SBATCH --job-name=mine\n";
    const body = "trap 'echo \"$SLURM_JOB_NAME saved $1\"; exit 5' INT\ntouch ready\nwhile sleep 0.1; do :; done\n";
    const here = cluster({ "job.sbatch": (header + body).replaceAll("\n", "\r\n") });
    const run = await here.start("--slurm", "--", "job.sbatch", "state");
    here.write("job.sbatch", "#!/bin/sh\nexit 0\n");
    await here.slurm("scontrol", "release", run.slurmJob);
    await until(() => here.exists("ready"));
    await here.slurm("scancel", "--batch", "--signal=INT", run.slurmJob);
    const expected = { exitStatus: 5, log: `own-${run.slurmJob}.txt`, tail: ["mine saved state"] };
    expect(await here.finish("--run", run.folder)).toMatchObject(expected);
  });

  test("a job and an array that were submitted by hand are followed, with their logs", async () => {
    const here = cluster();
    const id = await here.slurm(
      "sbatch",
      "--parsable",
      "--wrap",
      `echo 'ValueError: bad'; ${gated("go", "exit 2")[2]}`,
    );
    await until(() => here.exists(`slurm-${id}.out`) && here.read(`slurm-${id}.out`));
    expect(await here.wait("--slurm", id)).toMatchObject({
      reason: "ERROR_SEEN",
      job: { matches: ["ValueError: bad"] },
    });
    here.write("go", "");
    expect((await here.finish("--slurm", id)).exitStatus).toBe(2);
    const array = await here.slurm("sbatch", "--parsable", "--array=1-2", "--wrap", "echo $SLURM_ARRAY_TASK_ID");
    expect((await here.finish("--slurm", array)).summary).toContain("2 tasks: 2 COMPLETED");
    expect((await here.finish("--slurm", `${array}_2`)).tail).toEqual(["2"]);
  });
});

describe.runIf(CONF)("a real Slurm in trouble", () => {
  test("a controller that does not answer is not a finished job", async () => {
    const here = cluster();
    const run = await here.running();
    const controller = Number(readFileSync(join(dirname(CONF), "slurmctld.pid"), "utf8"));
    process.kill(controller, "SIGSTOP");
    const silent = await here.look("--run", run.folder).finally(() => process.kill(controller, "SIGCONT"));
    expect(silent).toMatchObject({ reason: "TIMEOUT", job: { state: "unknown" } });
    here.write("go", "");
    expect((await here.finish("--run", run.folder)).ok).toBe(true);
  });

  test("results outlast the controller's memory, with no accounting", async () => {
    const here = cluster();
    const [failed, cancelled] = [
      await here.start("--slurm", "-a", "1-2", "--", "sh", "-c", "exit 7"),
      await here.running(),
    ];
    await here.slurm("scancel", cancelled.slurmJob);
    const conf = readFileSync(CONF, "utf8");
    appendFileSync(CONF, "MinJobAge=2\n");
    await here.slurm("scontrol", "reconfigure");
    await until(
      async () => !(await here.slurm("squeue", "-h", "-t", "all", "-j", `${failed.slurmJob},${cancelled.slurmJob}`)),
    );
    writeFileSync(CONF, conf);
    await here.slurm("scontrol", "reconfigure");
    expect((await here.finish("--run", failed.folder)).summary).toContain("2 with exit status 7 (FAILED) [1, 2]");
    expect((await here.finish("--run", cancelled.folder)).summary).toContain("cancellation");
  });

  test("preemption is named", async () => {
    const here = cluster();
    const run = await here.running();
    await here.slurm("sbatch", "--partition=urgent", "--cpus-per-task=32", "--wrap", "true");
    expect(await here.finish("--run", run.folder)).toMatchObject({
      ok: false,
      summary: "ended with preemption (PREEMPTED)",
    });
  });

  test("node failure is named", async () => {
    const here = cluster();
    const run = await here.running("--no-requeue");
    await here.slurm("scontrol", "update", "node=localhost", "state=down", "reason=test");
    expect(await here.finish("--run", run.folder)).toMatchObject({
      ok: false,
      summary: expect.stringContaining("node failure"),
    });
    here.write("go", "");
  });
});
