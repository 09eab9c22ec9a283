import { spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, rmSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { repository } from "../support/scratch.ts";
import { againstNode, built, median, report, reportRatio, timeOnce } from "./measure.ts";

const IDLE_SECONDS = 20;
/** Loaded into the measured process. Its CPU time counts from two seconds in, past the start-up. */
const METER = `let from = process.cpuUsage(), at = performance.now();
setTimeout(() => { from = process.cpuUsage(); at = performance.now(); }, 2000).unref();
process.on("exit", () => {
  const { user, system } = process.cpuUsage(from);
  console.error(JSON.stringify({ cpu: (user + system) / 10 / (performance.now() - at), mb: process.resourceUsage().maxRSS / 1024 }));
});`;

export default async function jobs() {
  const repo = repository({ "meter.cjs": METER, ".gitignore": "*.log\n*.exit\n", "job.log": "step 1\n" });
  await startUp(repo);
  const runs = [];
  try {
    for (let n = 0; n < 100; n++) runs.push(JSON.parse((await repo.kit("run", "--json", "--", "sleep", "900")).stdout));
    await idle(repo, runs);
    await latency(repo, runs);
  } finally {
    for (const run of runs) await repo.exec("sh", ["-c", run.stop]);
  }
  const { stdout } = await repo.run("wait-run", ["--all", "--run", ...runs.map(({ folder }) => folder)]);
  report("report of 100 failed runs", Buffer.byteLength(stdout), { unit: "B", limit: 4096 });
  await largeLogs(repo);
}

async function startUp(repo) {
  const ratio = async (name, command, options) => reportRatio(name, await againstNode(repo, () => [command, options]));
  await ratio("wait-run, one look at a log", built("wait-run", "--log", "job.log", "--max", "0"), { exitCode: 11 });
  const empty = repository();
  const status = () => againstNode(empty, () => [built("four-powers", "status")]);
  reportRatio("status with no runs", await status());
  for (let n = 0; n < 1000; n++) {
    empty.write(`workspace/runs/old-${n}/.archived-run-end`, "");
    empty.write(`workspace/runs/.seen/old-${n}.read`, "");
  }
  reportRatio("status with 1,000 runs that were read", await status());
  await ratio("run, until it returns", built("four-powers", "run", "--task", "T1", "--", "true"));
  await ratio("run --wait, for a job that ends at once", built("four-powers", "run", "--wait", "--", "true"));
}

async function metered(repo, args) {
  const [node, ...rest] = built("wait-run", ...args);
  const { stdout, stderr, exitCode, durationMs } = await repo.exec(node, ["-r", "./meter.cjs", ...rest]);
  return { ...JSON.parse(stderr), stdout, exitCode, ms: durationMs };
}

async function idle(repo, runs) {
  for (const [name, args, limit] of [
    ["a pid, a log and an exit file", ["--pid", `${runs[0].pid}`, "--log", "job.log", "--exit-file", "idle.exit"], 1],
    ["one run", ["--run", runs[0].folder], 1],
    ["100 runs", ["--run", ...runs.map(({ folder }) => folder)], 2],
  ]) {
    const { cpu, exitCode } = await metered(repo, [...args, "--max", `${IDLE_SECONDS}`]);
    if (exitCode !== 11) throw new Error(`The wait for ${name} was not idle: it exited ${exitCode}.`);
    report(`CPU while waiting for ${name}`, cpu, { unit: "%", limit });
  }
}

/** From the event to the end of wait-run, with the event at a different point of the polling cycle each time. */
async function latency(repo, runs) {
  const all = ["--run", ...runs.map(({ folder }) => folder)];
  const cases = {
    "an exit file": (n) => [["--exit-file", `${n}.exit`], () => repo.write(`${n}.exit`, "0\n"), 0],
    "an error line": (n) => [["--log", `${n}.log`], () => repo.write(`${n}.log`, "Bus error\n"), 21],
    "a death with no exit file": () => {
      const job = spawn("sleep", ["60"]);
      return [["--pid", `${job.pid}`, "--exit-file", "none.exit"], () => job.kill(), 0];
    },
    "the end of one run among 100": (n) => [all, () => process.kill(runs[n].pid), 0],
  };
  for (const [name, prepare] of Object.entries(cases)) {
    const times = [];
    for (let n = 0; n < 9; n++) {
      const [args, happen, expected] = prepare(n);
      const [node, ...rest] = built("wait-run", ...args);
      const exit = once(spawn(node, rest, { cwd: repo.dir, env: repo.env, stdio: "ignore" }), "exit");
      await sleep(1000 + n * 14);
      const start = performance.now();
      happen();
      const [code] = await exit;
      if (code !== expected) throw new Error(`The wait for ${name} exited ${code}.`);
      times.push(performance.now() - start);
    }
    report(`time to report ${name}`, median(times), {
      unit: "ms",
      limit: 300,
      detail: `worst ${Math.max(...times).toFixed(0)} ms`,
    });
  }
}

async function largeLogs(repo) {
  const metrics = (n) =>
    `step ${n} | loss ${Math.sin(n).toFixed(5)} | max_error=${(1 / (n + 7)).toExponential(3)} | 0 failed | lr 3e-4\n`;
  for (const [name, megabytes, line] of [
    ["200 MB of metrics", 200, metrics],
    ["2 GB of metrics", 2048, metrics],
    ["2 GB in one line", 2048, (n) => `${n}, `],
    ["200 MB of error lines", 200, (n) => `step ${n} | loss nan | lr 3e-4 | tokens ${n * 4096} | 0.31 s a step\n`],
  ]) {
    const path = repo.path(`${name}.log`);
    const block = Buffer.from(Array.from({ length: 200_000 }, (_, n) => line(n)).join(""));
    writeFileSync(path, "");
    for (let size = 0; size < megabytes * 2 ** 20; size += block.length) appendFileSync(path, block);
    appendFileSync(path, "Segmentation fault\n");
    const { mb, ms, stdout } = await metered(repo, ["--log", path]);
    if (!/Matched[\s\S]*Segmentation fault\nEnd/.test(stdout)) throw new Error(`The crash after ${name} was missed.`);
    report(`memory for ${name}`, mb, { unit: "MB", limit: 100, detail: `searched in ${(ms / 1000).toFixed(1)} s` });
    report(`report for ${name}`, Buffer.byteLength(stdout), { unit: "B", limit: 4096 });
    if (name === "2 GB of metrics") {
      // What an agent does without wait-run: it searches the whole log again at each look.
      const grep = ["grep", "-c", "-E", "Traceback|Error:|Segmentation fault|Killed|FAILED|loss nan", path];
      const grepMs = timeOnce(repo, grep);
      const again = timeOnce(repo, built("wait-run", "--log", path, "--max", "0"), { exitCode: 11 });
      report("first look at 2 GB, against grep -E with six patterns", ms / grepMs, {
        detail: `grep ${grepMs.toFixed(0)} ms`,
      });
      report("later look at 2 GB, against the same grep", again / grepMs, { detail: `${again.toFixed(0)} ms` });
    }
    rmSync(path);
  }
}
