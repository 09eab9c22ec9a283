import type { InstallTarget, JsonEntry } from "../../features/install/client.ts";
import { TOOLS } from "./payload.ts";

export const HOOKS = ".codex/hooks.json";
export const TRUST =
  'Start "codex" here and trust the folder. Then type /hooks and trust each of the kit\'s hooks: Codex skips them until you do.';

/** Codex runs a hook in the folder where it was started, and has no variable for the top of the project. */
export function hookCommand({ bundles }: InstallTarget): string {
  return `node "$(git rev-parse --show-toplevel)/${bundles}/four-powers.cjs" hook codex`;
}

/** On Windows, Codex runs a hook in PowerShell or in cmd. This line has no character that either would expand. */
function windowsCommand({ bundles }: InstallTarget): string {
  const top =
    "require('child_process').execSync('git rev-parse --show-toplevel').toString().trim()";
  return `node -e "require(${top} + '/${bundles}/four-powers.cjs')" four-powers.cjs hook codex`;
}

/** Where Codex must call the kit. Any change to an entry makes each user trust it again. */
export function hookEntries(target: InstallTarget): JsonEntry[] {
  const command = hookCommand(target);
  // Codex cannot match on the agent, so the shell does, and only a reviewer's calls start Node.
  const forReviewers = `sh -c 'p=$(cat); case $p in *\\"agent_type\\":\\"*reviewer\\"*) printf %s "$p" | ${command};; esac'`;
  const entry = (event: string, matcher?: string, more = {}): JsonEntry => ({
    at: ["hooks", event],
    value: {
      ...(matcher && { matcher }),
      hooks: [{ type: "command", command, commandWindows: windowsCommand(target), ...more }],
    },
  });

  return [
    entry("SessionStart"),
    entry("PreToolUse", [TOOLS.spawn, TOOLS.send].join("|")),
    entry("PreToolUse", "^(Bash|apply_patch)$", { command: forReviewers }),
    entry("PostToolUse", Object.values(TOOLS).join("|")),
    // By default Codex cuts a long brief down to a preview.
    entry("SubagentStart", undefined, { additionalContextLimit: 0 }),
    entry("SubagentStop"),
    entry("Stop"),
  ];
}
