import { homedir } from "node:os";
import { join } from "node:path";
import { isJudge } from "../../core/protocol/names.ts";
import type {
  AgentPrompt,
  ClientInstaller,
  InstallItem,
  InstallTarget,
  Prompts,
} from "../../features/install/client.ts";
import { withFrontMatter } from "../../platform/front-matter.ts";
import { sharedSkills, userOnlySkills } from "../skills.ts";
import { checks, PLUGIN } from "./checks.ts";

export const installer: ClientInstaller = {
  title: "OpenCode",
  marks: [".opencode", "opencode.json", "opencode.jsonc"],
  userFolder,

  items(target, prompts) {
    const agents = prompts.agents.map((agent) => agentFile(target, agent));
    return [...agents, ...sharedSkills(prompts), ...(target.scope === "user" ? [] : [pluginFile(target, prompts)])];
  },

  nextSteps: () => ['Start "opencode" here, or restart it.'],
  checks,
};

function userFolder(): string {
  return join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "opencode");
}

/** Claude Code's own fields, such as its list of tools, would stop OpenCode from starting. */
function agentFile({ scope }: InstallTarget, { role, description, model, effort, body }: AgentPrompt): InstallItem {
  // Without this, a reviewer's every command in its scratch copy would wait for the user's approval.
  const scratch = { external_directory: { "*/four-powers-scratch-*": "allow" } };
  const permission = { task: "deny", ...(isJudge(role) && { edit: "deny", ...scratch }) };
  const content = withFrontMatter({ description, mode: "subagent", model, reasoningEffort: effort, permission }, body);
  return { kind: "file", path: join(scope === "user" ? userFolder() : ".opencode", `agents/${role}.md`), content };
}

function pluginFile({ bundles }: InstallTarget, prompts: Prompts): InstallItem {
  const content = `// Written by "four-powers init". It gives OpenCode the archive and the gates.
import kit from "../../${bundles}/lib-opencode.cjs";

export const FourPowers = (input) => kit.plugin(input, ${JSON.stringify(userOnlySkills(prompts))});
`;
  return { kind: "file", path: PLUGIN, content, generated: true };
}
