import { expect, test } from "vitest";
import { change, SCORE } from "./support.ts";

const BENCH = ["--", "sh", "bench.sh"];
const working = (before, after) => change({ "bench.sh": ". ./work.sh", "work.sh": before }, { "work.sh": after });

test("a true gain with the same output is better", async () => {
  const { row, exitCode, notes } = await working("sleep 0.2; echo 42", "echo 42").compare(...BENCH);
  expect(row).toMatchObject({ verdict: "better", compared: "output", notes: [] });
  expect(row.low).toBeGreaterThan(1.02);
  expect({ exitCode, notes }).toEqual({ exitCode: 0, notes: [] });
});

test("a speed-up from skipping work is a different output, even beside a printed time", async () => {
  const repo = working('echo start; echo "sum=42 took $$ ms"', 'echo start; echo "sum=21 took $$ ms"');
  const { row, exitCode } = await repo.compare(...BENCH);
  expect(row).toMatchObject({ verdict: "different-output", ratio: null });
  expect(row.problem).toMatch(/line 2:\n.*sum=42.*\n.*sum=21/);
  expect(exitCode).toBe(1);
});

test("a rounded time is no result, and the report shows what was left out", async () => {
  const timed = (work) => `a=$(date +%s%N); ${work}; echo "sum=42 took $((($(date +%s%N) - a) / 600000000)) ticks"`;
  const repo = working(timed("sleep 0.7"), timed("true"));
  const { row, text } = await repo.compare("--max-time", "6", ...BENCH);
  expect(row).toMatchObject({ problem: null, compared: "part of the output" });
  expect(text).toMatch(/No difference found.*"sum=42 took … ticks"/s);
});

test("a harness in the workspace is reported if it is prebuilt, or named by an absolute path", async () => {
  const repo = change({ ".gitignore": "workspace/" }, { "new.c": "", "workspace/s/h.c": "int main() { return 0; }" });
  await repo.exec("cc", ["-o", "workspace/s/h", "workspace/s/h.c"], { reject: true });
  const notesOf = async (program) => (await repo.compare("--max-time", "0.1", "--", program)).notes;

  expect(await notesOf("workspace/s/h")).toEqual([expect.stringContaining("may be stale: workspace/s/h")]);
  expect(await notesOf(`${repo.dir}/workspace/s/h`)).toEqual([expect.stringContaining("live worktree")]);
});

test("a gain of a program that ignores the seed is said to be possible luck", async () => {
  const { row } = await change({ "score.txt": "8" }, { "score.txt": "4" }).compare(...SCORE);
  expect(row).toMatchObject({ verdict: "better", notes: expect.arrayContaining([expect.stringContaining("luck")]) });
});

test("outputs that differ as the time runs out are not called the same", async () => {
  const repo = working('[ -e "$HOME/ran" ] && sleep 60; touch "$HOME/ran"; echo 42', "echo 21");
  const { row, text } = await repo.compare("--max-time", "2", ...BENCH);
  expect(row).toMatchObject({ verdict: "unclear", compared: "nothing" });
  expect(text).toMatch(/^unclear\n +The outputs differ.*42.*21/s);
});

test("work that is skipped only after the first run is caught too", async () => {
  const repo = working("echo 42", '[ -e "$HOME/ran" ] || echo 42; touch "$HOME/ran"');
  expect((await repo.compare(...BENCH)).row.verdict).toBe("different-output");
});

test("an output file that the candidate no longer writes fails the check", async () => {
  const repo = working("echo 42 >out.txt", '[ -e "$HOME/ran" ] || echo 42 >out.txt; touch "$HOME/ran"');
  const { row } = await repo.compare("--check", "cat out.txt", ...BENCH);
  expect(row).toMatchObject({ verdict: "different-output", problem: expect.stringContaining("candidate's check") });
});

test("an old output in the worktree does not pass the check for a candidate that writes none", async () => {
  const repo = working("echo 42 >out.txt", "true");
  repo.write("out.txt", "42\n");
  const { row } = await repo.compare("--check", "cat out.txt", ...BENCH);
  expect(row).toMatchObject({ verdict: "different-output", problem: expect.stringContaining("writes out.txt") });
});

test("a cache that git does not ignore is named", async () => {
  const repo = change({ "score.txt": "1" }, { ".cache/a1f3": "", "cache.c": "", "__pycache__/a.pyc": "" });
  expect((await repo.compare(...SCORE)).notes).toEqual([expect.stringContaining("a cache: .cache/a1f3. ")]);
});

test.each(["cache", "src/cache", "$TMPDIR/cache"])("a cache in %s is never warm", async (cache) => {
  const cached = `if [ -e ${cache} ]; then echo score=1; else touch ${cache}; echo score=100; fi`;
  const repo = change({ "src/work.sh": "echo score=100", ".gitignore": "cache" }, { "src/work.sh": cached, cache: "" });
  const { row } = await repo.compare("--metric", "score=(.*)", "--", "sh", "src/work.sh");
  expect(row).toMatchObject({ verdict: "same", candidate: 100 });
});

