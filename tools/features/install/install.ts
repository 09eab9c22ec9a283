import { resolve } from "node:path";
import { CLIENTS, type Client } from "../../core/protocol/names.ts";
import { UsageError } from "../../platform/errors.ts";
import { isInside } from "../../platform/files.ts";
import { applyPlans, changes, checkWritable, missingFolders } from "./apply.ts";
import { bundleItems, hasBundles } from "./bundles.ts";
import { detectClients } from "./clients.ts";
import { shownPath } from "./content.ts";
import { hookScript, unwireHook, wireHook } from "./git-hook.ts";
import { gitCheck } from "./git-requirements.ts";
import { withInstallLock } from "./install-lock.ts";
import { planItems, planKit } from "./kit-plan.ts";
import { type Manifest, manifestPath, readManifest } from "./manifest.ts";
import { planNotes } from "./notes.ts";
import { removeOldCaches } from "./old-caches.ts";
import type { FilePlan } from "./plan.ts";
import type { Site } from "./site.ts";

export interface InstallOptions {
  clients?: Client[];
  dryRun?: boolean;
}

export interface InstallResult {
  previous?: Manifest;
  next?: Manifest;
  /** The plans that change a file, and those that keep the user's text in place of ours. */
  plans: FilePlan[];
  /** What the user must do before git runs the commit check. */
  manual?: string[];
  warnings?: string[];
}

type Planner = (previous?: Manifest) => Promise<InstallResult>;

/** Installs, upgrades or repairs. A later run keeps the recorded clients, so a teammate's machine changes nothing. */
export async function install(
  site: Site,
  { clients: named, dryRun }: InstallOptions,
): Promise<InstallResult> {
  const git = site.project && (await gitCheck(site.root));
  if (git?.problem) throw new UsageError(`${git.problem}\n${git.fix}`);

  return carryOut(site, dryRun, async (previous) => {
    const added = named ?? (previous ? [] : await detectClients(site));
    const clients = CLIENTS.filter(
      (client) => added.includes(client) || previous?.clients.includes(client),
    );
    return planInstall(site, clients, previous);
  });
}

/** Takes out the named clients, or with none the whole kit. */
export function uninstall(
  site: Site,
  { clients: named, dryRun }: InstallOptions,
): Promise<InstallResult> {
  return carryOut(site, dryRun, async (previous) => {
    if (!previous && hasBundles(site))
      throw new UsageError(
        `${manifestPath(site)} is missing. Restore it from git, or run init first to make it again.`,
      );

    const left = previous?.clients.filter((client) => named && !named.includes(client)) ?? [];
    return left.length > 0 ? planInstall(site, left, previous) : planRemoval(site, previous);
  });
}

/** Everything is planned and checked before the first write, so a refusal changes nothing. */
function carryOut(site: Site, dryRun = false, plan: Planner): Promise<InstallResult> {
  const work = async (): Promise<InstallResult> => {
    const previous = readManifest(site);
    const result = { ...(await plan(previous)), previous };
    checkWritable(site.root, result.plans);

    const notable = result.plans.filter((each) => each.kept || changes(site.root, each));
    if (!dryRun) await write(site, result);
    return { ...result, plans: notable };
  };

  return dryRun ? work() : withInstallLock(site.lock, work);
}

async function write(site: Site, { plans, previous, next }: InstallResult): Promise<void> {
  const apply = async (): Promise<void> => applyPlans(site, plans, site.backups, previous, next);

  // The gates must not charge an open task with what an upgrade changed.
  const isUpgrade = previous && next && plans.some((plan) => changes(site.root, plan));
  if (site.project && isUpgrade) {
    const { notingUpgrade } = await import("../../core/gates/upgrades.ts");
    await notingUpgrade(site.project, apply);
  } else await apply();

  removeOldCaches(site.project);
  if (site.project && previous && next) {
    const { freezeCommittedIndexes } = await import("../../core/archive/private-index.ts");
    await freezeCommittedIndexes(site.project);
  }
}

async function planInstall(
  site: Site,
  clients: Client[],
  previous?: Manifest,
): Promise<InstallResult> {
  const { root, project } = site;
  if (previous && previous.version.localeCompare(KIT_VERSION, "en", { numeric: true }) > 0)
    throw new UsageError(
      `Version ${previous.version} is installed, and this is the older ${KIT_VERSION}. Run "${site.init}", or uninstall first.`,
    );

  const { plans, renamed, models } = await planKit(site, clients, bundleItems(site), previous);
  const files = Object.fromEntries(
    plans.flatMap(({ path, trace }) => (trace ? [[path, trace]] : [])),
  );
  const folders = madeFolders(root, Object.keys(files), previous);
  const next: Manifest = { version: KIT_VERSION, clients, renamed, models, folders, files };
  if (!project) return { next, plans };

  const notes = await planNotes(project);
  const hook = await wireHook(project, hookScript(root, previous));
  return {
    next,
    plans: [...plans, ...notes.plans, ...hook.plans],
    manual: hook.manual,
    warnings: notes.warnings,
  };
}

async function planRemoval(site: Site, previous?: Manifest): Promise<InstallResult> {
  const { root, project, bundles } = site;

  // All worktrees share git's hooks, which the main one still needs if it keeps the kit.
  const isLast =
    project && (project.home === root || !readManifest({ ...site, root: project.home }));
  const hooks = project
    ? await unwireHook(project, hookScript(root, previous), Boolean(isLast))
    : [];

  // The bundles go last, so that no hook is left calling a file that has gone.
  const isBundle = ({ path }: FilePlan): number => Number(path.startsWith(`${bundles}/`));
  const files = await planItems(root, [], { traces: previous?.files ?? {} });
  return { plans: [...hooks, ...files.sort((a, b) => isBundle(a) - isBundle(b))] };
}

/** The folders that the kit has made or will make for these files, and so may remove. */
function madeFolders(root: string, paths: string[], previous?: Manifest): string[] {
  const files = paths.map((path) => resolve(root, path));
  const isUsed = (folder: string): boolean =>
    files.some((file) => isInside(resolve(root, folder), file));

  const missing = files.flatMap(missingFolders).map((folder) => shownPath(root, folder));
  return [...new Set([...(previous?.folders.filter(isUsed) ?? []), ...missing])].sort();
}
