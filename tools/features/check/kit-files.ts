import { KIT_PATTERNS, matching } from "../../core/gates/patterns.ts";
import { MANIFEST } from "../../core/protocol/agent-names.ts";
import { BUNDLES, SETTINGS_FILE } from "../../core/protocol/layout.ts";
import { type Range, readTexts } from "./range.ts";

export const MANIFEST_FILE = `${BUNDLES}/${MANIFEST}`;
/** Where the installer writes. The manifest is the change's own word, so it excuses no other file. */
const INSTALLER_PLACES = [
  ...KIT_PATTERNS,
  `/${BUNDLES}/`,
  "/.{agents,claude,codex,opencode}/",
  "/.github/{agents,hooks,skills}/",
  "/opencode.{json,jsonc}",
  "/.gitattributes",
  "{.,}lefthook.{yml,yaml}",
  "{pre-commit,pre-merge-commit}",
];

/** The files that adopting, upgrading or removing the kit changed: those of which its manifest now says something else. */
export async function installerChanges(range: Range): Promise<Set<string>> {
  if (!range.changed.has(MANIFEST_FILE)) return new Set();

  const texts = await readTexts(range, [
    `${range.fork}:${MANIFEST_FILE}`,
    `${range.head}:${MANIFEST_FILE}`,
  ]);
  const [before = {}, after = {}] = texts.map(listedFiles);

  const isRewritten = (path: string): boolean =>
    JSON.stringify(before[path]) !== JSON.stringify(after[path]);
  const rewritten = [...range.changed.keys()].filter(
    (path) => path !== SETTINGS_FILE && isRewritten(path),
  );
  return new Set([MANIFEST_FILE, ...(await matching(INSTALLER_PLACES, rewritten))]);
}

/** The first release wrote receipts and no records. */
export async function forkedFromFirstRelease(range: Range): Promise<boolean> {
  const [manifest] = await readTexts(range, [`${range.fork}:${MANIFEST_FILE}`]);
  return manifest !== undefined && !manifest.includes(`${BUNDLES}/vendor/`);
}

/** A damaged manifest excuses no file. */
function listedFiles(manifest: string | undefined): Record<string, unknown> {
  try {
    return JSON.parse(manifest ?? "{}").files ?? {};
  } catch {
    return {};
  }
}
