import { findProject, type Project } from "../../platform/project.ts";
import { type Notes, openNotes } from "./notes.ts";

/** One call of the hook: the client's payload, and what earlier calls left. */
export interface CodexHook {
  hook_event_name: string;
  session_id: string;
  cwd: string;
  source?: string;
  /** Of the agent that the event is about, except at SubagentStop. */
  transcript_path?: string | null;
  agent_transcript_path?: string | null;
  agent_id?: string;
  agent_type?: string;
  last_assistant_message?: string | null;
  model?: string;
  tool_name: string;
  tool_use_id: string;
  tool_input: ToolInput;
  tool_response?: string;
  project: Project;
  notes: Notes;
}

export interface ToolInput {
  command?: string;
  agent_type?: string;
  task_name?: string;
  target?: string;
  message?: string;
  /** Multi-agent v1 takes these in place of a message. */
  items?: { type?: string; text?: string }[];
  model?: string;
  reasoning_effort?: string;
}

/** The tools of multi-agent v1 and v2. Each is also a hook's matcher. */
export const TOOLS = {
  spawn: "spawn_agent$",
  send: "^(multi_agent_v1send_input|collaboration(followup_task|send_message))$",
  watch: "^(multi_agent_v1|collaboration)(wait|close|interrupt)_agent$",
};

export function readHook(payload: Partial<CodexHook>): CodexHook | undefined {
  const { session_id: conversation, cwd } = payload;
  if (typeof conversation !== "string" || typeof cwd !== "string") return undefined;

  const project = findProject(cwd);
  const notes = openNotes(project, conversation);
  return project.gitDir
    ? ({ tool_name: "", tool_input: {}, ...payload, project, notes } as CodexHook)
    : undefined;
}

export function uses({ tool_name: tool }: CodexHook, ...kinds: (keyof typeof TOOLS)[]): boolean {
  return !tool.startsWith("mcp__") && kinds.some((kind) => new RegExp(TOOLS[kind]).test(tool));
}

export function isV2({ tool_name: tool, tool_input: input }: CodexHook): boolean {
  return tool.startsWith("collaboration") || input.task_name !== undefined;
}
