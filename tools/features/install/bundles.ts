import { existsSync } from "node:fs";
import { join } from "node:path";
import { UsageError } from "../../platform/errors.ts";
import { listFolder, readText } from "../../platform/files.ts";
import type { InstallTarget, OwnFile } from "./client.ts";
import { digest } from "./content.ts";
import { MANIFEST, type Manifest, readManifest } from "./manifest.ts";

const VENDOR = "vendor";

export const FROM_PACKAGE =
  "Run init the way you first installed the kit, or restore the file from git.";

/** The files beside the running script, which is either the package's or an installed copy. */
export function bundleItems({ bundles }: InstallTarget): OwnFile[] {
  const installed = readManifest({ scope: "user", root: __dirname, bundles: "." });
  // Without its manifest, an installed copy cannot tell its own files from the user's beside them.
  if (!installed && isInstalledCopy())
    throw new UsageError(`${join(__dirname, MANIFEST)} is missing. ${FROM_PACKAGE}`);
  const [damaged] = installed ? damagedBundles(__dirname, installed) : [];
  if (damaged)
    throw new UsageError(`${join(__dirname, damaged)} is missing or changed. ${FROM_PACKAGE}`);
  const names = installed ? bundleNames(installed).map(([name]) => name) : builtFiles();
  return names.map((name) => ({
    kind: "file",
    path: `${bundles}/${name}`,
    content: readText(join(__dirname, name)) ?? "",
    generated: true,
  }));
}

export function hasBundles({ root, bundles }: InstallTarget): boolean {
  return existsSync(join(root, bundles, "lib-kit.cjs"));
}

/** The names of the bundles in a folder that are not as its manifest says. */
export function damagedBundles(folder: string, manifest: Manifest): string[] {
  return bundleNames(manifest)
    .filter(([name, wanted]) => digest(readText(join(folder, name)) ?? "") !== wanted)
    .map(([name]) => name);
}

function bundleNames({ files }: Manifest): [string, string | undefined][] {
  return Object.entries(files).flatMap(([path, { digests }]) => {
    const name = /^(?:tools\/session|\.four-powers)\/(.+)$/.exec(path)?.[1];
    return name ? [[name, digests?.at(-1)]] : [];
  });
}

function isInstalledCopy(): boolean {
  return /\/(?:tools\/session|\.four-powers)$/.test(__dirname.replaceAll("\\", "/"));
}

function builtFiles(): string[] {
  const own = listFolder(__dirname).filter((name) => name.endsWith(".cjs"));
  const libraries = listFolder(join(__dirname, VENDOR)).map((name) => `${VENDOR}/${name}`);
  return [...own, ...libraries];
}
