import { statSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { ifPresent, listFolder, readText } from "./files.ts";

const MAX_SEARCHED = 5;

export function copilotFolder(): string {
  return process.env.COPILOT_HOME || join(homedir(), ".copilot");
}

export function copilotEventLog(conversation: string): string {
  return join(copilotFolder(), "session-state", conversation, "events.jsonl");
}

/**
 * The Copilot CLI conversation whose shell runs this command. A subagent's shell has an ID of its own, which the
 * conversation's log mentions a moment later. Until then, the log that was written last is that conversation's.
 */
export function copilotConversation(): string | undefined {
  const id = process.env.COPILOT_AGENT_SESSION_ID;
  if (!id) return undefined;

  const conversations = listFolder(join(copilotFolder(), "session-state"));
  if (conversations.includes(id)) return id;

  const written = (name: string): number =>
    ifPresent(() => statSync(copilotEventLog(name)).mtimeMs) ?? 0;
  const latest = conversations
    .map((name) => ({ name, time: written(name) }))
    .sort((a, b) => b.time - a.time)
    .slice(0, MAX_SEARCHED);
  const mentioning = latest.find(({ name }) => readText(copilotEventLog(name))?.includes(id));
  return (mentioning ?? latest[0])?.name ?? id;
}
