import type { HookAdapter, HookAnswer, HookEvent } from "../../core/protocol/hook.ts";
import { uses, type Visit, visitOf } from "./payload.ts";
import { confirm, dispatch, howToDelegate, promptOf } from "./prompts.ts";
import { arrive, endings, leave, neverStarted } from "./subagents.ts";

interface Reading {
  visit: Visit;
  events: HookEvent[];
  brief?: string;
}

/** What `read` found and `write` needs. A process serves one payload. */
let reading: Reading | undefined;

export const adapter: HookAdapter = {
  async read(payload) {
    const visit = visitOf(payload);
    if (!visit) return [];
    const said = await eventsOf(visit);
    reading = typeof said === "string" ? { visit, events: [], brief: said } : { visit, events: said };
    return reading.events.map((event) => ({ conversation: visit.session_id, cwd: visit.cwd, event }));
  },

  write(answer) {
    const output = {
      ...(reading && outputOf(reading, answer)),
      ...(answer.warning && { systemMessage: answer.warning }),
    };
    return Object.keys(output).length > 0 ? output : undefined;
  },
};

/** The events of a payload, or else a brief for the subagent that it is about. */
async function eventsOf(visit: Visit): Promise<HookEvent[] | string> {
  switch (visit.hook_event_name) {
    case "SessionStart":
      if (visit.agent_id) return [];
      return [...(visit.source === "resume" ? failures(endings(visit, true)) : []), { kind: "start" }];
    case "PreToolUse":
      return beforeTool(visit);
    case "PostToolUse":
      if (uses(visit, "spawn", "send")) confirm(visit);
      return uses(visit, "watch") ? endings(visit) : [];
    case "SubagentStart":
      return arrive(visit) ?? [];
    case "SubagentStop":
      return leave(visit);
    case "Stop":
      return [...neverStarted(visit), ...endings(visit), { kind: "stop", busy: visit.notes.busy.names().length > 0 }];
    default:
      return [];
  }
}

function beforeTool(visit: Visit): HookEvent[] {
  const { tool_name: tool, agent_type: agent } = visit;
  const { command = "" } = visit.tool_input;
  // Codex also takes a patch as a shell command.
  if (tool === "apply_patch" || (tool === "Bash" && /(?:^|&&)\s*apply_?patch\s/.test(command)))
    return agent ? [{ kind: "edit", agent }] : [];
  if (tool === "Bash") return agent ? [{ kind: "shell", agent, command }] : [];
  const prompt = uses(visit, "spawn", "send") && promptOf(visit);
  // A failure belongs before the prompt that tries again.
  return prompt ? [...failures(endings(visit)), prompt] : [];
}

function failures(events: HookEvent[]): HookEvent[] {
  return events.filter(({ kind }) => kind === "failure");
}

function outputOf({ visit, events, brief }: Reading, { refuse, prompt, context }: HookAnswer): object | undefined {
  const { hook_event_name: hookEventName } = visit;
  const specific = (output: object): object => ({ hookSpecificOutput: { hookEventName, ...output } });
  const inform = (text?: string): object | undefined => (text ? specific({ additionalContext: text }) : undefined);
  switch (hookEventName) {
    case "SessionStart":
      return inform(events.length > 0 ? `${context ?? ""}\n${howToDelegate(visit)}` : undefined);
    case "SubagentStart":
    case "PostToolUse":
      return inform(brief ?? context);
    case "PreToolUse": {
      if (refuse) return specific({ permissionDecision: "deny", permissionDecisionReason: refuse });
      const event = events.find((each) => "prompt" in each);
      const updatedInput = event && dispatch(visit, event, prompt);
      return updatedInput && specific({ permissionDecision: "allow", updatedInput });
    }
    default:
      return brief || refuse ? { decision: "block", reason: brief ?? refuse } : undefined;
  }
}
