import { createHash } from "node:crypto";
import { chmodSync, copyFileSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join, relative } from "node:path";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { commandFiles } from "../../tools/features/jobs/provenance/command-files.ts";
import { DIST, folder, place } from "../support/scratch.ts";
import { gated, lab, scene, standInSlurm } from "./support.ts";

const HARNESS = "workspace/today/bench.sh";
const digestOf = (file) => createHash("sha256").update(readFileSync(file)).digest("hex");
const program = (name) =>
  ["/usr/bin", "/bin"].map((bin) => join(bin, name)).find((path) => statSync(path, { throwIfNoEntry: false }));

describe("the scripts of a command line", () => {
  const here = place();
  const files = {
    "a.py": "",
    "solver.c": "",
    "data.csv": "1\n",
    plain: "echo\n",
    tool: "#!/usr/bin/env python3\n",
    "pkg/mod.py": "",
    "sub/b.R": "",
    "sub/Makefile": "",
    "my dir/c.jl": "",
    "outer.sh": 'cd "$(dirname "$0")/sub"\nRscript b.R\n# python ../a.py\nsh ../outer.sh\n',
    "workspace/s/main.py": "import os\nfrom helper import run\n",
    "workspace/s/helper.py": "",
    "workspace/s/go.sh": 'HERE=$(dirname "$0")\ncc "$HERE/kernel.c" -o k\n',
    "workspace/s/kernel.c": "",
    ".venv/pyvenv.cfg": "",
    ".venv/bin/pytest": "#!/usr/bin/python\n",
  };
  for (const [file, text] of Object.entries(files)) here.write(file, text);
  const scriptsOf = async (words) =>
    [...(await commandFiles([words], here.dir, here.dir)).scripts].map((path) => relative(here.dir, path)).sort();

  test.each([
    [["python3", "-u", "a.py", "data.csv"], ["a.py"]],
    [["env", "N=2", "timeout", "60", "bash", "plain", "data.csv"], ["plain"]],
    [["some-launcher", "-n", "4", "./tool"], ["tool"]],
    [["python3", "-m", "pkg.mod", "--output", "a.py"], ["pkg/mod.py"]],
    [[".venv/bin/pytest", "a.py::test_flux"], ["a.py"]],
    [["R", "--file=sub/b.R"], ["sub/b.R"]],
    [["make", "-C", "sub"], ["sub/Makefile"]],
    [["bash", "-lc", "cd sub && Rscript b.R > ../a.py"], ["sub/b.R"]],
    [
      ["sh", "-c", "(cd sub; true); D='my dir'; for n in 1 2; do julia \"$D/c.jl\" | tee data.csv; done"],
      ["my dir/c.jl"],
    ],
    [["sh", "-c", "python3 < a.py"], ["a.py"]],
    [
      ["sh", "outer.sh"],
      ["outer.sh", "sub/b.R"],
    ],
    [
      ["python3", "workspace/s/main.py"],
      ["workspace/s/helper.py", "workspace/s/main.py"],
    ],
    [
      ["sh", "workspace/s/go.sh"],
      ["workspace/s/go.sh", "workspace/s/kernel.c"],
    ],
    [["sh", "-c", "echo a.py; cc solver.c"], []],
    [["sort", "data.csv", "plain"], []],
  ])("%j executes %j", async (words, scripts) => expect(await scriptsOf(words)).toEqual(scripts));

  test("no shell text hides a script that stands before it, or makes the search fail", async () => {
    const piece = fc.constantFrom(
      "$(",
      ")",
      "`",
      "'",
      '"',
      "${",
      "}",
      ";",
      "\n",
      "cd ",
      "~/",
      "<<E",
      "x=",
      "\\",
      "$0",
      "é",
      "/",
    );
    const property = fc.property(fc.array(piece, { maxLength: 20 }), async (pieces) => {
      expect(await scriptsOf(["sh", "-c", `python3 a.py\n${pieces.join("")}`])).toContain("a.py");
    });
    await fc.assert(property, { seed: 3, numRuns: 300 });
  });
});

