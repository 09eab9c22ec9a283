import {
  accessSync,
  chmodSync,
  constants,
  existsSync,
  readdirSync,
  rmdirSync,
  rmSync,
  statSync,
} from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { explain, UsageError } from "../../platform/errors.ts";
import { ifPresent, listFolder, writeAtomic } from "../../platform/files.ts";
import type { InstallTarget } from "./client.ts";
import { destination, digest, isExecutable, readExact } from "./content.ts";
import { type Manifest, manifestPath, renderManifest, type Trace } from "./manifest.ts";
import type { FilePlan } from "./plan.ts";

export function changes(root: string, plan: FilePlan): boolean {
  const lacksMode = (): boolean => !isExecutable(resolve(root, plan.path));
  return plan.before !== plan.after || (plan.executable === true && lacksMode());
}

export function backupPath({ path, before = "" }: FilePlan, folder: string): string {
  return join(folder, `${digest(before)}-${basename(path)}`);
}

/** Finds what would stop the work half-way, before any of it is done. */
export function checkWritable(root: string, plans: FilePlan[]): void {
  for (const plan of plans.filter((each) => changes(root, each))) {
    const file = destination(resolve(root, plan.path));
    const folder = dirname(missingFolders(file).at(-1) ?? file);
    if (!statSync(folder).isDirectory())
      throw new UsageError(
        `${folder} is a file, and the kit needs a folder there. Move it and try again.`,
      );
    try {
      for (const path of plan.before === undefined ? [folder] : [folder, file])
        accessSync(path, constants.W_OK);
    } catch (error) {
      throw new UsageError(`${plan.path} cannot be written: ${explain(error)}`);
    }
  }
}

/** The folders above a path that do not exist yet, deepest first. */
export function missingFolders(path: string): string[] {
  const folder = dirname(path);
  return existsSync(folder) ? [] : [folder, ...missingFolders(folder)];
}

/**
 * Each file changes in one rename. The manifest is first written to cover both the old state and the new, so that
 * wherever this stops, the next run knows our text from the user's. Without `next`, the manifest goes.
 */
export function applyPlans(
  target: InstallTarget,
  plans: FilePlan[],
  backups: string,
  previous?: Manifest,
  next?: Manifest,
): void {
  const { root } = target;
  const file = manifestPath(target);
  const due = plans.filter((plan) => changes(root, plan));
  sweep([file, ...plans.map(({ path }) => resolve(root, path))]);
  if (next && due.some(({ trace }) => trace))
    writeAtomic(file, renderManifest(spanning(previous, next, due)));

  for (const plan of due) {
    const path = destination(resolve(root, plan.path));
    if (plan.backup) writeAtomic(backupPath(plan, backups), plan.before ?? "");
    const mode = plan.executable && !isExecutable(path) ? executableMode() : undefined;
    if (plan.after === undefined) rmSync(path, { force: true });
    else if (plan.after !== plan.before) writeAtomic(path, plan.after, mode);
    else chmodSync(path, executableMode());
  }

  if (!next) rmSync(file, { force: true });
  else if (digest(readExact(file) ?? "") !== digest(renderManifest(next)))
    writeAtomic(file, renderManifest(next));

  const folders = (previous?.folders ?? []).filter((folder) => !next?.folders.includes(folder));
  for (const folder of folders.sort().reverse()) removeIfEmpty(resolve(root, folder));
}

/** As git makes one: where the umask lets the group write, a colleague's init can upgrade the hook. */
function executableMode(): number {
  return 0o777 & ~process.umask();
}

function spanning(previous: Manifest | undefined, next: Manifest, due: FilePlan[]): Manifest {
  const both = <T>(older: T[] = [], newer: T[] = []): T[] => [
    ...new Map([...older, ...newer].map((value) => [JSON.stringify(value), value])).values(),
  ];
  const files: Record<string, Trace> = { ...previous?.files };

  for (const [path, trace] of Object.entries(next.files)) {
    const { digests, entries } = files[path] ?? {};
    // The bundles that hold the merge base are replaced before the file is.
    const base = due.find((plan) => plan.path === path)?.mergedFrom ?? trace.base;
    files[path] = {
      ...trace,
      base,
      digests: both(digests, trace.digests),
      entries: both(entries, trace.entries),
    };
  }

  return { ...next, unfinished: true, folders: both(previous?.folders, next.folders), files };
}

/** Removes the temporary files of a run that was killed. */
function sweep(paths: string[]): void {
  const ours = new Set(paths.map(destination));
  for (const folder of new Set([...ours].map(dirname))) {
    for (const name of listFolder(folder)) {
      const meant = /^(.*)\.\d+\.tmp$/.exec(name)?.[1];
      if (meant && ours.has(join(folder, meant))) rmSync(join(folder, name), { force: true });
    }
  }
}

function removeIfEmpty(folder: string): void {
  if (ifPresent(() => readdirSync(folder))?.length === 0) ifPresent(() => rmdirSync(folder));
}
