import { existsSync, readdirSync, readFileSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { gated, isGone, standInSlurm, until } from "../jobs/support.ts";
import { DIST } from "../support/scratch.ts";
import { change, SCORE } from "./support.ts";

const halved = () => change({ "score.txt": "8" }, { "score.txt": "4" });
const statusOf = ({ folder }) =>
  existsSync(join(folder, "progress.json")) && readFileSync(join(folder, "progress.json"), "utf8");
const HELD = 'touch "$HOME/building"; until [ -e "$HOME/go" ] || [ ! -d "$HOME" ]; do sleep 0.1; done';

test("every sample is archived, and the stored arguments repeat the comparison", async () => {
  const repo = halved();
  const { row, args } = await repo.compare("--task", "T1", "--min-gain", "5", ...SCORE);
  const end = repo.entries().find(({ type }) => type === "run-end");
  expect(end).toMatchObject({
    task: "T1",
    data: { result: { minGain: 0.05, comparisons: [{ samples: row.samples }] } },
  });
  expect(row.samples.baseline).toEqual(Array(7).fill(8));

  repo.commit();
  expect(await repo.compare(...args)).toMatchObject({ minGain: 0.05, row: { verdict: "better", ratio: 2 } });
});

test("pairs run in shuffled order, after a warm-up that is not counted", async () => {
  const repo = change({ "name.txt": "baseline" }, { "name.txt": "candidate" });
  const values = Array.from({ length: 4 }, (_, at) => at).join();
  const line = 'echo $(cat name.txt) >>"$HOME/order-{N}"; echo 1';
  const { comparisons } = await repo.compare("--each", `N=${values}`, "--metric", "\\d", "--", line);

  for (const [at, { samples }] of comparisons.entries()) {
    const ran = readFileSync(`${repo.env.HOME}/order-${at}`, "utf8").trim().split("\n");
    expect(ran.filter((_, place) => place % 2 === 0)).toEqual(["baseline", ...samples.first]);
  }
  expect(new Set(comparisons.flatMap(({ samples }) => samples.first)).size).toBe(2);
});

test("comparisons take turns, and another run that overlapped is named", async () => {
  const repo = halved();
  const other = JSON.parse((await repo.kit("run", "--json", "--name", "noisy", "--", ...gated("go"))).stdout);
  const first = await repo.start("--setup", HELD, ...SCORE);
  await until(() => existsSync(`${repo.env.HOME}/building`));
  const second = await repo.start(...SCORE);
  await until(() => `${statusOf(second)}`.includes("waiting for another comparison"));

  await repo.exec("touch", [`${repo.env.HOME}/go`]);
  for (const run of [first, second]) {
    await repo.waitFor(run);
    const { notes } = JSON.parse(readFileSync(join(run.folder, "result.json"), "utf8"));
    expect(notes).toEqual([expect.stringMatching(new RegExp(`: ${other.id}\\.$`))]);
  }
  repo.write("go", "");
  await repo.waitFor(other);
});

test("--max-time ends a side that hangs, with its children", async () => {
  const repo = change({ "work.sh": "true" }, { "work.sh": 'sleep 300 & echo $! >"$HOME/pid"; wait' });
  const { row, text, exitCode } = await repo.compare("--max-time", "2", "--", "sh", "work.sh");
  expect([row.verdict, row.pairs, exitCode]).toEqual(["unclear", 0, 0]);
  expect(text).toMatch(/candidate was still running.*Raise --max-time/s);
  await until(() => isGone(Number(readFileSync(`${repo.env.HOME}/pid`, "utf8"))));
});

test("a comparison that is stopped removes its copies and gives up its turn", async () => {
  const repo = halved();
  const run = await repo.start("--setup", HELD, ...SCORE);
  await until(() => existsSync(`${repo.env.HOME}/building`));
  await repo.exec("sh", ["-c", run.stop]);

  expect(await repo.waitFor(run)).toContain("stopped");
  expect(readdirSync(repo.env.TMPDIR).filter((name) => /compare|turn/.test(name))).toEqual([]);
});

test("the copies of a comparison that was killed are removed by the next", async () => {
  const repo = halved();
  const copies = () => readdirSync(repo.env.TMPDIR).filter((name) => name.includes("compare"));
  await repo.waitFor(await repo.start("--setup", "kill -KILL $PPID", ...SCORE));
  expect(copies()).toHaveLength(2);

  const lock = readdirSync(repo.env.TMPDIR).find((name) => name.includes("turn"));
  utimesSync(join(repo.env.TMPDIR, lock), 0, 0);
  expect((await repo.compare(...SCORE)).row.verdict).toBe("better");
  expect(copies()).toEqual([]);
});

test("with --slurm, one batch script builds and measures both sides", async () => {
  const repo = halved();
  const slurm = standInSlurm(repo);
  const { folder } = await repo.start("--slurm", "--exclusive", ...SCORE);
  expect(slurm.calls("sbatch")).toEqual([expect.stringContaining("--exclusive")]);

  expect((await repo.exec("bash", [join(folder, "batch.sh")])).stdout).toContain("better, ratio 2");
  expect(readdirSync(folder).filter((name) => name.includes("compare"))).toEqual([]);
});

test.runIf(process.platform === "linux")("a terminal is shown progress", async () => {
  const line = `node ${DIST}/four-powers.cjs compare --wait --setup 'sleep 1' --metric 1 -- echo 1`;
  const { stdout } = await halved().exec("script", ["-qec", line, "/dev/null"]);
  expect(stdout).toMatch(/building the candidate.*same, ratio 1/s);
});

test.each([
  [["--base", "nowhere"], "nowhere is not a commit"],
  [["--base", "HEAD", "--against", "true"], "takes no --base"],
  [["--link", "data"], "--link data"],
  [["--each", "N=1,2"], "no command uses it"],
  [["--each", "N"], "such as N=2000,12000"],
  [["--metric", "("], "Invalid regular expression"],
  [["--higher-is-better"], "needs --metric"],
  [["--tolerance", "tiny"], "relative tolerance"],
  [["--min-gain", "-2"], "Give a percentage"],
  [["--max-time", "0"], "above 0"],
  [["--runs", "3"], "no option --runs"],
  [["--slurm", "--array=1-3"], "one allocation"],
])("%j is refused, and leaves nothing behind", async (options, message) => {
  const repo = halved();
  const { exitCode, stderr } = await repo.kit("compare", ...options, "--", "true");
  expect({ exitCode, stderr }).toEqual({ exitCode: 2, stderr: expect.stringContaining(message) });
  expect([repo.entries(), readdirSync(repo.env.TMPDIR).filter((name) => name.includes("compare"))]).toEqual([[], []]);
});
