import { conversation } from "../support/conversation.ts";
import { repository } from "../support/scratch.ts";
import { APPROVE, report as executorReport, stateFile } from "../support/words.ts";
import { writeHistory } from "./history.ts";
import { againstNode, built, median, reportRatio, timeOnce } from "./measure.ts";

const HOOK = built("four-powers", "hook", "claude");

export default async function gates() {
  await measure({ entries: 100, sessions: 2, files: 200 }, 3.5);
  await measure({ entries: 10_000, sessions: 200, files: 20_000 }, 3.5);
}

async function measure({ entries, sessions, files }, limit) {
  const sources = Array.from({ length: files }, (_, i) => [`src/${i % 200}/${i}.c`, `int f${i};\n`]);
  const repo = repository({
    ...Object.fromEntries(sources),
    "four-powers.json": '{"protected": ["tests/golden/**"]}',
    "docs/notes/project_state.md": stateFile(),
  });
  await writeHistory(repo, { entries, sessions });
  await repo.kit("init", "--client", "claude");
  repo.commit();
  const talk = conversation(repo);
  const gitStatus = median(Array.from({ length: 11 }, () => timeOnce(repo, ["git", "status", "--porcelain"])));
  console.log(`${entries} entries, ${sessions} sessions, ${files} files; git status takes ${gitStatus.toFixed(0)} ms`);

  const hook = async (name, prepare, { git = false } = {}) => {
    const next = async (i) => [
      HOOK,
      { input: talk.payload(...(await prepare(`${name.replace(/\W/g, "")}_T${i}`, i))) },
    ];
    const timing = await againstNode(repo, next, 15, git ? 2 * gitStatus : 0);
    reportRatio(`  hook: ${name}${git ? ", less two git status" : ""}`, timing, limit);
  };
  const worked = (task, i) => talk.work(task, { [`src/0/${i * 200}.c`]: task });
  reportRatio("  status", await againstNode(repo, () => [built("four-powers", "status")]), limit);
  reportRatio("  status TASK", await againstNode(repo, () => [built("four-powers", "status", "CACHE_T3")]), limit);
  await hook("start", () => ["SessionStart", {}]);
  await hook("stop", () => ["Stop", {}]);
  await hook("new task", (task) => ["PreToolUse", talk.subagent("executor").starting(`Task: ${task}`)], { git: true });
  await hook("result", async (task) => [
    "SubagentStop",
    (await talk.start("executor", `Task: ${task}`)).stopping(executorReport()),
  ]);
  await hook(
    "review begins",
    (task, i) => worked(task, i).then(() => ["PreToolUse", talk.subagent("reviewer").starting(`Task: ${task}`)]),
    { git: true },
  );
  await hook(
    "review ends",
    async (task, i) => {
      await worked(task, i);
      return ["SubagentStop", (await talk.start("reviewer", `Task: ${task}`)).stopping(APPROVE)];
    },
    { git: true },
  );
  await hook("guard", () => [
    "PreToolUse",
    { ...talk.subagent("reviewer").own, tool_name: "Bash", tool_input: { command: "git stash" } },
  ]);
  const accepting = (i) =>
    talk.review(`ACCEPT_T${i}`, APPROVE).then(() => [built("four-powers", "accept", `ACCEPT_T${i}`)]);
  reportRatio("  accept, which reads every entry", await againstNode(repo, accepting, 5));
  const overturning = (i) => [built("four-powers", "overturn", `ACCEPT_T${i}`, "--reason", "Wrong")];
  reportRatio("  overturn, which also searches later tasks", await againstNode(repo, overturning, 5));
  reportRatio("  restore", await againstNode(repo, () => [built("four-powers", "restore", "reviewends_T1")], 5));
  const dropping = (i) => [built("four-powers", "drop", `newtask_T${i}`, "--reason", "Not needed")];
  reportRatio("  drop", await againstNode(repo, dropping, 5));
  reportRatio(
    "  scratch, which copies every file",
    await againstNode(repo, () => [built("four-powers", "scratch")], 3),
  );
  reportRatio("  verify, which reads every byte", await againstNode(repo, () => [built("four-powers", "verify")], 3));
}
