import { BUNDLES, LOG_FILE } from "../../core/protocol/layout.ts";
import type { Client } from "../../core/protocol/names.ts";
import type { InstallItem } from "./client.ts";
import { installerOf } from "./clients.ts";
import { shownPath } from "./content.ts";
import { HOOK } from "./hook-places.ts";
import { lefthookItems } from "./lefthook.ts";
import { type PromptSource, promptsFor, rulesText, textOf } from "./prompts.ts";
import type { Site } from "./site.ts";

/** What one client needs in place. */
export async function clientItems(
  site: Site,
  client: Client,
  source: PromptSource,
): Promise<InstallItem[]> {
  const installer = await installerOf(site, client);
  const items = installer.items(site, promptsFor(client, site, source));

  return items.map((item) => ({ ...item, path: shownPath(site.root, item.path) }));
}

/** What a project needs whatever its clients, apart from the bundles. `script` is the path of the commit check. */
export function sharedItems(
  { root, project }: Site,
  script: string,
  source: PromptSource,
): InstallItem[] {
  if (!project) return [];

  const attributes = [
    `/${LOG_FILE} merge=union`,
    `/${script} text eol=lf`,
    `/${BUNDLES}/vendor/*.cjs linguist-generated -diff`,
  ];
  return [
    { kind: "block", path: "AGENTS.md", content: rulesText(source) },
    { kind: "file", path: script, content: textOf(source.texts, HOOK), executable: true },
    // In this file the last rule wins, so at the top ours override none of the user's.
    { kind: "block", path: ".gitattributes", content: attributes.join("\n"), first: true },
    ...lefthookItems(root, script),
  ];
}
