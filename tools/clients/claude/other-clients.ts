import { existsSync } from "node:fs";
import { join } from "node:path";
import { COPILOT_HOOKS, KIT } from "../../core/protocol/layout.ts";
import { saveCache, sha256 } from "../../platform/files.ts";
import { findProject, privatePath } from "../../platform/project.ts";
import { today } from "../../platform/text.ts";

type UnknownPayload = Record<string, unknown>;

const INACTIVE = "Nothing is archived and no gate holds here.";

/** Other clients run the hooks in Claude Code's settings too. Half-read events would make the archive look alive. */
export function isFromOtherClient(payload: UnknownPayload): boolean {
  const { hook_event_name: event, tool_name: tool, tool_input: input } = payload;
  const namesEvent = event ?? payload.hookEventName ?? payload.hookName ?? payload.sessionId;
  if (!namesEvent) return false;

  const hasOtherMarks =
    "cursor_version" in payload || ("timestamp" in payload && !isStartedByClaude());
  const hasOtherAgentCall =
    tool === "Agent" && typeof input === "object" && input !== null && "agent_type" in input;
  return !hasOurShape(payload) || hasOtherMarks || hasOtherAgentCall;
}

/** A client that names its events as Claude Code does reads its answers too. Any other could mistake one for a decision. */
export function warnOtherClient(payload: UnknownPayload): object | undefined {
  const warning = firstWarning(payload);
  if (!warning) return undefined;
  if (hasOurShape(payload)) return { systemMessage: warning, additionalContext: warning };

  process.stderr.write(`${warning}\n`);
  return undefined;
}

function hasOurShape({
  hook_event_name: event,
  session_id: session,
  cwd,
}: UnknownPayload): boolean {
  return (
    /^[A-Z]/.test(String(event ?? "")) && typeof session === "string" && typeof cwd === "string"
  );
}

/** It comes once in a conversation. Copilot CLI needs no word if it has hooks of its own. */
function firstWarning(payload: UnknownPayload): string | undefined {
  const project = findProject(process.env.CLAUDE_PROJECT_DIR ?? process.cwd());
  const isCopilot = Boolean(process.env.COPILOT_PROJECT_DIR);
  if (isCopilot && existsSync(join(project.root, COPILOT_HOOKS))) return undefined;

  const conversation =
    payload.parent_agent_id ?? payload.session_id ?? payload.conversation_id ?? payload.sessionId;
  const marker = privatePath(project, "warned", sha256(String(conversation ?? today())));
  if (!marker || existsSync(marker)) return undefined;
  saveCache(marker, "");

  return isCopilot
    ? `Four Powers is not set up for Copilot CLI. ${INACTIVE} The user can mend that with "${KIT} init --client copilot".`
    : `Four Powers does not understand this client's hook events. ${INACTIVE} It works in Claude Code, Codex, OpenCode and Copilot CLI.`;
}

/** Copilot CLI passes on the variables of a Claude Code that it was started from. */
function isStartedByClaude(): boolean {
  return Boolean(process.env.CLAUDE_CODE_ENTRYPOINT) && !process.env.COPILOT_PROJECT_DIR;
}
