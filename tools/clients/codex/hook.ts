import type { HookAdapter, HookAnswer, HookEvent } from "../../core/protocol/hook.ts";
import { type CodexHook, readHook, uses } from "./payload.ts";
import { confirm, dispatch, howToDelegate, promptOf } from "./prompts.ts";
import { endings, neverStarted, onSubagentStart, onSubagentStop } from "./subagents.ts";

interface ParsedHook {
  hook: CodexHook;
  events: HookEvent[];
  brief?: string;
}

/** What `read` found and `write` needs. A process serves one payload. */
let parsed: ParsedHook | undefined;

export const adapter: HookAdapter = {
  async read(payload) {
    const hook = readHook(payload);
    if (!hook) return [];
    const said = await eventsOf(hook);
    parsed = typeof said === "string" ? { hook, events: [], brief: said } : { hook, events: said };
    return parsed.events.map((event) => ({ conversation: hook.session_id, cwd: hook.cwd, event }));
  },

  write(answer) {
    const output = {
      ...(parsed && outputOf(parsed, answer)),
      ...(answer.warning && { systemMessage: answer.warning }),
    };
    return Object.keys(output).length > 0 ? output : undefined;
  },
};

/** The events of a payload, or else a brief for the subagent that it is about. */
async function eventsOf(hook: CodexHook): Promise<HookEvent[] | string> {
  switch (hook.hook_event_name) {
    case "SessionStart":
      if (hook.agent_id) return [];
      return [
        ...(hook.source === "resume" ? failures(endings(hook, true)) : []),
        { kind: "start" },
      ];
    case "PreToolUse":
      return beforeTool(hook);
    case "PostToolUse":
      if (uses(hook, "spawn", "send")) confirm(hook);
      return uses(hook, "watch") ? endings(hook) : [];
    case "SubagentStart":
      return onSubagentStart(hook) ?? [];
    case "SubagentStop":
      return onSubagentStop(hook);
    case "Stop":
      return [
        ...neverStarted(hook),
        ...endings(hook),
        { kind: "stop", busy: hook.notes.busy.names().length > 0 },
      ];
    default:
      return [];
  }
}

function beforeTool(hook: CodexHook): HookEvent[] {
  const { tool_name: tool, agent_type: agent } = hook;
  const { command = "" } = hook.tool_input;

  // Codex also takes a patch as a shell command.
  if (tool === "apply_patch" || (tool === "Bash" && /(?:^|&&)\s*apply_?patch\s/.test(command)))
    return agent ? [{ kind: "edit", agent }] : [];
  if (tool === "Bash") return agent ? [{ kind: "shell", agent, command }] : [];

  const prompt = uses(hook, "spawn", "send") && promptOf(hook);
  // A failure belongs before the prompt that tries again.
  return prompt ? [...failures(endings(hook)), prompt] : [];
}

function failures(events: HookEvent[]): HookEvent[] {
  return events.filter(({ kind }) => kind === "failure");
}

function outputOf(
  { hook, events, brief }: ParsedHook,
  { refuse, prompt, context }: HookAnswer,
): object | undefined {
  const { hook_event_name: hookEventName } = hook;
  const specific = (output: object): object => ({
    hookSpecificOutput: { hookEventName, ...output },
  });
  const inform = (text?: string): object | undefined =>
    text ? specific({ additionalContext: text }) : undefined;
  switch (hookEventName) {
    case "SessionStart":
      return inform(events.length > 0 ? `${context ?? ""}\n${howToDelegate(hook)}` : undefined);
    case "SubagentStart":
    case "PostToolUse":
      return inform(brief ?? context);
    case "PreToolUse": {
      if (refuse) return specific({ permissionDecision: "deny", permissionDecisionReason: refuse });
      const event = events.find((each) => "prompt" in each);
      const updatedInput = event && dispatch(hook, event, prompt);
      return updatedInput && specific({ permissionDecision: "allow", updatedInput });
    }
    default:
      return brief || refuse ? { decision: "block", reason: brief ?? refuse } : undefined;
  }
}
