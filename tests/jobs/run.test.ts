import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { asSupervisor, localStatus } from "../../tools/features/jobs/runs/liveness.ts";
import { DIST, folder, place } from "../support/scratch.ts";
import { gated, isGone, lab, until } from "./support.ts";

const sh = (line) => ["--", "sh", "-c", line];

async function kill(...pids) {
  for (const pid of pids) process.kill(pid, "SIGKILL");
  await until(() => pids.every(isGone));
}

describe("starting", () => {
  test("the printed line waits for the job, from a subfolder of an awkward path", async () => {
    const here = lab({ "src/a.txt": "a\n" }, join(folder(), "My Work/it's here"));
    const cwd = here.path("src");
    const { stdout } = await here.run("four-powers", ["run", "--name", "../Grid 2", ...sh("pwd; exit 7")], { cwd });
    const waited = await here.exec("sh", ["-c", stdout.split("\n").at(-1)]);
    expect(waited.exitCode).toBe(0);
    expect(waited.stdout).toMatch(/^EXITED: grid-2-\w{6} ended with exit status 7\n/);
    expect(waited.stdout).toContain(cwd);
    expect(here.git("status", "--porcelain")).toBe("");
  });

  test("arguments reach the job exactly as given", async () => {
    const words = ["", "a b", "it's", '"', "$HOME", "`id`", "*", "a\nb", "--", "--task", "--help", "-V", "\\", "é語"];
    const here = lab({ "echo.cjs": "console.log(JSON.stringify(process.argv.slice(2)))" });
    const run = await here.start("--", "node", "echo.cjs", ...words);
    await run.ended();
    expect(JSON.parse(run.log())).toEqual(words);
    expect(run.id).toMatch(/^echo-/);
  });

  test("the job gets the caller's environment, and its folder's name as well", async () => {
    const here = lab();
    const run = await here.start("--", "node", "-p", "JSON.stringify(process.env)");
    await run.ended();
    expect(JSON.parse(run.log())).toEqual({ ...here.env, FOUR_POWERS_RUN: run.folder });
  });

  test("it records the command, code, host, times and status, and not the environment", async () => {
    const here = lab({ "a.txt": "one\n", "gone.txt": "x\n" });
    here.env.API_TOKEN = "value-that-must-stay-out";
    here.write("a.txt", "two\n");
    here.write("new/b c.bin", Buffer.from([0, 255, 1]));
    here.write("big.dat", Buffer.alloc(2 ** 21));
    rmSync(here.path("gone.txt"));
    const before = [here.git("status", "--porcelain"), here.git("count-objects")];
    const run = await here.start("--task", "grid_t1", ...sh('test -n "$API_TOKEN"'));
    await run.ended();
    const [start, end, ...rest] = here.entries();
    expect(start).toMatchObject({ type: "run", task: "GRID_T1", data: { host: hostname(), unsaved: ["big.dat"] } });
    expect(start.snapshot.head).toBe(here.git("rev-parse", "HEAD"));
    expect([end, rest]).toMatchObject([{ type: "run-end", task: "GRID_T1", data: { ok: true, status: 0 } }, []]);
    expect(end.data.time >= start.data.started).toBe(true);
    expect((await here.exec("grep", ["-r", "value-that-must", "."])).exitCode).toBe(1);
    expect([here.git("status", "--porcelain"), here.git("count-objects")]).toEqual(before);

    const copy = place();
    copy.git("clone", "-q", here.dir, ".");
    copy.git("apply", run.path("changes.patch"));
    expect([copy.read("a.txt"), copy.exists("gone.txt")]).toEqual(["two\n", false]);
    expect([...readFileSync(copy.path("new/b c.bin"))]).toEqual([0, 255, 1]);
  });

  test("it works before the first commit, with broken settings, and outside a repository", async () => {
    const fresh = lab(null);
    fresh.write("four-powers.json", "{ nope");
    const run = await fresh.start("--", "true");
    expect(readFileSync(run.path("changes.patch"), "utf8")).toContain("+{ nope");
    expect((await place().kit("run", "--foreground", "--", "true")).exitCode).toBe(0);
  });

  test("a linked worktree's run is kept in the main one, and found by its short path", async () => {
    const here = lab();
    const linked = place(join(folder(), "linked"), here.env);
    here.git("worktree", "add", "-q", linked.dir);
    const { id, folder: dir } = JSON.parse((await linked.kit("run", "--json", "--", "pwd")).stdout);
    expect(dir).toBe(here.path("workspace/runs", id));
    expect((await linked.run("wait-run", ["--run", `workspace/runs/${id}/`])).stdout).toContain(`  ${linked.dir}`);
  });

  test.each([
    [["true"], "after --"],
    [["--"], "after --"],
    [["--time=5", "--", "true"], "add --slurm"],
    [["--", "no-such-program"], "on PATH"],
    [["--foreground", "--", "make && ./go"], "sh -c"],
    [["--", "./README.md"], "executable"],
    [["--task", "a b", "--", "true"], "task ID"],
    [["--slurm", "--foreground", "--", "true"], "cannot be used with"],
  ])("%j is refused, and leaves no record", async (args, cause) => {
    const here = lab();
    const { exitCode, stderr } = await here.kit("run", ...args);
    expect([exitCode, stderr]).toEqual([2, expect.stringContaining(cause)]);
    expect([here.entries(), here.exists("workspace/runs") ? readdirSync(here.path("workspace/runs")) : []]).toEqual([
      [],
      [],
    ]);
  });

  test.each([
    ["echo Error: bad; exit 3", 3, "exit status 3"],
    ["kill -TERM $$", 143, "signal SIGTERM"],
  ])("--foreground stays for %j and exits with its status", async (line, status, text) => {
    const here = lab();
    const { exitCode, stdout } = await here.kit("run", "--foreground", ...sh(line));
    expect([exitCode, stdout]).toEqual([status, expect.stringContaining(`ended with ${text}`)]);
    expect(here.entries().map(({ type }) => type)).toEqual(["run", "run-end"]);
  });
});

