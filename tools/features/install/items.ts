import { resolve } from "node:path";
import { BUNDLES, LOG_FILE } from "../../core/protocol/layout.ts";
import type { Client } from "../../core/protocol/names.ts";
import { loadSettings } from "../../core/protocol/settings.ts";
import { isInside, relativePath } from "../../platform/files.ts";
import type { InstallItem } from "./client.ts";
import { installerOf } from "./clients.ts";
import { destination, readExact } from "./content.ts";
import { hookScript } from "./git-hook.ts";
import { HOOK } from "./hook-places.ts";
import { lefthookItems } from "./lefthook.ts";
import type { Manifest } from "./manifest.ts";
import { type FilePlan, planFile } from "./plan.ts";
import { promptsFor, shipped } from "./prompts.ts";
import type { Site } from "./site.ts";

/** All that the kit wants in place for these clients, apart from the bundles. */
export async function wantedItems(site: Site, clients: Client[], manifest?: Manifest): Promise<InstallItem[]> {
  const settings = await loadSettings(site.settings);
  const items = site.project ? sharedItems(site.root, hookScript(site.root, manifest)) : [];
  for (const client of clients)
    items.push(...(await installerOf(site, client)).items(site, promptsFor(client, site, settings, manifest)));
  return items.map((item) => ({ ...item, path: shownPath(site.root, item.path) }));
}

/** One step for each wanted file, then one for each file in `traces` that is no longer wanted. */
export async function planItems(
  root: string,
  items: InstallItem[],
  traces: Manifest["files"] = {},
): Promise<FilePlan[]> {
  const wanted = items.map((item) => ({ path: item.path, item: item as InstallItem | undefined }));
  const unwanted = Object.keys(traces).map((path) => ({ path, item: undefined }));
  // Through links, two paths can be one file, such as a skills folder that two clients share. The first one has it.
  const steps = new Map<string, FilePlan>();
  for (const { path, item } of [...wanted, ...unwanted]) {
    const file = destination(resolve(root, path));
    if (!steps.has(file)) steps.set(file, await planFile(path, readExact(resolve(root, path)), item, traces[path]));
  }
  return [...steps.values()];
}

/** A path as the manifest and the messages give it. */
export function shownPath(root: string, path: string): string {
  const file = resolve(root, path);
  return isInside(root, file) ? relativePath(root, file) : file;
}

function sharedItems(root: string, script: string): InstallItem[] {
  const attributes = [
    `/${LOG_FILE} merge=union`,
    `/${script} text eol=lf`,
    `/${BUNDLES}/lib-*.cjs linguist-generated -diff`,
    ...["four-powers", "log-event", "wait-run", "check-project-state"].map(
      (name) => `/${BUNDLES}/${name}.cjs linguist-generated -diff`,
    ),
  ];
  return [
    { kind: "block", path: "AGENTS.md", content: shipped("AGENTS.md") },
    { kind: "file", path: script, content: shipped(HOOK), executable: true },
    // In this file the last rule wins, so at the top ours override none of the user's.
    { kind: "block", path: ".gitattributes", content: attributes.join("\n"), first: true },
    ...lefthookItems(root, script),
  ];
}
