import type { HookAnswer } from "../../core/protocol/hook.ts";

/** The part of a payload that decides the shape of the answer. */
export interface ToolCall {
  hook_event_name?: string;
  tool_name?: string;
  tool_input?: object;
}

/** An answer in Claude Code's hook format, which Copilot CLI reads too. */
export function hookOutput(
  { refuse, prompt, context, warning }: HookAnswer,
  call: ToolCall,
): object | undefined {
  const { hook_event_name: hookEventName, tool_name: tool, tool_input: input } = call;
  const specific = (output: object): object => ({
    hookSpecificOutput: { hookEventName, ...output },
  });
  const denial = specific({ permissionDecision: "deny", permissionDecisionReason: refuse });

  const output = {
    ...(refuse &&
      (hookEventName === "PreToolUse" ? denial : { decision: "block", reason: refuse })),
    ...(prompt &&
      specific({ updatedInput: { ...input, [tool === "Agent" ? "prompt" : "message"]: prompt } })),
    ...(context && specific({ additionalContext: context })),
    ...(warning && { systemMessage: warning }),
  };
  return Object.keys(output).length > 0 ? output : undefined;
}
