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
import { removeOldCaches } from "./old-caches.ts";
import type { FilePlan } from "./plan.ts";
import type { Site } from "./site.ts";
import { starterFiles } from "./starters.ts";

export interface InstallOptions {
  clients?: Client[];
  dryRun?: boolean;
}

export interface InstallResult {
  previous?: Manifest;
  next?: Manifest;
  /** The steps that change a file, and those that keep the user's text in place of ours. */
  steps: FilePlan[];
  /** What the user must do before git runs the commit check. */
  manual: string[];
}

/** Installs, upgrades or repairs. A later run keeps the recorded clients, so a teammate's machine changes nothing. */
export function install(site: Site, { clients: named, dryRun }: InstallOptions): Promise<InstallResult> {
  return carryOut(site, dryRun, async (previous) => {
    const git = site.project && (await gitCheck(site.root));
    if (git?.problem) throw new UsageError(`${git.problem}\n${git.fix}`);

    const chosen = [...(previous?.clients ?? []), ...(named ?? (previous ? [] : await detectClients(site)))];
    const clients = CLIENTS.filter((client) => chosen.includes(client));
    return planInstall(site, clients, previous);
  });
}

/** Takes out the named clients, or with none the whole kit. */
export function uninstall(site: Site, { clients: named, dryRun }: InstallOptions): Promise<InstallResult> {
  return carryOut(site, dryRun, async (previous) => {
    if (!previous && hasBundles(site))
      throw new UsageError(
        `${manifestPath(site)} is missing. Restore it from git, or run init first to make it again.`,
      );
    const left = previous?.clients.filter((client) => named && !named.includes(client)) ?? [];
    if (left.length > 0) return planInstall(site, left, previous);
    const { project } = site;
    // All worktrees share git's hooks, which the main one still needs if it keeps the kit.
    const isLast = project && (project.home === project.root || !readManifest({ ...site, root: project.home }));
    const hooks = project ? await unwireHook(project, hookScript(site.root, previous), Boolean(isLast)) : [];
    const steps = await planItems(site.root, [], { traces: previous?.files ?? {} });
    // The bundles go last, so that no hook is left calling a file that has gone.
    const isBundle = ({ path }: FilePlan): number => Number(path.startsWith(`${site.bundles}/`));
    return { steps: [...hooks, ...steps.sort((a, b) => isBundle(a) - isBundle(b))], manual: [] };
  });
}

/** Everything is planned and checked before the first write, so a refusal changes nothing. */
function carryOut(
  site: Site,
  dryRun = false,
  plan: (previous?: Manifest) => Promise<InstallResult>,
): Promise<InstallResult> {
  const work = async (): Promise<InstallResult> => {
    const previous = readManifest(site);
    const { steps, next, manual } = await plan(previous);
    checkWritable(site.root, steps);
    const notable = steps.filter((step) => step.kept || changes(site.root, step));

    if (!dryRun) {
      applyPlans(site, steps, site.backups, previous, next);
      removeOldCaches(site.project);
    }
    return { previous, next, steps: notable, manual };
  };
  return dryRun ? work() : withInstallLock(site.lock, work);
}

async function planInstall(site: Site, clients: Client[], previous?: Manifest): Promise<InstallResult> {
  const { root, project } = site;
  if (previous && previous.version.localeCompare(KIT_VERSION, "en", { numeric: true }) > 0)
    throw new UsageError(
      `Version ${previous.version} is installed, and this is the older ${KIT_VERSION}. Run "${site.init}", or uninstall first.`,
    );
  const { plans: files, renamed, models } = await planKit(site, clients, bundleItems(site), previous);
  const hook = project ? await wireHook(project, hookScript(root, previous)) : { plans: [], manual: [] };
  const traced = files.filter(({ trace }) => trace);
  const made = traced.flatMap(({ path }) =>
    missingFolders(resolve(root, path)).map((folder) => shownPath(root, folder)),
  );
  const isUsed = (folder: string): boolean =>
    traced.some(({ path }) => isInside(resolve(root, folder), resolve(root, path)));
  const next: Manifest = {
    version: KIT_VERSION,
    clients,
    renamed,
    models,
    folders: [...new Set([...(previous?.folders.filter(isUsed) ?? []), ...made])].sort(),
    files: Object.fromEntries(files.flatMap(({ path, trace }) => (trace ? [[path, trace]] : []))),
  };
  return { next, steps: [...files, ...(project ? starterFiles(root) : []), ...hook.plans], manual: hook.manual };
}
