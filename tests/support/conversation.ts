import { randomUUID } from "node:crypto";
import { appendFileSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { folder } from "./scratch.ts";
import { report } from "./words.ts";

/** Calls the built hook as Claude Code does, with the files that the client keeps of its subagents. */
export function conversation(repo, env = {}, id = randomUUID()) {
  const home = join(folder(), id);
  mkdirSync(join(home, "subagents"), { recursive: true });
  const payload = (event, fields) =>
    JSON.stringify({
      session_id: id,
      transcript_path: `${home}.jsonl`,
      cwd: repo.dir,
      hook_event_name: event,
      ...fields,
    });

  async function send(event, fields = {}) {
    const result = await repo.run("four-powers", ["hook", "claude"], { input: payload(event, fields), env });
    if (result.exitCode !== 0 || result.stderr) throw new Error(`The hook exited ${result.exitCode}: ${result.stderr}`);
    const { hookSpecificOutput: own = {}, reason, systemMessage } = JSON.parse(result.stdout || "{}");
    return {
      refused: own.permissionDecisionReason ?? reason,
      prompt: own.updatedInput?.prompt ?? own.updatedInput?.message,
      context: own.additionalContext,
      warning: systemMessage,
    };
  }

  function subagent(role) {
    const agentId = `a${randomUUID().slice(0, 8)}`;
    const toolUseId = `toolu_${agentId}`;
    const transcript = join(home, "subagents", `agent-${agentId}.jsonl`);
    writeFileSync(transcript.replace(/jsonl$/, "meta.json"), JSON.stringify({ toolUseId, agentType: role }));
    const own = { agent_id: agentId, agent_type: role };
    return {
      agentId,
      toolUseId,
      own,
      transcript,
      starting: (prompt, input = {}) => ({
        tool_name: "Agent",
        tool_use_id: toolUseId,
        tool_input: { subagent_type: role, prompt, ...input },
      }),
      stopping(text) {
        const usage = { input_tokens: 100, output_tokens: 10 };
        const message = { id: randomUUID(), model: "scripted", content: [{ type: "text", text }], usage };
        appendFileSync(transcript, `${JSON.stringify({ type: "assistant", message })}\n`);
        return { ...own, agent_transcript_path: transcript, last_assistant_message: text.trim() };
      },
    };
  }

  async function start(role, prompt, input = {}, fields = {}) {
    const agent = subagent(role);
    const answer = await send("PreToolUse", { ...agent.starting(prompt, input), ...fields });
    return {
      ...agent,
      ...answer,
      reply: (text, more = {}) => send("SubagentStop", { ...agent.stopping(text), ...more }),
      followUp: (message) =>
        send("PreToolUse", { tool_name: "SendMessage", tool_input: { to: agent.agentId, message } }),
      shell: (command) => send("PreToolUse", { ...agent.own, tool_name: "Bash", tool_input: { command } }),
      delivered: () => send("PostToolUse", { ...agent.starting(prompt), tool_response: { status: "completed" } }),
    };
  }

  /** A whole delegation that must go through. `during` runs while the agent works. */
  async function ask(role, prompt, text, during = () => {}) {
    const agent = await start(role, prompt);
    if (agent.refused || agent.warning) throw new Error(`The delegation failed: ${agent.refused ?? agent.warning}`);
    during();
    const { refused, warning } = await agent.reply(text);
    if (refused || warning) throw new Error(`The reply failed: ${refused ?? warning}`);
    return agent;
  }

  return {
    id,
    payload,
    send,
    subagent,
    start,
    ask,
    work: (task, files = {}, text = report()) =>
      ask("executor", `Task: ${task}\nDo it.`, text, () => {
        for (const [file, content] of Object.entries(files)) repo.write(file, content);
      }),
    review: (task, text) => ask("reviewer", `Task: ${task}\nReview it.`, text),
    senior: (task, text) => ask("senior-reviewer", `Task: ${task}\nEscalate: we disagree`, text),
  };
}

export async function statusOf(repo, id) {
  const { stdout, stderr } = await repo.kit("status", "--json");
  if (stderr) throw new Error(stderr);
  return JSON.parse(stdout).tasks.find((task) => task.id === id);
}

export const stateOf = async (repo, id) => (await statusOf(repo, id))?.state;
