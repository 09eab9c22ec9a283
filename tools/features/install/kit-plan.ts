import { resolve } from "node:path";
import { agentName } from "../../core/protocol/agent-names.ts";
import { type Client, ROLES } from "../../core/protocol/names.ts";
import { loadSettings } from "../../core/protocol/settings.ts";
import type { InstallItem } from "./client.ts";
import { destination, digest, readExact } from "./content.ts";
import { hookScript } from "./git-hook.ts";
import { clientItems, sharedItems } from "./items.ts";
import type { Manifest, Trace } from "./manifest.ts";
import { findOwnAgents } from "./own-agents.ts";
import { type FilePlan, planFile } from "./plan.ts";
import {
  installedTexts,
  type KitTexts,
  type PromptSource,
  SHIPPED,
  withAgentName,
} from "./prompts.ts";
import type { Site } from "./site.ts";

export interface KitPlan extends Pick<PromptSource, "renamed" | "models"> {
  plans: FilePlan[];
}

/** What is known of the files that the last `init` wrote, by their path. */
interface Written {
  traces: Manifest["files"];
  /** Their text as it was written, where that can be found again. */
  bases?: Record<string, string>;
}

/** Plans every file that the manifest lists or will list. It writes nothing. */
export async function planKit(
  site: Site,
  clients: Client[],
  bundles: InstallItem[],
  previous?: Manifest,
): Promise<KitPlan> {
  const { models } = await loadSettings(site.settings);
  const earlier = installedTexts(site);

  const own = await findOwnAgents(site, clients, previous);
  const renamed = ROLES.filter(
    (role) => previous?.renamed?.includes(role) || own.some((agent) => agent.role === role),
  );
  const source: PromptSource = { texts: SHIPPED, renamed, models };

  const traces = { ...previous?.files };
  for (const { path } of own) delete traces[path];
  const bases = previous && earlier && (await findBases(site, previous, earlier, source));

  // Claude Code's files are merged first, since the user's edits to them reach the other clients.
  const claudeItems = clients.includes("claude") ? await clientItems(site, "claude", source) : [];
  const edits = editsIn(await planItems(site.root, claudeItems, { traces, bases }));

  const items = [...bundles, ...(await allItems(site, clients, { ...source, edits }, previous))];
  const written = { traces: previous ? traces : presumedTraces(items, earlier), bases };
  return { plans: await planItems(site.root, items, written), renamed, models };
}

/** One plan for each wanted file, then one for each written file that is no longer wanted. */
export async function planItems(
  root: string,
  items: InstallItem[],
  written: Written,
): Promise<FilePlan[]> {
  // Through links, two paths can be one file, such as a skills folder that two clients share. The first one has it.
  const plans = new Map<string, FilePlan>();
  const isPlanned = (path: string): boolean => plans.has(destination(resolve(root, path)));
  const add = (plan: FilePlan): unknown => plans.set(destination(resolve(root, plan.path)), plan);

  for (const item of items) {
    if (!isPlanned(item.path)) for (const plan of await planItem(root, item, written)) add(plan);
  }
  for (const [path, trace] of Object.entries(written.traces)) {
    if (!isPlanned(path))
      add(await planFile(path, readExact(resolve(root, path)), undefined, trace));
  }
  return [...plans.values()];
}

/** A role that must give up its name takes the user's edits along to its new file. */
async function planItem(
  root: string,
  item: InstallItem,
  { traces, bases }: Written,
): Promise<FilePlan[]> {
  const plan = (path: string, before?: string): Promise<FilePlan> =>
    planFile(item.path, before, item, traces[path], bases?.[path]);
  const present = readExact(resolve(root, item.path));

  const role = ROLES.find((each) => item.path.includes(`agents/${agentName(each, [each])}.`));
  const formerPath =
    role && item.path.replace(`agents/${agentName(role, [role])}.`, `agents/${role}.`);
  const former =
    formerPath && traces[formerPath] ? readExact(resolve(root, formerPath)) : undefined;
  if (!role || !formerPath || former === undefined || present !== undefined)
    return [await plan(item.path, present)];

  const moved = await plan(formerPath, former);
  const after = withAgentName(moved.after ?? former, agentName(role, [role]));
  return [
    { ...moved, before: undefined, after },
    { path: formerPath, before: former },
  ];
}

async function allItems(
  site: Site,
  clients: Client[],
  source: PromptSource,
  previous?: Manifest,
): Promise<InstallItem[]> {
  const items = sharedItems(site, hookScript(site.root, previous), source);
  for (const client of clients) items.push(...(await clientItems(site, client, source)));
  return items;
}

/** Makes the installed release's files again. Where a digest was recorded, only a text with that digest is a base. */
async function findBases(
  site: Site,
  previous: Manifest,
  texts: KitTexts,
  now: PromptSource,
): Promise<Written["bases"]> {
  const prompts = Object.entries(previous.files).filter(([path]) => path.startsWith(".claude/"));
  const edits = editsIn(
    prompts.map(([path, trace]) => ({ path, trace, after: readExact(resolve(site.root, path)) })),
  );

  // The first release did not record its models. They were the present settings, or the defaults.
  const source = {
    texts,
    renamed: previous.renamed ?? [],
    models: (previous.models ?? now.models) as typeof now.models,
  };
  const candidates = [source, { ...source, models: {} }, { ...source, edits }];

  const bases: Record<string, string> = {};
  for (const candidate of candidates) {
    for (const item of await allItems(site, previous.clients, candidate, previous).catch(
      () => [],
    )) {
      const trace = previous.files[item.path];
      const isBase = (text: string): boolean =>
        trace ? isAsWritten(text, trace) : candidate === source;
      if (item.kind !== "json" && isBase(item.content)) bases[item.path] = item.content;
    }
  }
  return bases;
}

/** The files that the kit wrote and that hold something else, once these plans are carried out. */
function editsIn(plans: FilePlan[]): Record<string, string> {
  const edited = plans.filter(
    ({ trace, after }) =>
      trace?.kind === "file" && !trace.copied && after?.trim() && !isAsWritten(after, trace),
  );
  return Object.fromEntries(edited.map(({ path, after = "" }) => [path, after]));
}

function isAsWritten(text: string, trace?: Trace): boolean {
  return trace?.digests?.includes(digest(text)) ?? false;
}

/** Where the bundles are there and the manifest has been lost, the files that match ours are ours. */
function presumedTraces(items: InstallItem[], installed?: KitTexts): Manifest["files"] {
  const files = installed ? items.filter((item) => item.kind === "file") : [];
  return Object.fromEntries(
    files.map(({ path, content }) => [path, { kind: "file", digests: [digest(content)] }]),
  );
}
