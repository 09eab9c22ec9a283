import { rmSync } from "node:fs";
import { join } from "node:path";
import { currentSession } from "../../core/archive/session.ts";
import { roleOfAgent } from "../../core/protocol/agent-names.ts";
import type { Delegation, FollowUp } from "../../core/protocol/hook.ts";
import { WORKSPACE } from "../../core/protocol/layout.ts";
import { readText } from "../../platform/files.ts";
import { type CodexHook, isV2, type ToolInput, uses } from "./payload.ts";
import { readTranscript } from "./transcript.ts";

const HIDDEN = "Codex encrypted this prompt, so the archive does not have its text.";
const COVER_NOTE = "Follow your newest brief. If no new one has reached you, answer only: Ready.";

/** No payload at the start says which version of multi-agent the model has, so the orchestrator must tell. */
export function howToDelegate(hook: CodexHook): string {
  return `Delegate with spawn_agent, and give the role as agent_type. If that tool takes a task_name, Codex hides its message from the archive. Then write each prompt or follow-up for a role to ${briefFile(hook, "<task_name>")} first, and send only this message: "${COVER_NOTE}"`;
}

/** What a call of a spawn or send tool says. A message to an agent that no hook saw start, such as the root, is none. */
export function promptOf(hook: CodexHook): Delegation | FollowUp | undefined {
  const { tool_input: input, tool_use_id: thread, agent_type: caller } = hook;
  if (uses(hook, "spawn")) {
    const agent = input.agent_type || "default";
    const key = (["model", "reasoning_effort"] as const).find((name) => input[name]);
    const override = key && `${key}: ${input[key]}`;
    return { kind: "delegation", thread, agent, caller, override, ...wordsOf(hook, agent) };
  }
  const call = hook.notes.call.get(addressee(hook));
  return call && { kind: "follow-up", thread: call.thread, caller, ...wordsOf(hook, call.agent) };
}

/** Sends an admitted prompt on its way, and gives the tool's new input if it needs one. */
export function dispatch(
  hook: CodexHook,
  event: Delegation | FollowUp,
  text = event.prompt,
): object | undefined {
  const { notes, tool_input: input } = hook;
  const name = addressee(hook);
  const changes = {};
  const child = event.kind === "follow-up" ? notes.child.get(name) : undefined;
  if (wakes(hook))
    notes.asked.set(event.thread, { after: readTranscript(child?.transcript).ending?.turn });
  // A role that inherits the conversation would take the orchestrator's hopes for its own.
  if (event.kind === "delegation" && roleOfAgent(event.agent))
    Object.assign(changes, isV2(hook) ? { fork_turns: "none" } : { fork_context: false });
  // Only the back end can make ciphertext, so the message stays, and the subagent's own hooks hand it the text.
  if (event.unreadable === undefined && isEncrypted(hook)) keepBrief(hook, event.thread, text);
  else if (event.kind === "delegation" && !notes.call.get(name)) notes.brief.remove(name);
  if (!isEncrypted(hook) && text !== textOf(input)) Object.assign(changes, withText(input, text));
  return Object.keys(changes).length > 0 ? { ...input, ...changes } : undefined;
}

/** The client took the prompt. Its file goes, so that no later prompt is mistaken for it. */
export function confirm(hook: CodexHook): void {
  const { notes, tool_use_id: call, tool_input: input } = hook;
  const spawned = uses(hook, "spawn") && JSON.parse(hook.tool_response ?? "{}");
  const name: string = spawned ? (spawned.task_name ?? spawned.agent_id) : addressee(hook);
  if (isV2(hook)) rmSync(briefFile(hook, name), { force: true });
  if (spawned) notes.call.set(name, { thread: call, agent: input.agent_type || "default" });
  const thread = notes.call.get(name)?.thread;
  const asked = thread && wakes(hook) && notes.asked.get(thread);
  if (!asked) return;
  notes.busy.set(name, asked);
  notes.asked.remove(thread);
}

/** Of the tools that give a prompt, only one leaves an idle agent idle. */
function wakes({ tool_name: tool }: CodexHook): boolean {
  return !tool.endsWith("send_message");
}

function wordsOf(hook: CodexHook, agent: string): Pick<FollowUp, "prompt" | "unreadable"> {
  const file = isV2(hook) ? briefFile(hook, addressee(hook)) : "";
  const written = file && readText(file);
  if (written?.trim()) return { prompt: written };
  if (!isEncrypted(hook)) return { prompt: textOf(hook.tool_input) };
  const unreadable = `Codex hides this message from the archive. Write the whole prompt for the ${agent} to ${file}. Then call again, with only this message: "${COVER_NOTE}"`;
  return { prompt: HIDDEN, unreadable };
}

/** A subagent that is at work can be sent several briefs before it takes any. */
function keepBrief(hook: CodexHook, thread: string, text: string): void {
  const name = addressee(hook);
  const earlier = hook.notes.brief.get(name);
  hook.notes.brief.set(name, {
    thread,
    text: earlier?.thread === thread ? `${earlier.text}\n\n${text}` : text,
  });
}

/** No payload says whether the provider encrypts. Ciphertext is one long word, which no useful prompt is. */
function isEncrypted(hook: CodexHook): boolean {
  return isV2(hook) && !/\s/.test(hook.tool_input.message?.trim() ?? "");
}

/** The name of the subagent that a call is for. In v2 a call may give its ID, its path, or its path from the caller. */
function addressee(hook: CodexHook): string {
  const { tool_input: input, notes } = hook;
  const given = input.task_name ?? input.target ?? "";
  if (!isV2(hook) || given.startsWith("/")) return given;
  const byId =
    given.includes("-") && notes.child.names().find((name) => notes.child.get(name)?.id === given);
  return (
    byId || `${(hook.agent_id && readTranscript(hook.transcript_path).path) || "/root"}/${given}`
  );
}

/** It is in the agent's own worktree, since the sandbox lets it write nowhere else. */
function briefFile({ project, session_id: conversation }: CodexHook, name: string): string {
  const file = `${name.replace(/^.*[/\\]/s, "")}.md`;
  return join(project.root, WORKSPACE, currentSession(project, conversation).name, "briefs", file);
}

function textOf({ message, items }: ToolInput): string {
  return message ?? (items ?? []).flatMap(({ text }) => text ?? []).join("\n");
}

function withText({ items }: ToolInput, text: string): ToolInput {
  return items?.length
    ? { items: [{ type: "text", text }, ...items.filter((item) => !item.text)] }
    : { message: text };
}
