import { existsSync } from "node:fs";
import { join } from "node:path";
import { CLIENTS, type Client } from "../../core/protocol/names.ts";
import { clientNamed } from "../discussions/seats/clients.ts";
import { onPath } from "./check.ts";
import type { ClientInstaller, Target } from "./client.ts";

export async function installerOf(name: Client): Promise<ClientInstaller> {
  return (await import(`../../clients/${name}/install.ts`)).installer;
}

/** The clients in a list such as `claude,codex`. */
export function parseClients(list: string): Client[] {
  return (list.match(/[^\s,]+/g) ?? [""]).map(clientNamed);
}

/** Those that the project or the machine uses. With no sign of any, Claude Code. */
export async function detectClients({ scope, root }: Target): Promise<Client[]> {
  const used: Client[] = [];
  for (const name of CLIENTS) {
    const installer = await installerOf(name);
    const marks = scope === "project" ? installer.marks.map((mark) => join(root, mark)) : [];
    if ([...marks, installer.userFolder()].some(existsSync) || onPath(name)) used.push(name);
  }
  return used.length > 0 ? used : ["claude"];
}
