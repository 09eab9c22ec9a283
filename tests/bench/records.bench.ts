import { setTimeout as sleep } from "node:timers/promises";
import { renderRecord } from "../../tools/core/records/render.ts";
import { sampleRecord } from "../records/sample.ts";
import { conversation } from "../support/conversation.ts";
import { repository } from "../support/scratch.ts";
import { APPROVE, BLOCK, report as executorReport, stateFile } from "../support/words.ts";
import { againstNode, built, median, reportRatio, timeOnce } from "./measure.ts";

const HOOK = built("four-powers", "hook", "claude");

export default async function records() {
  await measure(100, { runs: 15, limit: 3.5 });
  await measure(1000, { runs: 15, limit: 3.5 });
  await measure(10_000, { runs: 3 });
}

/** A clone with no archive. Each task covers a file of its own, one in fifty is blocked, and one in ten has aged. */
function cloneWith(count) {
  const sources = Array.from({ length: count }, (_, i) => [`src/${i % 100}/${i}.c`, `int f${i};\n`]);
  const facts = Array.from({ length: 50 }, (_, i) => `The lookup is faster. [OLD_T${i + 1}]`);
  const repo = repository({ ...Object.fromEntries(sources), "docs/notes/project_state.md": stateFile({ facts }) });

  const receipts = [];
  for (const [i, line] of repo.git("ls-files", "--stage", "src").split("\n").entries()) {
    const [mode, objectId, , path] = line.split(/\s/);
    const id = `OLD_T${i}`;
    const blocked = i % 50 === 0;
    const files = { [path]: `${mode}:${objectId}` };

    repo.write(`docs/notes/tasks/${id}.md`, renderRecord(sampleRecord({ id, blocked, files })));
    if (!blocked) receipts.push(`- 2027-01-05 accepted [${id}]: The lookup is faster.\n`);
    if (i % 10 === 5) repo.write(path, "int changed;\n");
  }

  repo.write("docs/notes/project_log.md", receipts.join(""));
  repo.commit();
  return repo;
}

async function measure(count, { runs, limit }) {
  const repo = cloneWith(count);
  await repo.kit("init", "--client", "claude");
  repo.git("add", "-A");
  repo.git("commit", "-qnm", "Install");
  // Neither git nor the kit trusts the time of a file that changed a moment ago.
  await sleep(2100);
  repo.git("status", "--short");

  const talk = conversation(repo);
  const gitStatus = median(Array.from({ length: runs }, () => timeOnce(repo, ["git", "status", "--porcelain"])));
  console.log(`${count} records; git status takes ${gitStatus.toFixed(0)} ms`);

  const status = (...args) => [built("four-powers", "status", ...args)];
  const cold = async () => {
    await repo.exec("rm", ["-rf", ".git/four-powers/records"]);
    return status();
  };
  reportRatio("  first status in a clone, which reads every record", await againstNode(repo, cold, 1));
  reportRatio("  status", await againstNode(repo, () => status(), runs), limit);
  reportRatio("  status --json", await againstNode(repo, () => status("--json"), runs), limit);

  const hook = async (name, prepare, { git = 0 } = {}) => {
    const next = async (i) => [HOOK, { input: talk.payload(...(await prepare(`${name.replace(/\W/g, "")}_T${i}`))) }];
    const timing = await againstNode(repo, next, runs, git * gitStatus);
    reportRatio(`  hook: ${name}${git ? `, less ${git} git status` : ""}`, timing, limit);
  };
  const worked = (task) => talk.work(task, { "src/1/1.c": task });
  const reviewing = (task) => worked(task).then(() => talk.start("reviewer", `Task: ${task}`));

  await hook("start", () => ["SessionStart", {}]);
  await hook("stop", () => ["Stop", {}]);
  await hook("new task", (task) => ["PreToolUse", talk.subagent("executor").starting(`Task: ${task}`)], { git: 2 });
  await hook("result", async (task) => [
    "SubagentStop",
    (await talk.start("executor", `Task: ${task}`)).stopping(executorReport()),
  ]);
  await hook(
    "review begins",
    (task) => worked(task).then(() => ["PreToolUse", talk.subagent("reviewer").starting(`Task: ${task}`)]),
    { git: 2 },
  );
  await hook("review approves", async (task) => ["SubagentStop", (await reviewing(task)).stopping(APPROVE)], {
    git: 2,
  });
  await hook("review blocks", async (task) => ["SubagentStop", (await reviewing(task)).stopping(BLOCK)], { git: 2 });
}