describe("surviving and dying", () => {
  test.each(["SIGKILL", "SIGHUP"])("a job finishes after its parent's whole group gets %s", async (signal) => {
    const here = lab();
    const line = 'node "$0" run --json -- "$@" >started.tmp; mv started.tmp started; exec sleep 300';
    const parent = here.exec("sh", ["-c", line, join(DIST, "four-powers.cjs"), ...gated("go", "echo done")], {
      detached: true,
    });
    await until(() => here.exists("started"));
    process.kill(-parent.pid, signal);
    await parent;
    here.write("go", "");
    const { job } = await here.wait("--run", JSON.parse(here.read("started")).folder);
    expect(job).toMatchObject({ ok: true, tail: ["done"] });
  });

  test("a job that gets SIGKILL is reported with that signal", async () => {
    const here = lab();
    const run = await here.start("--", ...gated("never"));
    expect((await here.look("--run", run.folder)).job.state).toBe("running");
    await kill(run.pid);
    expect((await here.wait("--run", run.folder)).job).toMatchObject({ ok: false, signal: "SIGKILL" });
  });

  test("a job that outlives its supervisor is running, and then lost", async () => {
    const here = lab();
    const run = await here.start("--", ...gated("go"));
    await kill(run.record.local.supervisor.pid);
    expect((await here.look("--run", run.folder)).job.state).toBe("running");
    here.write("go", "");
    expect((await here.wait("--run", run.folder)).job).toMatchObject({ ok: false, exitStatus: null, process: "lost" });
  });

  test("the printed stop command ends the job's children too, and a tidy exit is then no success", async () => {
    const here = lab();
    const run = await here.start(...sh("trap 'exit 0' TERM; sleep 300 & echo $! >child.tmp; mv child.tmp child; wait"));
    await until(() => here.exists("child"));
    await here.exec("sh", ["-c", run.stop]);
    const { job } = await here.wait("--run", run.folder);
    expect([job.ok, job.summary]).toEqual([false, expect.stringContaining("stopped by SIGTERM")]);
    await until(() => isGone(Number(here.read("child"))));
  });

  test("after a reboot, in another sandbox or on another host, a live pid proves nothing", async () => {
    const here = lab();
    const run = await here.start("--", ...gated("never"));
    await kill(run.record.local.supervisor.pid);
    const seen = async (changes, silentSeconds, host = run.record.host) => {
      writeFileSync(
        run.path("run.json"),
        JSON.stringify({ ...run.record, host, local: { ...run.record.local, ...changes } }),
      );
      writeFileSync(run.path("heartbeat"), "");
      const then = new Date(Date.now() - silentSeconds * 1000);
      utimesSync(run.path("heartbeat"), then, then);
      const { job } = await here.look("--run", run.folder);
      expect(job.ok).not.toBe(true);
      return job.state === "ended" ? job.summary : job.state;
    };
    expect(await seen({ boot: "earlier" }, 1e9)).toContain("the machine restarted");
    expect(await seen({ job: { pid: run.pid, birth: "1" } }, 0)).toContain("lost");
    expect(await seen({ pidSpace: "pid:[1]" }, 0)).toBe("unknown");
    expect(await seen({ pidSpace: "pid:[1]" }, 30)).toContain("heartbeat stopped");
    expect(await seen({ boot: "other" }, 30, "login2")).toBe("unknown");
    expect(await seen({ boot: "other" }, 300, "login2")).toContain("heartbeat stopped");
    await kill(run.pid);
  });

  test.runIf(existsSync("/bin/ps"))(
    "as on macOS, ps tells that a job runs, and without ps a pid proves nothing",
    async () => {
      const here = lab({ "mac.cjs": 'Object.defineProperty(process, "platform", { value: "darwin" });' });
      here.env.NODE_OPTIONS = `--require "${here.path("mac.cjs")}"`;
      const run = await here.start("--", ...gated("go", "exit 5"));
      expect(run.record.local.job.birth).toMatch(/\d:\d\d:\d\d \d{4}$/);
      expect((await here.look("--run", run.folder)).job.state).toBe("running");
      const sandboxed = await here.run("wait-run", ["--run", run.folder, "--max", "0"], { env: { PATH: folder() } });
      expect(sandboxed.stdout).toContain("cannot be seen from here; last sign of life");
      here.write("go", "");
      expect((await here.wait("--run", run.folder)).job.exitStatus).toBe(5);
    },
  );

  test("a heartbeat that was missed while the machine slept is no loss, unless it stays away", async () => {
    const run = { dir: folder(), host: hostname(), started: new Date().toISOString() };
    const local = { ...(await asSupervisor()), pidSpace: "a sandbox", job: { pid: 1 } };
    vi.useFakeTimers({ toFake: ["Date"] });
    onTestFinished(() => vi.useRealTimers());
    const states = [];
    for (const seconds of [0, 3600, 10, 10]) {
      vi.setSystemTime(Date.now() + seconds * 1000);
      states.push((await localStatus(run, local)).state);
    }
    expect(states).toEqual(["unknown", "unknown", "unknown", "ended"]);
  });

  test("git clean during a run loses its output, and neither its record nor its result", async () => {
    const here = lab();
    const run = await here.start("--task", "T1", "--", ...gated("go", "exit 4"));
    here.git("clean", "-fdxq");
    here.write("go", "");
    await run.ended();
    expect((await here.wait("--run", run.folder)).job.exitStatus).toBe(4);
    expect(here.entries().map(({ type }) => type)).toEqual(["run", "run-end"]);
  });
});

