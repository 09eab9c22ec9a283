import { files } from "four-powers:kit";
import { join } from "node:path";
import { runInNewContext } from "node:vm";
import { agentName, agentNamesNote } from "../../core/protocol/agent-names.ts";
import { BUNDLES } from "../../core/protocol/layout.ts";
import { chooseModel } from "../../core/protocol/models.ts";
import { type Client, ROLES, type Role } from "../../core/protocol/names.ts";
import type { Settings } from "../../core/protocol/settings.ts";
import { readText } from "../../platform/files.ts";
import { parseFrontMatter, withFrontMatter } from "../../platform/front-matter.ts";
import type { AgentPrompt, InstallTarget, Prompts } from "./client.ts";

const SKILLS = ".claude/skills/";

/** The text of each prompt and hook of one release, by its path in the kit's repository. */
export type KitTexts = Record<string, string>;

/** All that decides the text of the installed prompts. With an earlier release's values, it gives that one's files. */
export interface PromptSource {
  texts: KitTexts;
  renamed: Role[];
  models: Settings["models"];
  /** The user's versions of the files in `.claude/`, by their installed path. They reach the other clients too. */
  edits?: Record<string, string>;
}

export const SHIPPED: KitTexts = files;

/** The texts of the release that is installed, from its own bundle. An upgrade needs no other merge base. */
export function installedTexts({ root, bundles }: InstallTarget): KitTexts | undefined {
  const bundle = readText(join(root, bundles, "lib-kit.cjs"));
  const script = `var exports = {};\n${bundle}\n;JSON.stringify(exports.files)`;

  try {
    return JSON.parse(runInNewContext(script, Object.create(null), { timeout: 5000 }));
  } catch {
    // A bundle that is missing or damaged gives no base, and the user's edited files then stay as they are.
    return undefined;
  }
}

export function textOf(texts: KitTexts, path: string): string {
  const text = texts[path];
  if (text === undefined)
    throw new Error(`This build of the kit has no ${path}. Build it again with "npm run build".`);
  return text;
}

export function promptsFor(client: Client, target: InstallTarget, source: PromptSource): Prompts {
  const edits = client === "claude" ? {} : (source.edits ?? {});
  const prompt = (path: string, installedPath = path): string => {
    const text = edits[installedPath]?.replaceAll("\r\n", "\n") ?? textOf(source.texts, path);
    return target.scope === "user" ? text.replaceAll(`${BUNDLES}/`, `~/${target.bundles}/`) : text;
  };

  const agents = ROLES.map((role) => {
    const name = agentName(role, source.renamed);
    const text = prompt(`.claude/agents/${role}.md`, `.claude/agents/${name}.md`);
    return agentPrompt(client, role, name, text, source);
  });

  const skills = Object.keys(source.texts).filter((path) => path.startsWith(SKILLS));
  return {
    agents,
    skills: Object.fromEntries(skills.map((path) => [path.slice(SKILLS.length), prompt(path)])),
  };
}

/** The rules for AGENTS.md. They name each agent as it is installed, and say so under their title. */
export function rulesText({ texts, renamed }: PromptSource): string {
  let rules = textOf(texts, "AGENTS.md");
  if (renamed.length === 0) return rules;

  for (const role of renamed)
    rules = rules.replaceAll(`\`${role}\``, `\`${agentName(role, renamed)}\``);
  return rules.replace("\n", `\n\n${agentNamesNote(renamed)}\n`);
}

/** An agent's file, in Markdown or TOML, under another name. */
export function withAgentName(text: string, name: string): string {
  return text.replace(/^(name *[:=] *["']?)[\w-]+/m, `$1${name}`);
}

function agentPrompt(
  client: Client,
  role: Role,
  name: string,
  text: string,
  source: PromptSource,
): AgentPrompt {
  const { data, body } = parseFrontMatter(text, `.claude/agents/${name}.md`);
  const choice = chooseModel(source, client, role, data);

  const isAsWritten =
    client !== "claude" || (choice.model === data.model && choice.effort === data.effort);
  const file = isAsWritten ? text : withFrontMatter({ ...data, ...choice }, body);

  return {
    ...choice,
    role,
    name,
    description: String(data.description ?? ""),
    body,
    text: withAgentName(file, name),
  };
}
