import { join } from "node:path";
import { parse, stringify } from "smol-toml";
import type {
  AgentPrompt,
  ClientInstaller,
  FoundAgent,
  InstallItem,
  InstallTarget,
  Prompts,
} from "../../features/install/client.ts";
import { readText } from "../../platform/files.ts";
import { agentsIn } from "../agent-files.ts";
import { SKILLS, sharedSkills, userOnlySkills } from "../skills.ts";
import { checks, rulesWarnings } from "./checks.ts";
import { userFolder } from "./home.ts";
import { HOOKS, hookEntries, TRUST } from "./wiring.ts";

const AFTER_COMPACTION =
  'If a summary has replaced your brief, read the brief again: `cat "$(git rev-parse --git-common-dir)/four-powers/codex/$CODEX_THREAD_ID.md"`. Without that file, go on from the summary.';

export const installer: ClientInstaller = {
  title: "Codex",
  marks: [".codex"],
  userFolder,

  findAgents: async (target) => [
    ...agentsIn(agentFolder(target), ".toml"),
    ...configuredAgents(target),
  ],

  items(target, prompts) {
    const agents = prompts.agents.map((agent) => agentFile(agentFolder(target), agent));
    const hooks: InstallItem[] =
      target.scope === "user" ? [] : [{ kind: "json", path: HOOKS, entries: hookEntries(target) }];
    return [...agents, ...sharedSkills(prompts), ...skillPolicies(prompts), ...hooks];
  },

  nextSteps: () => [TRUST],
  warnings: rulesWarnings,
  checks: (target) => checks(target, agentFolder(target)),
};

function agentFolder({ scope, root }: InstallTarget): string {
  return join(scope === "user" ? userFolder() : join(root, ".codex"), "agents");
}

/** Those that have a table such as [agents.reviewer]. Settings that cannot be parsed define none. */
function configuredAgents(target: InstallTarget): FoundAgent[] {
  const path = join(agentFolder(target), "../config.toml");
  try {
    const { agents = {} } = parse(readText(path) ?? "");
    return Object.entries(agents).map(([name, table]) => ({
      names: [name],
      path,
      text: JSON.stringify(table),
    }));
  } catch {
    return [];
  }
}

/** Codex drops a file that has any other key, and ignores a sandbox that is set here. */
function agentFile(
  folder: string,
  { name, description, model, effort, body: prompt }: AgentPrompt,
): InstallItem {
  const body = `${prompt}\n\n${AFTER_COMPACTION}`;
  const head = stringify({ name, description, model, model_reasoning_effort: effort }).trim();
  // The library writes any text on one line, which nobody could read or edit.
  const isLiteral = !/'''|[^\P{Cc}\n\t]/u.test(body);
  const text = isLiteral
    ? `developer_instructions = '''\n${body}\n'''`
    : stringify({ developer_instructions: body });

  return { kind: "file", path: join(folder, `${name}.toml`), content: `${head}\n${text.trim()}\n` };
}

/** Codex has its own way to say that only the user may start a skill. */
function skillPolicies(prompts: Prompts): InstallItem[] {
  const content = "policy:\n  allow_implicit_invocation: false\n";
  return userOnlySkills(prompts).map((name) => ({
    kind: "file",
    path: `${SKILLS}/${name}/agents/openai.yaml`,
    content,
  }));
}
