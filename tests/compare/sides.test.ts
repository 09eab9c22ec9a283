import { readdirSync, rmSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { change, SCORE } from "./support.ts";

test("the baseline is HEAD, or the revision that is named", async () => {
  const repo = change({ "score.txt": "8" }, { "score.txt": "4" });
  repo.commit();
  const unchanged = await repo.compare(...SCORE);
  expect(unchanged.row.verdict).toBe("same");
  expect(unchanged.text).toContain("Both sides have the same code");

  const { row, base, args } = await repo.compare("--base", "HEAD~1", ...SCORE);
  expect(row).toMatchObject({ verdict: "better", ratio: 2, low: 2, high: 2, pairs: 7 });
  expect(base).toBe(repo.git("rev-parse", "HEAD~1"));
  expect(args).toEqual(["--base", base, ...SCORE]);
});

test("a task's baseline is where it began, with what was uncommitted then", async () => {
  const repo = change({ "score.txt": "100", "four-powers.json": '{"trustManual": true}' }, { "score.txt": "8" });
  const delegation = ["--agent", "orchestrator", "--to", "executor", "--type", "delegation", "--task", "T1"];
  await repo.run("log-event", [...delegation, "--from", "-"], { input: "Lower the score.", reject: true });
  repo.write("score.txt", "4");
  repo.git("commit", "-qam", "Halve it");

  const { row, baseUncommitted } = await repo.compare("--task", "T1", ...SCORE);
  expect(row).toMatchObject({ baseline: 8, candidate: 4 });
  expect(baseUncommitted).toEqual(["score.txt"]);
});

test("a task that began with a run keeps that commit as its baseline", async () => {
  const repo = change({ "score.txt": "8" }, { "score.txt": "4" });
  await repo.kit("run", "--task", "T1", "--foreground", "--", "true");
  repo.commit();
  expect((await repo.compare("--task", "T1", ...SCORE)).row.ratio).toBe(2);
});

test("later edits change nothing, and the copies are gone afterwards", async () => {
  const repo = change({ "score.txt": "8" }, { "score.txt": "4" });
  const run = await repo.start("--setup", 'until [ -e "$HOME/go" ]; do sleep 0.1; done', ...SCORE);
  repo.write("score.txt", "1");
  await repo.exec("touch", [`${repo.env.HOME}/go`]);

  expect(await repo.waitFor(run)).toContain("better, ratio 2 (95% interval 2 to 2), 7 pairs");
  expect(readdirSync(repo.env.TMPDIR).filter((name) => name.includes("compare"))).toEqual([]);
});

test("--against is the baseline, on the same code, and --each gives a row for each value", async () => {
  const repo = change({ "score.txt": "1" }, { "score.txt": "10" });
  const options = ["--against", "echo $(cat score.txt)", "--each", "N=5,10, 20", "--metric", "\\d+"];
  const { comparisons, base } = await repo.compare(...options, "--higher-is-better", "--", "echo", "{N}");
  expect(comparisons.map(({ label, verdict }) => `${label} ${verdict}`)).toEqual([
    "N=5 worse",
    "N=10 same",
    "N=20 better",
  ]);
  expect(base).toBeNull();
});

test("a setup that uses a row's value is built afresh for each row", async () => {
  const repo = change({ Makefile: "score.txt:\n\techo $(N) >score.txt\n" });
  const { comparisons } = await repo.compare("--each", "N=3,4", "--setup", "make N={N}", ...SCORE);
  expect(comparisons.map(({ candidate }) => candidate)).toEqual([3, 4]);
});

test("it runs in the same subfolder of each side", async () => {
  const repo = change({ "sub dir/score.txt": "8" }, { "sub dir/score.txt": "-4" });
  const { stdout } = await repo.run("four-powers", ["compare", "--wait", ...SCORE], { cwd: repo.path("sub dir") });
  expect(stdout).toContain("better, difference 12 (95% interval 12 to 12)");
});

test.each(["bench.sh", "workspace/s1/bench.sh"])("a new harness, %s, serves both sides", async (harness) => {
  const repo = change({ "score.txt": "8" }, { "score.txt": "4", [harness]: "cat score.txt" });
  expect((await repo.compare("--metric", "\\d+", "--", "sh", harness)).row.ratio).toBe(2);
});

test.each([
  ["run.sh", { "lib.sh": "" }],
  ["bench.sh", {}],
])("a harness, %s, that differs between the sides is named", async (script, more) => {
  const repo = change({ [script]: "echo 8" }, { [script]: "echo 4", ...more });
  const { notes } = await repo.compare("--metric", "\\d+", "--", "sh", script);
  expect(notes).toEqual([expect.stringContaining(`differs between the sides: ${script}.`)]);
});

test("a script that both sides take from workspace/ is not said to differ", async () => {
  const repo = change({ "score.txt": "8" }, { "score.txt": "4", "workspace/shapes.sh": "cat score.txt" });
  const { notes } = await repo.compare("--metric", "\\d+", "--", "sh", "workspace/shapes.sh");
  expect(notes.join()).not.toContain("differs between the sides");
});

test("each way back into the live worktree is reported", async () => {
  const repo = change({ ".gitignore": ".venv", "score.txt": "8", "src/a.py": "" }, { "score.txt": "4" });
  repo.write(".venv/lib/python3.12/site-packages/__editable__.fft-1.0.pth", `${repo.path("src")}\n`);
  symlinkSync(repo.path("src"), repo.path("alias"));
  repo.env.PYTHONPATH = repo.path("src");
  repo.env.PATH += `:${repo.path(".venv/bin")}`;

  const { text } = await repo.compare("--link", ".venv", "--setup", `ls ${repo.dir}`, ...SCORE);
  expect(text).toMatch(
    /live worktree through an absolute path in a command, \$PYTHONPATH, an editable install .*alias\./,
  );

  rmSync(repo.path("alias"));
  repo.env.PYTHONPATH = "";
  repo.write(".venv/lib/python3.12/site-packages/__editable__.fft-1.0.pth", "/opt/elsewhere\n");
  expect((await repo.compare("--link", ".venv", ...SCORE)).notes).toEqual([]);
});

test("--check is compared within --tolerance, and with --metric nothing else is", async () => {
  const work = (score, value) => `echo score=${score}; echo ${value} >out.txt`;
  const repo = change({ "work.sh": work(8, "1.0000001") }, { "work.sh": work(4, "1.0000002") });
  const compare = (...options) => repo.compare("--metric", "score=(.*)", ...options, "--", "sh", "work.sh");

  expect((await compare("--check", "cat out.txt")).row.verdict).toBe("different-output");
  const close = await compare("--check", "cat out.txt", "--tolerance", "1e-6");
  expect(close.row).toMatchObject({ verdict: "better", compared: "check, only within a tolerance of 0.000001" });
  expect(close.text).toContain("only within a tolerance of 0.000001");
  expect((await compare("--check", "echo 1", "--tolerance", "1e-6")).row.compared).toBe("check");
  expect((await compare()).text).toContain("Nothing was compared");
});

test.each([
  ["echo $$", "nothing"],
  ["echo 42; echo $$", "part of the output"],
  ['pwd; echo "$TMPDIR" "$FOUR_POWERS_SEED"', "output"],
])("the output of %s is no difference, and %s is compared", async (line, compared) => {
  const { row } = await change({ a: "" }).compare("--min-gain", "10000%", "--", line);
  expect(row).toMatchObject({ verdict: "same", compared });
});

test.each([
  ["a script that is the only change", {}, ["--", "sh", "pairs.sh"]],
  ["the source of the program", { "other.h": "" }, ["--setup", "cat pairs.c >pairs; chmod +x pairs", "--", "./pairs"]],
])("%s is no harness", async (_, more, args) => {
  const source = args.includes("--setup") ? "pairs.c" : "pairs.sh";
  const repo = change({ [source]: "echo 8" }, { [source]: "echo 4", ...more });
  const { row, notes } = await repo.compare("--metric", "\\d", ...args);
  expect([row.verdict, notes]).toEqual(["better", []]);
});

test.each([
  ["a printed time is all that differs", "echo 42; echo took $$ ns", "echo 42; echo took $$ ns", "part of the output"],
  ["the results are outside it", "echo 1.0", "echo 2.0", "output"],
])("the tolerance is not named where %s", async (_, before, after, compared) => {
  const repo = change({ "work.sh": before }, { "work.sh": `${after} # changed` });
  const { row } = await repo.compare("--tolerance", "1e-9", "--max-time", "3", "--", "sh", "work.sh");
  expect(row.compared).toBe(compared);
});
