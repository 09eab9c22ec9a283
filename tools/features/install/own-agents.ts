import { homedir } from "node:os";
import { type Client, ROLES, type Role, roleOf } from "../../core/protocol/names.ts";
import { check } from "./check.ts";
import type { DoctorCheck, FoundAgent, InstallTarget } from "./client.ts";
import { installersOf } from "./clients.ts";
import { shownPath } from "./content.ts";
import { isCopyOf, sharedPhrases } from "./likeness.ts";
import type { Manifest } from "./manifest.ts";
import { installedTexts, SHIPPED } from "./prompts.ts";
import type { Site } from "./site.ts";

const REPLY_FORMAT = /Verdict:|Escalation Signal/i;

export interface OwnAgent {
  role: Role;
  /** As the manifest spells it. */
  path: string;
}

/**
 * The user's agents that keep a role's name. Personal ones count only when their client is added, or each teammate's
 * init would change the project.
 */
export async function findOwnAgents(
  site: Site,
  clients: Client[],
  previous?: Manifest,
): Promise<OwnAgent[]> {
  // The first release looked for no such agents, and its manifest has no `renamed`.
  const added = clients.filter(
    (client) => !previous?.renamed || !previous.clients.includes(client),
  );
  const personal = site.project ? await personalAgents(site, added) : [];

  return [...(await ownAgentsOf(site, site, clients, previous)), ...personal];
}

/** A teammate may have a personal agent under a name that the project has already given to a role. */
export async function personalAgentsCheck(
  site: Site,
  { clients, renamed }: Manifest,
): Promise<DoctorCheck> {
  const clashing = (await personalAgents(site, clients)).filter(
    ({ role }) => !renamed?.includes(role),
  );
  const problems = clashing.map(
    ({ role, path }) => `Your own ${path} has the same name as this project's "${role}".`,
  );

  const fix =
    "Give yours another name. Until then Copilot CLI takes yours for the role, and other clients hide it.";
  return check("no personal agent has a role's name", problems.join("\n"), fix, true);
}

function personalAgents(site: Site, clients: Client[]): Promise<OwnAgent[]> {
  return ownAgentsOf(site, { scope: "user", root: homedir(), bundles: site.bundles }, clients);
}

/** The target's agents that have a role's name and are no copy of that role's prompt, in this release or the last. */
async function ownAgentsOf(
  site: Site,
  target: InstallTarget,
  clients: Client[],
  previous?: Manifest,
): Promise<OwnAgent[]> {
  const found: FoundAgent[] = [];
  for (const installer of await installersOf(site, clients))
    found.push(...((await installer.findAgents?.(target)) ?? []));

  return ROLES.flatMap((role) => {
    const namesakes = found.filter(({ names }) => names.some((name) => roleOf(name) === role));

    return namesakes.flatMap(({ text, path: file }) => {
      const path = shownPath(site.root, file);
      const prompts = [SHIPPED, installedTexts(site)].map(
        (texts) => texts?.[`.claude/agents/${role}.md`] ?? "",
      );
      return isRolePrompt(text, prompts, path in (previous?.files ?? {})) ? [] : { role, path };
    });
  });
}

/** A file that `init` wrote stays the role through any rewrite that leaves a phrase of ours or the reply's format. */
function isRolePrompt(text: string, prompts: string[], wasInstalled: boolean): boolean {
  if (prompts.some((prompt) => isCopyOf(text, prompt))) return true;
  if (!wasInstalled) return false;

  return (
    prompts.some((prompt) => sharedPhrases(text, prompt) > 0) ||
    REPLY_FORMAT.test(text) ||
    !text.trim()
  );
}
