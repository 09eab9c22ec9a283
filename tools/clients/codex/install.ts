import { join } from "node:path";
import { stringify } from "smol-toml";
import type { Agent, ClientInstaller, Item, Target } from "../../install/client.ts";
import { sharedSkills } from "../skills.ts";
import { checks, rulesWarnings } from "./checks.ts";
import { userFolder } from "./home.ts";
import { HOOKS, hookEntries } from "./wiring.ts";

export const installer: ClientInstaller = {
  title: "Codex",
  marks: [".codex"],
  userFolder,

  items(target, source) {
    const agents = source.agents.map((agent) => agentFile(agentFolder(target), agent));
    const hooks: Item[] = target.scope === "user" ? [] : [{ kind: "json", path: HOOKS, entries: hookEntries(target) }];
    return [...agents, ...sharedSkills(source), ...hooks];
  },

  nextSteps: ({ scope }) => [
    scope === "user"
      ? "Restart Codex. For the rules, the archive and the gates, also run init in each project."
      : 'Start "codex" here and trust the folder. Then type /hooks and trust each of the kit\'s hooks: Codex skips them until you do.',
  ],

  warnings: rulesWarnings,
  checks: (target) => checks(target, agentFolder(target)),
};

function agentFolder({ scope, root }: Target): string {
  return join(scope === "user" ? userFolder() : join(root, ".codex"), "agents");
}

/** Codex drops a file that has any other key, and ignores a sandbox that is set here. */
function agentFile(folder: string, { role, description, model, effort, body }: Agent): Item {
  const head = stringify({ name: role, description, model, model_reasoning_effort: effort }).trim();
  // The library writes any text on one line, which nobody could read or edit.
  const isLiteral = !/'''|[^\P{Cc}\n\t]/u.test(body);
  const text = isLiteral ? `developer_instructions = '''\n${body}\n'''` : stringify({ developer_instructions: body });
  return { kind: "file", path: join(folder, `${role}.toml`), content: `${head}\n${text.trim()}\n` };
}
