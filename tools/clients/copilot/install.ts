import { join } from "node:path";
import { COPILOT_HOOKS } from "../../core/protocol/layout.ts";
import { isJudge } from "../../core/protocol/names.ts";
import type {
  AgentPrompt,
  ClientInstaller,
  InstallItem,
  InstallTarget,
} from "../../features/install/client.ts";
import { copilotFolder } from "../../platform/copilot-session.ts";
import { withFrontMatter } from "../../platform/front-matter.ts";
import { agentsIn } from "../agent-files.ts";
import { hookAnswers, readRules } from "../checks.ts";

/** Other Copilot products read the same hooks file without that variable, and run a hook in the top folder. */
// biome-ignore lint/suspicious/noTemplateCurlyInString: the shell expands it.
const TOP = "${COPILOT_PROJECT_DIR:-.}";
const REVIEWER_TOOLS = ["Read", "Grep", "Glob", "Bash"];

export const installer: ClientInstaller = {
  title: "Copilot CLI",
  marks: [COPILOT_HOOKS],
  userFolder: copilotFolder,

  async findAgents({ scope, root }) {
    const folders =
      scope === "user" ? [copilotFolder()] : [join(root, ".github"), join(root, ".claude")];
    return folders.flatMap((folder) => agentsIn(join(folder, "agents"), ".md"));
  },

  /** A personal agent would win over each project's, with its edits and its model. */
  items: (target, { agents }) =>
    target.scope === "user" ? [] : [...agents.map(agentFile), hooksFile(target)],

  nextSteps: () => ['Start "copilot" in the top folder, or restart it, and trust the folder.'],

  async checks(target) {
    const { scope, root } = target;
    if (scope === "user") return [];

    return [
      readRules(root).present,
      await hookAnswers(hookCommand(target), root, { COPILOT_PROJECT_DIR: root }),
    ];
  },
};

/** These take the place of the files in `.claude/agents`, whose model names Copilot would pass on as they are. */
function agentFile({ role, name, description, model, effort, body }: AgentPrompt): InstallItem {
  const tools = isJudge(role) ? REVIEWER_TOOLS : undefined;
  const content = withFrontMatter(
    { name, description, model, reasoningEffort: effort, tools },
    body,
  );

  return { kind: "file", path: `.github/agents/${name}.agent.md`, content };
}

function hookCommand({ bundles }: InstallTarget, top = TOP): string {
  return `node "${top}/${bundles}/four-powers.cjs" hook copilot`;
}

/** With event names in capitals, Copilot sends payloads that are close to Claude Code's. */
function hooksFile(target: InstallTarget): InstallItem {
  const bash = hookCommand(target);
  const powershell = hookCommand(target, "$env:COPILOT_PROJECT_DIR");
  const hook = (matcher?: string): object => ({ type: "command", matcher, bash, powershell });

  // Copilot cannot match on the agent, so the shell does, and only a reviewer's commands start Node.
  const forReviewers = `p=$(cat); case $p in *'"agent_type":"'*'reviewer"'*) printf %s "$p" | ${bash};; esac`;
  const hooks = {
    SessionStart: [hook()],
    PreToolUse: [hook("Agent|write_agent"), { ...hook("Bash"), bash: forReviewers }],
    PostToolUse: [hook("Agent|read_agent")],
    PostToolUseFailure: [hook("Agent")],
    SubagentStop: [hook()],
    Stop: [hook()],
  };

  return {
    kind: "file",
    path: COPILOT_HOOKS,
    content: `${JSON.stringify({ version: 1, hooks }, null, 2)}\n`,
  };
}
