import { DESTROYING_GIT } from "../../core/protocol/names.ts";

export interface Wire {
  event: string;
  matcher?: string;
  /** A permission rule. The client starts the hook only for calls that match it. */
  if?: string;
}

/** Where Claude Code must call `four-powers hook claude`. Ordinary tool calls match none of these. */
export const WIRING: Wire[] = [
  { event: "SessionStart" },
  { event: "PreToolUse", matcher: "Agent|SendMessage|SubagentHandback" },
  // Hooks in an agent's own file would be narrower, but the client skips them in a folder that is not yet trusted.
  ...DESTROYING_GIT.map((verb) => ({
    event: "PreToolUse",
    matcher: "Bash",
    if: `Bash(*git *${verb}*)`,
  })),
  // Only a hook can tell that a reviewer typed one of these.
  ...["run", "compare"].map((name) => ({
    event: "PreToolUse",
    matcher: "Bash",
    if: `Bash(*four-powers.cjs ${name} *)`,
  })),
  { event: "PostToolUse", matcher: "Agent" },
  { event: "PostToolUseFailure", matcher: "Agent" },
  { event: "SubagentStop" },
  { event: "UserPromptSubmit" },
  { event: "Stop" },
];
