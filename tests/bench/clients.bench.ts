import { repository } from "../support/scratch.ts";
import { againstNode, built, reportRatio, timeOnce } from "./measure.ts";

/** What Codex waits for at each of its hooks, with the commands that `init` gives it. */
export default async function () {
  const repo = repository();
  timeOnce(repo, built("four-powers", "init", "--client", "codex"));
  repo.commit();
  const [prompts, guard] = JSON.parse(repo.read(".codex/hooks.json")).hooks.PreToolUse.map(({ hooks }) => hooks[0]);
  const time = async (name, { command }, fields) => {
    const payload = (i) => ({ session_id: "s", cwd: repo.dir, hook_event_name: "PreToolUse", ...fields(i) });
    reportRatio(name, await againstNode(repo, (i) => [["sh", "-c", command], { input: JSON.stringify(payload(i)) }]));
  };
  const shell = (agent_type) => () => ({ agent_type, tool_name: "Bash", tool_input: { command: "git status" } });
  await time("Codex hook, an executor's command", guard, shell("executor"));
  await time("Codex hook, a reviewer's command", guard, shell("reviewer"));
  await time("Codex hook, a delegation", prompts, (i) => ({
    tool_name: "spawn_agent",
    tool_use_id: `call_${i}`,
    tool_input: { agent_type: "executor", message: `Task: T${i}` },
  }));
}
