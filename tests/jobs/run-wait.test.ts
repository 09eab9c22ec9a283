import { describe, expect, test } from "vitest";
import { stateOf } from "../support/conversation.ts";
import { APPROVE } from "../support/words.ts";
import { gated, isGone, lab, scene, standInSlurm, until } from "./support.ts";

describe("run --wait", () => {
  test.each([0, 3])("it reports the end and exits with the status %i, through a change of phase", async (status) => {
    const here = scene();
    const phase = (step) => `echo '{"step": ${step}}' >"$FOUR_POWERS_RUN/progress.json"; sleep 0.3`;
    const line = `${phase(1)}; ${phase(2)}; echo 41 ms; exit ${status}`;
    const { exitCode, stdout } = await here.kit("run", "--wait", "--json", "--", "sh", "-c", line);

    const report = JSON.parse(stdout);
    expect([exitCode, report.reason]).toEqual([status, "EXITED"]);
    expect(report.jobs).toMatchObject([{ name: report.id, exitStatus: status, tail: ["41 ms"] }]);
    expect([here.ends().length, await here.runs()]).toEqual([1, []]);
  });

  test.each([
    [["--max", "0.2"], "true", 11],
    [[], "echo Bus error", 21],
  ])("with %j and %j it returns early, and says how to wait again", async (flags, first, code) => {
    const here = lab();
    const { exitCode, stdout } = await here.kit(
      "run",
      "--wait",
      ...flags,
      "--",
      "sh",
      "-c",
      `${first}; ${gated("go")[2]}`,
    );
    expect(exitCode).toBe(code);

    here.write("go", "");
    const again = await here.exec("sh", ["-c", stdout.split("To wait again: ")[1]]);
    expect(again.stdout).toContain("ended with exit status 0");
  });

  test("the job outlives a call that is killed", async () => {
    const here = scene();
    const options = { detached: true };
    const call = here.run("four-powers", ["run", "--wait", "--", ...gated("go", "echo done")], options);
    await until(() => here.entries().length > 0);
    process.kill(-call.pid, "SIGKILL");
    await call;

    here.write("go", "");
    await until(() => here.ends().length > 0);
    expect(here.ends()[0].data).toMatchObject({ ok: true, tail: ["done"] });
  });

  test("the end of a Slurm job is archived by the call that saw it", async () => {
    const here = scene();
    standInSlurm(here).queue({ state: "FAILED", code: 4 << 8, end: 1799098798 });
    expect((await here.kit("run", "--wait", "--slurm", "--", "true")).exitCode).toBe(4);
    expect(here.ends()).toMatchObject([{ data: { status: 4 } }]);
  });

  test.each([
    [["--max", "5"], "Add --wait"],
    [["--foreground", "--max", "5"], "takes no --max"],
    [["--wait", "--error-regex", "("], "not valid"],
  ])("%j is refused before anything starts", async (flags, cause) => {
    const here = lab();
    const { exitCode, stderr } = await here.kit("run", ...flags, "--", "true");
    expect([exitCode, stderr, here.entries()]).toEqual([2, expect.stringContaining(cause), []]);
  });
});

describe("the task of a run", () => {
  test("a slip for a known ID is refused, and any other new ID is announced", async () => {
    const here = scene();
    await here.talk.work("BFLY_T1");
    for (const slip of ["BFLY_T01", "bfly-t1", "BFLYT1", "BLFY_T1", "BFY_T1", "BFLY_1", "BFLY_TO1"]) {
      const { exitCode, stderr } = await here.kit("run", "--task", slip, "--", "true");
      expect([slip, exitCode, stderr]).toEqual([slip, 2, expect.stringContaining("Did you mean BFLY_T1?")]);
    }
    expect(here.entries().filter(({ type }) => type === "run")).toEqual([]);

    const { stdout } = await here.kit("run", "--task", "BFLY_T11", "--wait", "--", "true");
    expect(stdout).toContain("BFLY_T11 is a new task. The open tasks are BFLY_T1.");
    expect((await here.finished("--task", "BFLY_T1", "--", "true")).notes).toEqual([]);
    expect((await here.finished("--task", "DFLY_T1", "--new-task", "--", "true")).record.task).toBe("DFLY_T1");
  });

  test.each([
    ["stopped as run says", 0, (here, run) => here.exec("sh", ["-c", run.stop])],
    ["stopped by its own pid", 0, (_, run) => process.kill(run.pid)],
    ["killed", 1, (_, run) => process.kill(run.pid, "SIGKILL")],
  ])("after an approval, a job that is %s makes accept exit %i", async (_, code, end) => {
    const here = scene();
    await here.talk.work("T1", { "a.c": "1\n" });
    const run = await here.start("--task", "T1", "--", ...gated("never"));
    await here.talk.review("T1", APPROVE);
    await end(here, run);
    await run.ended();
    expect((await here.kit("accept", "T1")).exitCode).toBe(code);
  });

  test("a job that died with its supervisor and its folder holds up no task for ever", async () => {
    const here = scene();
    await here.talk.work("T1", { "a.c": "1\n" });
    const run = await here.start("--task", "T1", "--", ...gated("never"));
    for (const pid of [run.record.local.supervisor.pid, run.pid]) {
      process.kill(pid, "SIGKILL");
      await until(() => isGone(pid));
    }
    here.git("clean", "-fdxq");

    await here.talk.review("T1", APPROVE);
    expect(here.ends()).toMatchObject([{ data: { text: expect.stringContaining("lost") } }]);
    expect(await stateOf(here, "T1")).toBe("approved");
  });
});
