import { spawn } from "node:child_process";
import { appendFileSync, existsSync, readFileSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished } from "vitest";
import { conversation } from "../support/conversation.ts";
import { folder, repository } from "../support/scratch.ts";

/** A repository with the job commands at hand. `wait` and `look` resolve to the JSON report, with its first job as `job`. */
export function lab(files = undefined, dir = undefined) {
  const repo = repository(files, dir);
  const wait = async (...args) => {
    const { stdout, stderr, exitCode } = await repo.run("wait-run", ["--json", "--max", "90", ...args]);
    expect(stderr).toBe("");
    const report = JSON.parse(stdout);
    expect(exitCode).toBe(report.exitCode);
    return { ...report, job: report.jobs[0] };
  };
  return {
    ...repo,
    wait,
    look: (...args) => wait(...args, "--max", "0"),
    append: (file, text) => appendFileSync(repo.path(file), text),
    age(file, seconds) {
      const then = new Date(Date.now() - seconds * 1000);
      utimesSync(repo.path(file), then, then);
    },
    async start(...args) {
      const { stdout, stderr, exitCode } = await repo.kit("run", "--json", ...args);
      expect({ exitCode, stderr }).toEqual({ exitCode: 0, stderr: "" });
      const started = JSON.parse(stdout);
      const path = (file) => join(started.folder, file);
      return {
        ...started,
        path,
        record: JSON.parse(readFileSync(path("run.json"), "utf8")),
        log: () => readFileSync(path("output.log"), "utf8"),
        ended: () => until(() => existsSync(path("end.json"))),
      };
    },
  };
}

/** A lab with agents at hand. `handed` resolves to what a reviewer of the task is told. */
export function scene(files = { "a.c": "0\n" }) {
  const here = lab(files);
  const talk = conversation(here);
  return {
    ...here,
    talk,
    runs: async () => JSON.parse((await here.kit("status", "--json")).stdout).runs,
    handed: async (task = "T1") => (await talk.start("reviewer", `Task: ${task}\nReview it.`)).prompt,
    ends: () => here.entries().filter(({ type }) => type === "run-end"),
    async finished(...args) {
      const run = await here.start(...args);
      await run.ended();
      return run;
    },
  };
}

/** A job that waits for a file, so that a test decides when it goes on. It gives up when its folder is removed. */
export const gated = (file, then = "true") => [
  "sh",
  "-c",
  `until [ -e ${file} ]; do [ -d "$PWD" ] || exit 99; sleep 0.1; done; ${then}`,
];

/** A process that lives until the test ends. */
export function idler(command = "exec sleep 300") {
  const child = spawn("sh", ["-c", command], { stdio: ["ignore", "pipe", "ignore"] });
  onTestFinished(() => void child.kill("SIGKILL"));
  return child;
}

export async function until(condition) {
  for (const deadline = Date.now() + 90_000; !(await condition()); await sleep(50)) {
    if (Date.now() > deadline) throw new Error(`Still false: ${condition}`);
  }
}

export function isGone(pid) {
  try {
    process.kill(pid, 0);
    return existsSync("/proc") && /\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return true;
  }
}

/** Puts stand-ins for Slurm's commands first on the PATH. Each prints what `say` last gave it, and notes its calls. */
export function standInSlurm(place) {
  const bin = folder();
  const say = (program, stdout, stderr = "") => {
    writeFileSync(join(bin, `${program}.out`), stdout);
    writeFileSync(join(bin, `${program}.err`), stderr);
  };
  for (const program of ["sbatch", "squeue", "sacct"]) {
    const script = 'echo "$*" >>"$0.calls"; cat >"$0.in"; cat "$0.out"; cat "$0.err" >&2; [ ! -s "$0.err" ]';
    writeFileSync(join(bin, program), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
    writeFileSync(join(bin, `${program}.calls`), "");
  }
  say("sbatch", "41\n");
  say("squeue", "", "slurm_load_jobs error: Invalid job id specified\n");
  say("sacct", "", "Slurm accounting storage is disabled\n");
  place.env.PATH = `${bin}:${place.env.PATH}`;
  const calls = (program) =>
    readFileSync(join(bin, `${program}.calls`), "utf8")
      .split("\n")
      .filter(Boolean);
  return { say, calls, queue: (...rows) => say("squeue", rows.map(queueRow).join("")) };
}

/** A row in the form that squeue 22.05 prints for our format. */
export function queueRow({
  id = 41,
  array = id,
  index = "N/A",
  state,
  code = 0,
  restarts = 0,
  out = "",
  end = "NONE",
}) {
  const fields = [
    id,
    array,
    index,
    state,
    code,
    restarts,
    "None",
    1700000000,
    1799098798,
    end,
    "node7",
    "ada",
    "fit",
    "/w",
    out,
    out,
  ];
  return `${fields.join("\x1f")}\x1f\n`;
}