test("a harness in the workspace is kept as each run had it, and its change is told", async () => {
  const here = scene({ "a.c": "0\n", ".gitignore": "workspace/\n" });
  await here.talk.work("T1", { [HARNESS]: "echo cc -O2\n" });
  const first = await here.finished("--task", "T1", "--", "sh", HARNESS);
  here.write(HARNESS, "echo cc -O0\n");
  const second = await here.finished("--task", "T1", "--", "sh", HARNESS);

  const prompt = await here.handed();
  expect(prompt).toContain(`The code has changed since: ${HARNESS}.\n- ${first.id}`);
  expect(prompt).toContain(`are unchanged.\n- ${second.id}`);
  expect(readFileSync(first.path("changes.patch"), "utf8")).toContain("+echo cc -O2");
  expect(readdirSync(first.path("scripts"))).toEqual([expect.stringMatching(/-bench\.sh$/)]);
  const starts = here.entries().filter(({ type }) => type === "run");
  expect(starts.map(({ data }) => data.scripts[0].text)).toEqual(["echo cc -O2\n", "echo cc -O0\n"]);
});

test("a stale, a rebuilt and a foreign program are each told apart from the source", async () => {
  const here = scene({ "a.c": "0\n", ".gitignore": "bench\n" });
  copyFileSync(program("true"), here.path("bench"));
  here.age("bench", 60);
  await here.talk.work("T1", { "a.c": "1\n" });
  const stale = await here.finished("--task", "T1", "--", "./bench");
  expect(stale.record.executables).toMatchObject([{ path: "bench", sha256: digestOf(program("true")) }]);

  const rebuilt = await here.finished("--task", "T1", "--", "sh", "-c", `cp ${program("echo")} bench && ./bench`);
  const other = join(folder(), "old");
  here.git("worktree", "add", "-q", other);
  copyFileSync(program("true"), join(other, "bench"));
  const foreign = await here.finished("--task", "T1", "--", "env", "N=1", join(other, "bench"));

  const prompt = await here.handed();
  expect(prompt).toContain(`it is older than a.c. That program has changed since, or is gone.\n- ${stale.id}`);
  expect(prompt).toContain(`${digestOf(program("echo")).slice(0, 12)}) was built during the run.\n- ${rebuilt.id}`);
  expect(prompt).toContain(`it is in another worktree.\n- ${foreign.id}`);
});

test("the machine is noted, with the listed variables and no others", async () => {
  const here = scene();
  const bin = folder();
  writeFileSync(join(bin, "nvidia-smi"), "#!/bin/sh\necho Test GPU; echo Test GPU\n", { mode: 0o755 });
  Object.assign(here.env, { PATH: `${bin}:${here.env.PATH}`, OMP_NUM_THREADS: "3", MY_THREADS: "5" });

  const { record } = await here.finished("--task", "T1", "--", "true");
  expect(record.machine).toEqual({
    cpu: expect.stringMatching(/\w/),
    cores: availableParallelism(),
    load: expect.any(Number),
    gpus: ["Test GPU", "Test GPU"],
    variables: { OMP_NUM_THREADS: "3" },
  });
  expect(await here.handed()).toMatch(/OMP_NUM_THREADS=3\nThey ran on: .*, 2 x Test GPU\./);
});

test("a Slurm job notes its node, and its output is archived with its end", async () => {
  const here = scene();
  const slurm = standInSlurm(here);
  const run = await here.start("--task", "T1", "--slurm", "--", "echo", "residual 1e-9");
  await here.exec("sh", ["-c", "bash batch.sh >output.log"], { cwd: run.folder, env: { OMP_NUM_THREADS: "7" } });
  slurm.queue();
  await here.runs();

  expect(run.record.machine).toBeUndefined();
  expect(here.ends()[0].data).toMatchObject({
    tail: ["residual 1e-9"],
    machine: { variables: { OMP_NUM_THREADS: "7" } },
  });
  expect(here.ends()[0].data.machine.cores).toBe(availableParallelism());
});

