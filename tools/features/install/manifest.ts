import { existsSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import * as v from "valibot";
import { agentName, MANIFEST } from "../../core/protocol/agent-names.ts";
import { CLIENTS, ROLES, type Role } from "../../core/protocol/names.ts";
import { UsageError } from "../../platform/errors.ts";
import { readJson } from "../../platform/json.ts";
import type { InstallTarget } from "./client.ts";

export { MANIFEST };

const blank = v.pipe(v.string(), v.regex(/^\s*$/));

const trace = v.object({
  kind: v.picklist(["file", "block", "json"]),
  /** The digest of what we wrote. While an upgrade is unfinished, also of what we wrote before. */
  digests: v.optional(v.array(v.string())),
  /** The text to merge from, while the file has not taken up what the installed bundles hold. */
  base: v.optional(v.string()),
  /** The digest of the user's text when it last could not be merged. */
  conflict: v.optional(v.string()),
  /** The user copied the file from the kit by hand. It is upgraded like our own, and never removed. */
  copied: v.optional(v.boolean()),
  /** Whether we made the file that holds a block or entries. */
  created: v.optional(v.boolean()),
  /** The line ends that we put above a block. */
  gap: v.optional(blank),
  /** The entries that we added. One that the user already had is theirs. */
  entries: v.optional(v.array(v.object({ at: v.array(v.string()), value: v.unknown() }))),
  /** What stood between the brackets of each list or object that was empty before we added to it. */
  empty: v.optional(v.record(v.string(), blank)),
});

const schema = v.object({
  version: v.string(),
  unfinished: v.optional(v.boolean()),
  clients: v.array(v.picklist(CLIENTS)),
  /** The roles that are installed under another name, since the user has an agent of theirs. */
  renamed: v.optional(v.array(v.picklist(ROLES))),
  /** The setting that the agents' files were written with. */
  models: v.optional(v.record(v.string(), v.unknown())),
  /** The folders that we made. */
  folders: v.array(v.string()),
  files: v.record(v.string(), trace),
});

/** What was added to one file: enough to tell the user's edits from our own, and to take it out again. */
export type Trace = v.InferOutput<typeof trace>;
export type Manifest = v.InferOutput<typeof schema>;

export function manifestPath({ root, bundles }: Pick<InstallTarget, "root" | "bundles">): string {
  return join(root, bundles, MANIFEST);
}

export function readManifest(target: InstallTarget): Manifest | undefined {
  const path = manifestPath(target);
  if (!existsSync(path)) return undefined;

  const json = readJson(path);
  const manifest = v.is(schema, json) ? json : undefined;
  // A project's manifest comes with a clone, and its paths are deleted on removal.
  const leaves = (file: string): boolean =>
    isAbsolute(file) || /(^|[\\/])(\.\.|\.git)([\\/]|$)/i.test(file);
  const paths = manifest ? [...Object.keys(manifest.files), ...manifest.folders] : [];
  if (manifest && (target.scope === "user" || !paths.some(leaves))) return manifest;
  throw new UsageError(
    `${path} is damaged. Restore it from git (after a merge conflict, take either side), or delete it. Then run init.`,
  );
}

/** The name of each role's agent, as it is installed there. */
export function installedNames(target: InstallTarget): Record<Role, string> {
  const renamed = readManifest(target)?.renamed ?? [];
  return Object.fromEntries(ROLES.map((role) => [role, agentName(role, renamed)])) as Record<
    Role,
    string
  >;
}

/** One line a file, so that an upgrade is easy to read in a diff. */
export function renderManifest({ files, ...head }: Manifest): string {
  const lines = (fields: object, indent: string): string[] =>
    Object.entries(fields).flatMap(([key, value]) =>
      value === undefined ? [] : [`${indent}${JSON.stringify(key)}: ${JSON.stringify(value)}`],
    );
  return `{\n${lines(head, "  ").join(",\n")},\n  "files": {\n${lines(files, "    ").sort().join(",\n")}\n  }\n}\n`;
}

/** A client's `.local.` file is each person's own, and stays out of git. */
export function isShared(path: string): boolean {
  return !path.includes(".local.");
}