describe("waiting for runs", () => {
  test("the log and the progress file need no flag, and the run's folder is left as it is", async () => {
    const here = lab();
    const run = await here.start(
      "--",
      ...gated("go", `echo '{"stage": 2}' >"$FOUR_POWERS_RUN/progress.json"; ${gated("end")[2]}`),
    );
    writeFileSync(run.path("progress.json"), '{"stage": 1}');
    await here.look("--run", run.folder);
    here.write("go", "");
    expect((await here.wait("--run", run.folder)).reason).toBe("PHASE_CHANGED");
    here.write("end", "");
    await run.ended();
    const digest = () =>
      readdirSync(run.folder).map((file) =>
        createHash("md5")
          .update(readFileSync(run.path(file)))
          .digest("hex"),
      );
    const before = digest();
    expect((await here.wait("--run", run.folder)).job.ok).toBe(true);
    expect([digest(), existsSync(run.path("progress.json"))]).toEqual([before, true]);
  });

  test("several runs wait for the first event, and the same line then waits for the next", async () => {
    const here = lab();
    const runs = [];
    for (let n = 0; n < 6; n++)
      runs.push(await here.start("--name", `s${n}`, "--", ...gated(`go${n}`, `exit ${n % 2}`)));
    const args = runs.flatMap((run) => ["--run", run.folder]);
    for (const n of [5, 2]) {
      here.write(`go${n}`, "");
      expect(await here.wait(...args)).toMatchObject({
        reason: "EXITED",
        job: { name: runs[n].id, exitStatus: n % 2 },
      });
    }
    writeFileSync(runs[0].path("output.log"), "Error: early\n");
    here.write("go1", "");
    await runs[1].ended();
    expect((await here.wait(...args, "--all", "--max", "0.5")).reason).toBe("TIMEOUT");
    for (const n of [0, 3, 4]) here.write(`go${n}`, "");
    const { stdout, exitCode } = await here.run("wait-run", [...args, "--all"]);
    expect(exitCode).toBe(0);
    expect(stdout).toMatch(/^EXITED: of 6 jobs, 3 ended with exit status 0, 3 ended otherwise/);
    for (const n of [1, 3, 5]) expect(stdout).toContain(runs[n].id);
  });

  test("300 different failures stay under 4 KB a report, and each is told in the end", async () => {
    const here = lab();
    const run = await here.start("--", "false");
    await run.ended();
    const ids = Array.from({ length: 300 }, (_, n) => `sweep-${n}-abcdef`);
    ids.forEach((id, n) => {
      here.write(`workspace/runs/${id}/run.json`, JSON.stringify({ ...run.record, id }));
      here.write(
        `workspace/runs/${id}/end.json`,
        JSON.stringify({ ok: false, status: n + 1, text: `exit status ${n + 1}` }),
      );
    });
    let told = "";
    for (let call = 0; call < 12 && !ids.every((id) => told.includes(id)); call++) {
      const { stdout } = await here.run("wait-run", ["--all", "--run", ...ids]);
      expect(Buffer.byteLength(stdout)).toBeLessThan(4000);
      told += stdout;
    }
    expect(ids.filter((id) => !told.includes(id))).toEqual([]);
  });
});