test("runs that overlap name each other, and one that follows them names nobody", async () => {
  const here = scene();
  const long = await here.start("--task", "T1", "--", ...gated("go"));
  const short = await here.finished("--", "true");
  here.write("go", "");
  await long.ended();
  const later = await here.finished("--task", "T1", "--", "true");

  expect([short.notes, later.notes]).toEqual([[expect.stringContaining(long.id)], []]);
  expect(here.ends().map(({ data }) => data.overlapped)).toEqual([[long.id], [short.id], undefined]);
  expect((await here.run("wait-run", ["--run", long.folder])).stdout).toContain(`Overlapped: ${short.id}`);
  expect(await here.handed()).toContain(`Overlapped with ${short.id}`);
});

test("the figure outlives git clean, during the run or after it, and a secret of its shell is masked", async () => {
  const here = scene();
  here.env.API_TOKEN = "hunter2-hunter2";
  const run = await here.start("--task", "T1", "--", ...gated("go", 'seq 300; echo "$API_TOKEN"; echo speed-up 4.1x'));
  here.git("clean", "-fdxq");
  here.write("go", "");
  await run.ended();
  here.git("clean", "-fdxq");
  await here.kit("status");

  const [{ data, message }] = here.ends();
  expect(data.tail.slice(-2)).toEqual(["[secret masked]", "speed-up 4.1x"]);
  expect(message).toContain("\n150\n");
  expect(message).not.toContain("hunter2");
});

test("run folders follow a umask that lets the group write", async () => {
  const here = lab({ "a.sh": "true\n" });
  here.write("new.txt", "");
  const line = 'umask 002; exec node "$0" run --wait -- sh a.sh';
  expect((await here.exec("sh", ["-c", line, join(DIST, "four-powers.cjs")])).exitCode).toBe(0);

  const paths = readdirSync(here.path("workspace/runs"), { recursive: true });
  expect(paths.length).toBeGreaterThan(8);
  expect(paths.filter((path) => (statSync(here.path("workspace/runs", path)).mode & 0o060) !== 0o060)).toEqual([]);
});

test("as on Windows, a .cmd file is started through the command interpreter, with its arguments quoted", async () => {
  const here = lab({
    "windows.cjs": 'Object.defineProperty(process, "platform", { value: "win32" });',
    "cmd.exe": '#!/bin/sh\necho "$@"\n',
    "build.cmd": "",
  });
  chmodSync(here.path("cmd.exe"), 0o755);
  const env = { NODE_OPTIONS: `--require "${here.path("windows.cjs")}"`, comspec: here.path("cmd.exe") };

  const { stdout } = await here.run("four-powers", ["run", "--wait", "--", "./build.cmd", "a&b"], { env });
  expect(stdout).toContain(`/c "${here.path("build.cmd")} "a&b""`);
});

test("a reviewer is handed every attempt at a comparison, also one that named no task", async () => {
  const here = scene({ "loss.sh": "echo 10\n" });
  const compare = (...flags) => here.kit("compare", ...flags, "--metric", "(\\d+)", "--wait", "--", "sh", "loss.sh");
  await here.talk.work("T1", { "loss.sh": "echo 30\n" });
  await compare();
  expect(await here.handed()).toMatch(/named no task\. The comparisons among them:\n- compare-.*\n(?:.*\n)? {2}worse/);
  await here.exec("rm", ["-r", "workspace/runs"], { reject: true });
  expect(await here.handed()).toMatch(/named no task\. The comparisons among them:\n- compare-.*\n(?:.*\n)? {2}worse/);

  await compare("--task", "T1");
  here.write("loss.sh", "echo 5\n");
  await compare("--task", "T1");
  expect(await here.handed()).toMatch(/Attempt 1 of 2.*\n {2}worse[\s\S]*Attempt 2 of 2.*\n {2}better/);
});
