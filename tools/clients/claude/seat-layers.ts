import { basename, dirname, join } from "node:path";
import * as v from "valibot";
import { isInside, listFolder, realPath } from "../../platform/files.ts";
import { gitAnswer } from "../../platform/git.ts";
import { parseJsonc } from "../../platform/jsonc.ts";
import type { Project } from "../../platform/project.ts";
import { readSettingsFile, settingsFolders } from "../seat-rules.ts";
import { LOCAL_SETTINGS, readLayer, SETTINGS } from "./settings.ts";
import { userFolder } from "./setup.ts";

const MANAGED_FOLDERS: Record<string, string> = {
  darwin: "/Library/Application Support/ClaudeCode",
  win32: "C:\\Program Files\\ClaudeCode",
};
export const MANAGED_FOLDER = MANAGED_FOLDERS[process.platform] ?? "/etc/claude-code";

/** A value of the wrong type counts as absent. Passed on, it would make the client drop all the seat's settings. */
const lenient = <Schema extends v.GenericSchema>(schema: Schema) =>
  v.fallback(v.optional(schema), undefined);
const text = lenient(v.string());
const asList = (value: unknown): string[] =>
  [value].flat().filter((item) => typeof item === "string");
const list = v.optional(v.pipe(v.unknown(), v.transform(asList)), []);

/** The commands that fetch a login. */
export const LOGIN_HELPERS = {
  apiKeyHelper: text,
  proxyAuthHelper: text,
  awsAuthRefresh: text,
  awsCredentialExport: text,
  gcpAuthRefresh: text,
};

/** All that a seat takes from a settings file. Whatever else is there, now or in a later client, never reaches it. */
const schema = v.object({
  ...LOGIN_HELPERS,
  model: text,
  modelOverrides: lenient(v.record(v.string(), v.string())),
  effortLevel: lenient(v.picklist(["low", "medium", "high", "xhigh"])),
  skipWebFetchPreflight: lenient(v.boolean()),
  env: lenient(v.record(v.string(), v.pipe(v.unknown(), v.transform(String)))),
  permissions: lenient(v.object({ allow: list, ask: list, deny: list })),
  sandbox: lenient(v.object({ enabled: lenient(v.boolean()), excludedCommands: list })),
});

export interface SeatLayer extends v.InferOutput<typeof schema> {
  path: string;
  /** Where a rule's `/path` starts. */
  top: string;
  /** It came with the repository, so it is not the user's own word. */
  shared: boolean;
}

/** The client's settings files, each overriding those before it. A deny rule counts even in a file that has a stray comma. */
export async function readSeatLayers({ root, home }: Project): Promise<SeatLayer[]> {
  const layers = [await readSeatLayer(join(userFolder(), "settings.json"), userFolder(), false)];

  for (const folder of settingsFolders(root))
    layers.push(await readSeatLayer(join(folder, SETTINGS), folder, true));

  // A linked worktree has no local settings of its own at first, and goes by those of the main one.
  for (const folder of new Set([home, ...settingsFolders(root)])) {
    const path = join(folder, LOCAL_SETTINGS);
    const shared = readSettingsFile(path) !== undefined && (await isTracked(folder, path));
    layers.push(await readSeatLayer(path, folder === home ? root : folder, shared));
  }

  for (const path of managedFiles()) layers.push(await readSeatLayer(path, root, false));
  return layers.filter((layer) => layer !== undefined);
}

/** The client grants nothing from a file that it cannot read. */
export function grantsPermissions({ shared, path }: SeatLayer): boolean {
  return !shared && !readLayer(path).fault;
}

async function readSeatLayer(
  path: string,
  top: string,
  shared: boolean,
): Promise<SeatLayer | undefined> {
  const source = readSettingsFile(path);
  if (source === undefined) return undefined;

  const { success, output } = v.safeParse(schema, await parseJsonc(source, path));
  return success ? { ...output, path, top, shared } : undefined;
}

/** A repository can also bring the file through a link or a submodule, so git is asked from the file's own folder. */
async function isTracked(folder: string, path: string): Promise<boolean> {
  const spellings = [path, realPath(path)].filter((file) => isInside(folder, file));
  const listing = (file: string) =>
    gitAnswer(dirname(file), ["ls-files", "--", basename(file)]).catch(() => undefined);

  return (await Promise.all(spellings.map(listing))).some(Boolean);
}

function managedFiles(): string[] {
  const dropIns = join(MANAGED_FOLDER, "managed-settings.d");
  const names = listFolder(dropIns).filter((name) => name.endsWith(".json"));

  return [
    join(MANAGED_FOLDER, "managed-settings.json"),
    ...names.sort().map((name) => join(dropIns, name)),
  ];
}
