import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, statSync } from "node:fs";
import { conversation } from "../support/conversation.ts";
import { folder, place, repository } from "../support/scratch.ts";
import { APPROVE, report as executorReport } from "../support/words.ts";
import { againstNode, built, median, report, reportRatio, timeOnce } from "./measure.ts";

const HOOK = built("four-powers", "hook", "claude");
const FILES = 100_000;
const TASKS = 17;

/** One-line tasks beside 100,000 untracked files that nothing touches. */
export default async function untracked() {
  const repo = repository({ "a.c": "0\n" });
  for (let i = 0; i < FILES; i++) repo.write(`results/${i % 100}/${i}.csv`, `${i}\n`);
  const talk = conversation(repo);

  // Plain `git status` stops at the first file of an untracked folder. Only with -uall does it see them all.
  const gitStatus = median(Array.from({ length: 11 }, () => timeOnce(repo, ["git", "status", "--porcelain", "-uall"])));
  console.log(`${FILES} untracked files; git status -uall takes ${gitStatus.toFixed(0)} ms`);

  for (let i = 0; i < TASKS; i++) {
    await talk.work(`LINE_T${i}`, { "a.c": `${i + 1}\n` });
    await talk.review(`LINE_T${i}`, APPROVE);
    const { exitCode, stderr } = await repo.kit("accept", `LINE_T${i}`);
    if (exitCode !== 0) throw new Error(stderr);
  }
  const bytes = ["workspace", "docs/notes", ".git/four-powers"].reduce((sum, top) => sum + sizeOf(repo.path(top)), 0);
  report("  a one-line task adds, with its backup and record", bytes / TASKS / 1000, { unit: "KB", limit: 200 });
  report(`  verify after ${TASKS} tasks, peak memory`, peakMegabytes(repo, "verify"), { unit: "MB", limit: 200 });

  const hook = async (name, prepare) => {
    const next = async (i) => [HOOK, { input: talk.payload(...(await prepare(`${name.replace(/\W/g, "")}_T${i}`))) }];
    reportRatio(`  hook: ${name}, less two git status`, await againstNode(repo, next, 9, 2 * gitStatus), 3.5);
  };
  const begun = async (role, task) => {
    if (role === "reviewer") await talk.work(task, { "a.c": `${task}\n` });
    return talk.start(role, `Task: ${task}`);
  };

  await hook("new task", (task) => ["PreToolUse", talk.subagent("executor").starting(`Task: ${task}`)]);
  await hook("result", async (task) => ["SubagentStop", (await begun("executor", task)).stopping(executorReport())]);
  await hook("review begins", async (task) => {
    await talk.work(task, { "a.c": `${task}\n` });
    return ["PreToolUse", talk.subagent("reviewer").starting(`Task: ${task}`)];
  });
  await hook("review ends", async (task) => ["SubagentStop", (await begun("reviewer", task)).stopping(APPROVE)]);
  await hook("start", () => ["SessionStart", {}]);
  await hook("stop", () => ["Stop", {}]);
}

function sizeOf(top) {
  const names = existsSync(top) ? readdirSync(top, { recursive: true }) : [];
  return names
    .map((name) => statSync(`${top}/${name}`))
    .reduce((sum, stats) => sum + (stats.isFile() ? stats.size : 0), 0);
}

function peakMegabytes(repo, command) {
  const probe = place(folder(), repo.env);
  probe.write("peak.cjs", 'process.on("exit", () => console.error(process.resourceUsage().maxRSS));');
  const [node, ...args] = built("four-powers", command);
  const { status, stderr } = spawnSync(node, ["--require", probe.path("peak.cjs"), ...args], {
    cwd: repo.dir,
    env: repo.env,
  });
  if (status !== 0) throw new Error(`${command} exited ${status}: ${stderr}`);
  return Number(`${stderr}`) / 1024;
}