test("a gain from a cache outside the copy is not called better", async () => {
  const repo = working("sleep 0.4; echo 42", '[ -e "$HOME/cache" ] || sleep 0.4; touch "$HOME/cache"; echo 42');
  const { row, text } = await repo.compare(...BENCH);
  expect(row.verdict).toBe("unclear");
  expect(text).toContain("warm cache");
});

test.each([
  ["ignored", { ".gitignore": "prog" }],
  ["untracked", {}],
  ["committed", { prog: "echo score=1" }],
])("a stale program that is %s is built again", async (_, files) => {
  const Makefile = "prog: main.src\n\tcp main.src prog\n";
  const repo = change({ ...files, Makefile, "main.src": "echo score=100" }, { "main.src": "echo score=200" });
  repo.write("prog", "echo score=2");
  const { row } = await repo.compare("--setup", "make", "--metric", "score=(.*)", "--", "sh", "prog");
  expect(row).toMatchObject({ verdict: "worse", baseline: 100, candidate: 200 });
  expect(repo.read("prog")).toBe("echo score=2");
});

test("a C program that was built from older code is built again, and is no part of the harness", async () => {
  const bench = '#include <stdio.h>\nint score(void);\nint main(void) { printf("%d", score()); }\n';
  const library = (score) => `int score(void) { return ${score}; }\n`;
  const Makefile = "CFLAGS = -g\nbench: bench.o lib.o\n";
  const repo = change({ Makefile, "bench.c": bench, "lib.c": library(100) }, { "lib.c": library(1) });
  await repo.exec("make", [], { reject: true });
  repo.write("lib.c", library(200));

  const { row, notes } = await repo.compare("--setup", "make", "--metric", "\\d+", "--", "./bench");
  expect({ row, notes }).toMatchObject({ row: { baseline: 100, candidate: 200 }, notes: [] });
  expect((await repo.compare("--", "./bench")).row.problem).toMatch(/lacks .\/bench.*--setup/);
});

test("a lucky seed earns nothing, since each pair has a new one", async () => {
  const score = (lucky) => `s=\${FOUR_POWERS_SEED:-${lucky}}; echo score=$((s % 1000 + 1))`;
  const { row } = await working(score(900), score(0)).compare("--metric", "score=(.*)", ...BENCH);
  expect(row).toMatchObject({ verdict: "same", ratio: 1 });
  expect(row.samples.candidate).toEqual(row.samples.seeds.map((seed) => (seed % 1000) + 1));
  expect(new Set(row.samples.seeds).size).toBe(row.pairs);
});

test.each([
  ["candidate", "echo 42", "echo 42; kill -SEGV $$", /SIGSEGV/],
  ["baseline", "echo no memory >&2; exit 3", "echo 42", /exit status 3.*no memory/s],
  ["candidate", "echo 42", 'echo >>"$HOME/n"; [ $(wc -l <"$HOME/n") -lt 4 ] && echo 42', /exit status 1/],
])("a crash of the %s fails the comparison", async (side, before, after, cause) => {
  const { row, exitCode } = await working(before, after).compare(...BENCH);
  expect(row).toMatchObject({ verdict: "failed", ratio: null, problem: expect.stringMatching(cause) });
  expect(row.problem).toContain(`The ${side}'s command failed`);
  expect(exitCode).toBe(1);
});

test("a failed build names the side, and shows the compiler's words", async () => {
  const repo = change({ "build.sh": "true" }, { "build.sh": "echo 'fft.c:3: expected a semicolon' >&2; exit 2" });
  const { row } = await repo.compare("--setup", "sh build.sh", "--", "true");
  expect(row.verdict).toBe("failed");
  expect(row.problem).toMatch(/candidate's build failed with exit status 2.*expected a semicolon/s);
});

test("a metric that never matches shows what was printed", async () => {
  const { row } = await change({ "score.txt": "1" }).compare("--metric", "loss=(.*)", ...SCORE.slice(2));
  expect(row).toMatchObject({ verdict: "failed", problem: expect.stringMatching(/matches nothing.*score=1/s) });
});

test.each([[["cat", "data/in.txt"]], [["sh", "-c", "cat data/in.txt | wc -c"]], [["sh", "read.sh"]]])(
  "an ignored input is missing from %j, until it is linked",
  async (command) => {
    const repo = change({ ".gitignore": "data/", "read.sh": "cat data/in.txt" }, { "data/in.txt": "precious" });
    const { row } = await repo.compare("--", ...command);
    expect(row).toMatchObject({ verdict: "failed", problem: expect.stringMatching(/lacks data\/in.txt.*--link/) });

    const linked = await repo.compare("--link", "data", "--min-gain", "10000%", "--", ...command);
    expect(linked.row).toMatchObject({ verdict: "same", compared: "output" });
    expect(repo.read("data/in.txt")).toBe("precious");
  },
);
