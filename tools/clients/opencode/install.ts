import { homedir } from "node:os";
import { join } from "node:path";
import { isJudge } from "../../core/protocol/names.ts";
import type {
  AgentPrompt,
  ClientInstaller,
  FoundAgent,
  InstallItem,
  InstallTarget,
  Prompts,
} from "../../features/install/client.ts";
import { readText } from "../../platform/files.ts";
import { withFrontMatter } from "../../platform/front-matter.ts";
import { parseJsonc } from "../../platform/jsonc.ts";
import { SCRATCH_PREFIX } from "../../platform/project.ts";
import { agentsIn } from "../agent-files.ts";
import { sharedSkills, userOnlySkills } from "../skills.ts";
import { checks, type OpenCodeConfig, PLUGIN } from "./checks.ts";

export const installer: ClientInstaller = {
  title: "OpenCode",
  marks: [".opencode", "opencode.json", "opencode.jsonc"],
  userFolder,

  async findAgents(target) {
    const folder = target.scope === "user" ? userFolder() : join(target.root, ".opencode");
    const files = ["agents", "agent"].flatMap((name) => agentsIn(join(folder, name), ".md"));

    const folders = target.scope === "user" ? [folder] : [target.root, folder];
    const configs = folders.flatMap((each) => [
      join(each, "opencode.json"),
      join(each, "opencode.jsonc"),
    ]);
    return [...files, ...(await Promise.all(configs.map(configuredAgents))).flat()];
  },

  items(target, prompts) {
    const agents = prompts.agents.map((agent) => agentFile(target, agent));
    return [
      ...agents,
      ...sharedSkills(prompts),
      ...(target.scope === "user" ? [] : [pluginFile(target, prompts)]),
    ];
  },

  nextSteps: () => ['Start "opencode" here, or restart it.'],
  checks,
};

function userFolder(): string {
  return join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "opencode");
}

/** An entry without a prompt only adjusts an agent that a file defines, such as one of ours. */
async function configuredAgents(path: string): Promise<FoundAgent[]> {
  const config = (await parseJsonc(readText(path) ?? "", path).catch(() => ({}))) as OpenCodeConfig;
  const agents = Object.entries(config.agent ?? {});

  return agents.flatMap(([name, agent]) =>
    typeof agent?.prompt === "string" ? { names: [name], path, text: agent.prompt } : [],
  );
}

/** Claude Code's own fields, such as its list of tools, would stop OpenCode from starting. */
function agentFile(
  { scope }: InstallTarget,
  { role, name, description, model, effort, body }: AgentPrompt,
): InstallItem {
  // Without this, a reviewer's every command in its scratch copy would wait for the user's approval.
  const scratch = { external_directory: { [`*/${SCRATCH_PREFIX}*`]: "allow" } };
  const permission = { task: "deny", ...(isJudge(role) && { edit: "deny", ...scratch }) };
  const content = withFrontMatter(
    { description, mode: "subagent", model, reasoningEffort: effort, permission },
    body,
  );

  return {
    kind: "file",
    path: join(scope === "user" ? userFolder() : ".opencode", `agents/${name}.md`),
    content,
  };
}

function pluginFile({ bundles }: InstallTarget, prompts: Prompts): InstallItem {
  const content = `// Written by "four-powers init". It gives OpenCode the archive and the gates.
import kit from "../../${bundles}/lib-opencode.cjs";

export const FourPowers = (input) => kit.plugin(input, ${JSON.stringify(userOnlySkills(prompts))});
`;
  return { kind: "file", path: PLUGIN, content, generated: true };
}
