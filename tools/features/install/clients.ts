import { existsSync } from "node:fs";
import { join } from "node:path";
import { CLIENTS, type Client, clientNamed } from "../../core/protocol/names.ts";
import { onPath } from "./check.ts";
import type { ClientInstaller } from "./client.ts";
import type { Site } from "./site.ts";

export async function installerOf({ installers }: Site, name: Client): Promise<ClientInstaller> {
  return (await installers[name]()).installer;
}

export function installersOf(site: Site, names: Client[]): Promise<ClientInstaller[]> {
  return Promise.all(names.map((name) => installerOf(site, name)));
}

/** The clients in a list such as `claude,codex`. */
export function parseClients(list: string): Client[] {
  return (list.match(/[^\s,]+/g) ?? [""]).map(clientNamed);
}

/** Those that the project or the machine uses. With no sign of any, Claude Code. */
export async function detectClients(site: Site): Promise<Client[]> {
  const { scope, root } = site;
  const used: Client[] = [];
  for (const name of CLIENTS) {
    const installer = await installerOf(site, name);
    const marks = scope === "project" ? installer.marks.map((mark) => join(root, mark)) : [];
    if ([...marks, installer.userFolder()].some(existsSync) || onPath(name)) used.push(name);
  }

  return used.length > 0 ? used : ["claude"];
}
