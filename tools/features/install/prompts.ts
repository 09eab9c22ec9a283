import { files } from "four-powers:kit";
import { join } from "node:path";
import { BUNDLES } from "../../core/protocol/layout.ts";
import { chooseModel } from "../../core/protocol/models.ts";
import { type Client, ROLES, type Role } from "../../core/protocol/names.ts";
import type { Settings } from "../../core/protocol/settings.ts";
import { readText } from "../../platform/files.ts";
import { parseFrontMatter, withFrontMatter } from "../../platform/front-matter.ts";
import type { AgentPrompt, InstallTarget, Prompts } from "./client.ts";
import { digest } from "./content.ts";
import type { Manifest } from "./manifest.ts";

const SKILLS = ".claude/skills/";

export function shipped(path: string): string {
  const text = files[path];
  if (text === undefined) throw new Error(`This build of the kit has no ${path}. Build it again with "npm run build".`);
  return text;
}

/** The prompts for one client. What a user edits in the project's `.claude/` reaches the other clients too. */
export function promptsFor(client: Client, target: InstallTarget, settings: Settings, manifest?: Manifest): Prompts {
  const prompt = (path: string): string => {
    const edited = client === "claude" ? undefined : editedCopy(target, path, manifest);
    const text = edited ?? shipped(path);
    return target.scope === "user" ? text.replaceAll(`${BUNDLES}/`, `~/${target.bundles}/`) : text;
  };
  const skills = Object.keys(files).filter((path) => path.startsWith(SKILLS));
  return {
    agents: ROLES.map((role) => agent(client, role, prompt(`.claude/agents/${role}.md`), settings)),
    skills: Object.fromEntries(skills.map((path) => [path.slice(SKILLS.length), prompt(path)])),
  };
}

function editedCopy({ root }: InstallTarget, path: string, manifest?: Manifest): string | undefined {
  const written = manifest?.files[path]?.digests;
  const text = written && readText(join(root, path));
  return text && !written.includes(digest(text)) ? text.replaceAll("\r\n", "\n") : undefined;
}

function agent(client: Client, role: Role, text: string, settings: Settings): AgentPrompt {
  const { data, body } = parseFrontMatter(text, `.claude/agents/${role}.md`);
  const choice = chooseModel(settings, client, role, data);
  const isAsWritten = client !== "claude" || (choice.model === data.model && choice.effort === data.effort);
  return {
    ...choice,
    role,
    name: role,
    description: String(data.description ?? ""),
    body,
    text: isAsWritten ? text : withFrontMatter({ ...data, ...choice }, body),
  };
}
