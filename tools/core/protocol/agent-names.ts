import { join } from "node:path";
import { readJson } from "../../platform/json.ts";
import { findProject } from "../../platform/project.ts";
import { BUNDLES } from "./layout.ts";
import { ROLES, type Role, roleOf } from "./names.ts";

/**
 * It lies among the bundles and is committed with them, so that any teammate can upgrade or remove the kit.
 * Many projects ignore `*.lock` and `*.manifest`, and reformat `*.json`.
 */
export const MANIFEST = "four-powers.installed";

const PREFIX = "four-powers-";

let renamedHere: Role[] | undefined;

/** The name of a role's agent. A role is `renamed` where the user had an agent of that name before the kit came. */
export function agentName(role: Role, renamed: Role[] = renamedRoles()): string {
  return renamed.includes(role) ? `${PREFIX}${role}` : role;
}

/** The role of the agent that a client knows by this name. The user's own `reviewer` has none. */
export function roleOfAgent(agent: string | undefined): Role | undefined {
  const plain = roleOf(agent);
  if (plain) return renamedRoles().includes(plain) ? undefined : plain;

  return roleOf(/^four[-_ ]powers[-_ ](.+)/i.exec(agent?.trim() ?? "")?.[1]);
}

/** The name that the archive and the gates use: the role, and for any other agent a name that is no role. */
export function archivedName(agent: string): string {
  return roleOfAgent(agent) ?? (roleOf(agent) ? `own:${agent}` : agent);
}

/** Messages speak of roles. This adds the agent to call for each renamed role that the message mentions. */
export function withAgentNames(message: string): string {
  const mentions = (role: Role): boolean =>
    message.toLowerCase().replaceAll(" ", "-").includes(role);
  const note = agentNamesNote(renamedRoles().filter(mentions));
  return note ? `${message}\n${note}` : message;
}

export function agentNamesNote(renamed: Role[]): string {
  const sentence = (role: Role): string =>
    `The ${role.replace("-", " ")} here is the agent \`${agentName(role, renamed)}\`, not the user's own "${role}".`;
  return renamed.map(sentence).join(" ");
}

/** As `init` recorded them. The client's agents and the running bundles come from the same installation. */
export function renamedRoles(): Role[] {
  const recordIn = (folder: string): { renamed?: unknown } | undefined =>
    readJson(join(folder, MANIFEST));

  if (!renamedHere) {
    const { renamed } = recordIn(__dirname) ?? recordIn(join(findProject().root, BUNDLES)) ?? {};
    renamedHere = ROLES.filter((role) => Array.isArray(renamed) && renamed.includes(role));
  }
  return renamedHere;
}
