import { once } from "node:events";
import { copyFileSync, existsSync, readdirSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { fromPs } from "../../tools/features/jobs/process.ts";
import { place } from "../support/scratch.ts";
import { idler, isGone, lab } from "./support.ts";

const LOG = ["--log", "job.log"];
const filler = (count, word = "step") => Array.from({ length: count }, (_, n) => `${word} ${n}\n`).join("");

describe("the end of a job", () => {
  test("an exit file alone is enough, outside a repository too, and EXITED carries the job's status", async () => {
    const here = place();
    const waiting = here.run("wait-run", ["--exit-file", "job.exit"]);
    await sleep(300);
    here.write("job.exit", "\ufeff7\r\n");
    const { exitCode, stdout } = await waiting;
    expect([exitCode, stdout.split("\n")[0]]).toEqual([0, "EXITED: the job ended with exit status 7"]);
    expect(readdirSync(here.dir)).toEqual(["job.exit"]);
  });

  test("an empty exit file is not an end", async () => {
    const here = lab({ "job.exit": "\n" });
    expect(await here.wait("--exit-file", "job.exit", "--max", "0.3")).toMatchObject({
      reason: "TIMEOUT",
      exitCode: 11,
    });
  });

  test("a job that dies before it writes its exit file has an unknown status", async () => {
    const [here, job] = [lab(), idler()];
    const args = ["--pid", `${job.pid}`, "--exit-file", "job.exit"];
    expect((await here.look(...args)).job.state).toBe("running");
    expect(isGone(job.pid)).toBe(false);
    job.kill("SIGKILL");
    const { reason, job: seen } = await here.wait(...args);
    expect([reason, seen.ok, seen.exitStatus]).toEqual(["EXITED", false, null]);
    expect(seen.summary).toContain("status unknown");
  });

  test("a zombie has exited", async () => {
    const parent = idler("sleep 0.2 & echo $!; exec sleep 300");
    const [pid] = await once(parent.stdout, "data");
    const { reason, job } = await lab().wait("--pid", `${pid}`.trim());
    expect([reason, job.process]).toEqual(["EXITED", expect.stringContaining("zombie")]);
  });

  test("a pid that now belongs to another process has exited", async () => {
    const [here, stranger] = [lab({ "job.log": "step 1\n" }), idler()];
    here.age("job.log", 60);
    const args = ["--pid", `${stranger.pid}`, ...LOG];
    expect((await here.look(...args)).reason).toBe("TIMEOUT");
    // No test can choose a pid, so the remembered process gets another start time.
    const folder = join(here.env.TMPDIR, `four-powers-${process.getuid()}`);
    const memories = place(folder);
    const file = readdirSync(folder).find((name) => name.endsWith(".json"));
    memories.write(file, memories.read(file).replace(/"birth":"/, '"birth":"9'));
    const { reason, job } = await here.look(...args);
    expect([reason, job.ok, job.process]).toEqual(["EXITED", false, expect.stringContaining("another process")]);
  });

  test("files that are all older than the process belong to an earlier owner of its pid", async () => {
    const here = lab({ "job.log": "done\n", "job.exit": "3\n" });
    for (const file of ["job.log", "job.exit"]) here.age(file, 60);
    const args = ["--pid", `${idler().pid}`, "--exit-file", "job.exit", ...LOG];
    const { job } = await here.look(...args);
    expect([job.exitStatus, job.process]).toEqual([3, expect.stringContaining("another process")]);
    // It may be a new job that appends to the log and has written nothing yet. The report names the way out.
    expect(job.process).toContain("remove the old exit file");
    rmSync(here.path("job.exit"));
    expect((await here.look(...args)).job.state).toBe("running");
  });

  test("an exit file that an earlier job left is never this job's success", async () => {
    const [here, job] = [lab({ "job.exit": "0\n" }), idler()];
    here.age("job.exit", 60);
    here.write("job.log", "started\n");
    const args = ["--pid", `${job.pid}`, "--exit-file", "job.exit", ...LOG];
    expect((await here.look(...args)).job.process).toContain("from an earlier job");
    job.kill("SIGKILL");
    expect((await here.wait(...args)).job).toMatchObject({ reason: "EXITED", ok: false, exitStatus: null });
  });

  test("nor is it when the new job has died before the first wait", async () => {
    const [here, first, second] = [lab({ "job.exit": "0\n" }), idler(), idler()];
    for (const job of [first, second]) await (job.kill("SIGKILL") && once(job, "exit"));
    expect((await here.look("--pid", `${first.pid}`, "--exit-file", "job.exit")).job.ok).toBe(true);
    expect((await here.look("--pid", `${second.pid}`, "--exit-file", "job.exit")).job.ok).toBe(false);
  });

  test.runIf(existsSync("/bin/ps"))(
    "ps, which stands in for /proc on macOS, gives the state and the start",
    async () => {
      const { state, started } = await fromPs(idler().pid);
      expect(state).toBe("running");
      expect(Math.abs(started - Date.now())).toBeLessThan(60_000);
    },
  );
});

describe("the log", () => {
  test("a first call reads from the start, and a later one misses nothing and repeats nothing", async () => {
    const here = lab({ "job.log": `ValueError: first\n${filler(20_000)}` });
    expect(await here.look(...LOG)).toMatchObject({ exitCode: 21, job: { matches: ["ValueError: first"] } });
    here.append("job.log", "KeyError: 'second'");
    expect((await here.wait(...LOG)).job.matches).toEqual(["KeyError: 'second'"]);
    here.append("job.log", "\nstep next\n");
    expect(await here.look(...LOG)).toMatchObject({ reason: "TIMEOUT", job: { matches: [], tail: ["step next"] } });
  });

  test("a metric whose value is not written yet is no error", async () => {
    const here = lab({ "job.log": "Error: " });
    expect((await here.wait(...LOG, "--max", "0.3")).reason).toBe("TIMEOUT");
    here.append("job.log", "0.003\n");
    expect((await here.look(...LOG)).reason).toBe("TIMEOUT");
  });

  test("a wait that is killed loses nothing", async () => {
    const here = lab({ "job.log": "step 1\n" });
    const waiting = here.run("wait-run", LOG);
    await sleep(400);
    waiting.kill("SIGKILL");
    await waiting;
    here.append("job.log", "Bus error\n");
    expect((await here.look(...LOG)).job.matches).toEqual(["Bus error"]);
  });

  test("a traceback straight after 200,000 progress updates gives a short report with the last frame", async () => {
    const bar = Array.from({ length: 200_000 }, (_, n) => `\r${n}/200000 [00:04<00:06, 9.1it/s]`).join("");
    const frames = ["main", "fit"].map((name) => `  File "train.py", line 9, in ${name}\n    go()\n`).join("");
    const here = lab();
    here.write(
      "job.log",
      `${bar}Traceback (most recent call last):\n${frames}ZeroDivisionError: by zero\n${filler(50)}`,
    );
    const { exitCode, stdout } = await here.run("wait-run", LOG);
    expect(exitCode).toBe(21);
    expect(stdout).toMatch(/Traceback.*line 9, in fit\n {2}ZeroDivisionError/s);
    expect(stdout.length).toBeLessThan(1000);
  });

  const ROTATIONS = {
    renamed: (path) => renameSync(path("job.log"), path("job.log.1")),
    "renamed to anything": (path) => renameSync(path("job.log"), path("monday.txt")),
    "copied and truncated": (path) => copyFileSync(path("job.log"), path("job.log-20260301")),
  };
  test.each(Object.keys(ROTATIONS))("no line is missed when it is %s and the new one is longer", async (how) => {
    const here = lab({ "job.log": `Error: reported\n${filler(100)}` });
    await here.look(...LOG);
    here.append("job.log", "Error: before\n");
    ROTATIONS[how](here.path);
    here.write("job.log", `Error: after\n${filler(500)}`);
    expect((await here.look(...LOG)).job.matches).toEqual(["Error: before", "Error: after"]);
    expect((await here.look(...LOG)).reason).toBe("TIMEOUT");
  });

  test("no line is missed after two rotations, or when the job still writes to the rotated file", async () => {
    const here = lab({ "job.log": filler(10) });
    await here.look(...LOG);
    renameSync(here.path("job.log"), here.path("job.log.2"));
    here.write("job.log.1", "Error: between\n");
    here.write("job.log", "fresh\n");
    here.write("job.err", "Error: another file\n");
    expect((await here.look(...LOG)).job.matches).toEqual(["Error: between"]);
    here.append("job.log.2", "Error: late\n");
    expect((await here.look(...LOG)).job.matches).toEqual(["Error: late"]);
  });

  test("an earlier job's rotated log is not taken for that of a job that had written nothing", async () => {
    const here = lab({ "job.log.1": "Error: last week\n", "job.log": "" });
    here.age("job.log.1", 600);
    await here.look(...LOG);
    rmSync(here.path("job.log"));
    expect((await here.look(...LOG)).job.matches).toEqual([]);
  });

  test.each([1, 500])("no line is missed when it is truncated in place and regrows to %i lines", async (count) => {
    const here = lab({ "job.log": filler(100) });
    await here.look(...LOG);
    here.write("job.log", `Error: again\n${filler(count)}`);
    expect((await here.look(...LOG)).job.matches).toEqual(["Error: again"]);
  });

  test("a new job that logs the very same crash is reported too", async () => {
    const here = lab({ "job.log": "Error: same\n" });
    for (const job of [idler(), idler()])
      expect((await here.look("--pid", `${job.pid}`, ...LOG)).reason).toBe("ERROR_SEEN");
  });

  test("a pattern of the user's replaces the default, and cannot hang the wait", async () => {
    const here = lab({ "job.log": `Error: usual\r\nRun DIVERGED\r\n${"a".repeat(60)}\n` });
    expect((await here.look(...LOG, "--error-regex", "(?i)^run diverged$")).job.matches).toEqual(["Run DIVERGED"]);
    expect((await here.look(...LOG, "--error-regex", "")).reason).toBe("TIMEOUT");
    expect((await here.look(...LOG, "--error-regex", "(a+)+b")).reason).toBe("TIMEOUT");
  });

  test.each([[[]], [["--json"]]])("a report stays under 4 KB and cannot steer a terminal %j", async (flags) => {
    const line = (n) => `Error: ${String.fromCodePoint(0x4e00 + n).repeat(3000)}\x1b]0;title\x07\x00\x9b"\n`;
    const here = lab({ "job.log": Array.from({ length: 60 }, (_, n) => line(n)).join("") });
    here.write("p.json", JSON.stringify({ step: 1, note: "語".repeat(50_000) }));
    const { stdout, exitCode } = await here.run("wait-run", [...LOG, "--progress", "p.json", ...flags]);
    expect(exitCode).toBe(21);
    expect(Buffer.byteLength(stdout)).toBeLessThan(4000);
    expect(stdout).not.toMatch(/[^\P{Cc}\n]/u);
  });
});

describe("progress and stalls", () => {
  const PROGRESS = ["--progress", "p.json"];

  test("only a move of step, phase or stage is a change, also between two calls", async () => {
    const here = lab({ "p.json": '{"phase": "load", "loss": 2}' });
    expect((await here.look(...PROGRESS)).reason).toBe("TIMEOUT");
    here.write("p.json", '\ufeff{"loss": NaN, "phase": "load"}\r\n');
    expect(await here.look(...PROGRESS)).toMatchObject({ reason: "TIMEOUT", job: { progress: { loss: "NaN" } } });
    here.write("p.json", '{"phase": "load"}\n{"phase": "fit"}\n');
    const { exitCode, job } = await here.look(...PROGRESS);
    expect([exitCode, job.summary]).toEqual([10, 'moved from phase "load" to phase "fit"']);
    expect((await here.look(...PROGRESS)).reason).toBe("TIMEOUT");
  });

  test.each([
    '// written by "train.py\n{"step": 2}',
    '{\n  "step": 2, /* of 9 */\n  "url": "http://a/#b",\n}\n',
    '\ufeff{\r\n  # the outer loop\r\n  "step": 2,\r\n  "loss": NaN,\r\n}',
    '{"step": 1} // warm-up\n{"step": 2,}\n// more to come\n',
  ])("progress as people write it is read: %j", async (text) => {
    const here = lab({ "p.json": '{"step": 1}' });
    await here.look("--progress", "p.json");
    here.write("p.json", text);
    const { reason, job } = await here.look("--progress", "p.json");
    expect([reason, job.progress.step, job.progressNote]).toEqual(["PHASE_CHANGED", 2, null]);
  });

  test("a progress file that holds no JSON object is named in the report", async () => {
    const { stdout } = await lab({ "p.json": "step = 2\n" }).run("wait-run", ["--progress", "p.json", "--max", "0"]);
    expect(stdout).toContain("Progress not read: the file is half-written, or holds no JSON object");
  });

  test("half-written progress is read again, and is no change", async () => {
    const here = lab({ "p.json": '{"step": 12}' });
    await here.look(...PROGRESS);
    for (const half of ["", '{"step": 1', '{"step": 12, "runs": [\n{"step": 3}', "[".repeat(100_000), '{"step": 12}']) {
      here.write("p.json", half);
      expect((await here.look(...PROGRESS)).reason).toBe("TIMEOUT");
    }
    const waiting = here.wait(...PROGRESS);
    here.write("p.json", '{"step": 1');
    await sleep(400);
    here.append("p.json", "3}");
    expect(await waiting).toMatchObject({ reason: "PHASE_CHANGED", job: { progress: { step: 13 } } });
  });

  test("a stall may be longer than one call, and is reported once", async () => {
    const here = lab({ "job.log": "step 1\n" });
    here.age("job.log", 1000);
    expect((await here.look(...LOG, "--stall", "20m")).reason).toBe("TIMEOUT");
    expect(await here.look(...LOG, "--stall", "900")).toMatchObject({ exitCode: 20, job: { tail: ["step 1"] } });
    expect((await here.look(...LOG, "--stall", "900")).reason).toBe("TIMEOUT");
  });

  test("fresh progress is no stall, and a log that never appears is one", async () => {
    const here = lab({ "job.log": "step 1\n", "p.json": "{}" });
    here.age("job.log", 1000);
    expect((await here.look(...LOG, ...PROGRESS, "--stall", "900")).reason).toBe("TIMEOUT");
    const { reason, job } = await here.wait("--log", "typo.log", "--stall", "0.3");
    expect([reason, job.logNote]).toEqual(["STALLED", "does not exist"]);
  });
});

describe("the command line", () => {
  test.each([
    [[], "Name what to wait for"],
    [["--pid", "0"], "above 0"],
    [["--pid", ""], "above 0"],
    [["--pid", "1", "--stall", "5"], "Add --log"],
    [[...LOG, "--max", "-1"], "in seconds"],
    [[...LOG, "--error-regex", "("], "not valid"],
    [[...LOG, "--error-regex", "nan|"], "every line"],
    [[...LOG, "--error-regex", "[[:digit:]]"], "POSIX"],
    [["--log", "."], "not a plain file"],
    [["--run", "nowhere"], "run.json"],
    [["--slurm", "--help;ls"], "job ID"],
  ])("%j is refused", async (args, cause) => {
    const { exitCode, stderr } = await place().run("wait-run", args);
    expect([exitCode, stderr]).toEqual([2, expect.stringContaining(cause)]);
  });

  test("--max is capped at 570 s, and in the background so that eight hours take five calls", async () => {
    const here = lab({ "job.exit": "0" });
    const cap = async (...flags) => {
      const { stderr } = await here.run("wait-run", ["--exit-file", "job.exit", "--max", "8h", ...flags]);
      return Number(/capped at (\d+)/.exec(stderr)[1]);
    };
    expect(await cap()).toBe(570);
    const lifted = await cap("--background");
    expect([lifted < 7200, Math.ceil((8 * 3600) / lifted)]).toEqual([true, 5]);
  });

  test("a place to remember that cannot be written costs only a warning", async () => {
    const here = lab({ "job.log": "Bus error\n" });
    const { exitCode, stderr } = await here.run("wait-run", LOG, { env: { TMPDIR: here.path("job.log") } });
    expect([exitCode, stderr]).toEqual([21, expect.stringContaining("may repeat")]);
  });
});
