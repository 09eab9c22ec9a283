import { homedir } from "node:os";
import { dirname, join, parse, resolve } from "node:path";

import { parseFrontMatter } from "../../platform/front-matter.ts";
import { parseJsonc } from "../../platform/jsonc.ts";
import type { Project } from "../../platform/project.ts";
import { mergeLayers, readSettingsFile, settingsFolders } from "../seat-rules.ts";

const FILE_NAMES = ["opencode.json", "opencode.jsonc"];
const MANAGED_FOLDERS: Record<string, string> = {
  darwin: "/Library/Application Support/opencode",
  win32: "C:\\ProgramData\\opencode",
};

/** An action such as `deny` for each tool, or for each pattern of its subject. */
export type PermissionTable = Record<string, string | Record<string, string>>;

export interface AgentConfig {
  model?: string;
  permission?: PermissionTable;
  /** The older spelling of `permission`. */
  tools?: Record<string, boolean>;
}

export interface ProviderConfig {
  npm?: string;
  models?: Record<string, { provider?: { npm?: string } }>;
}

/** What a seat takes from OpenCode's settings. */
export interface OpenCodeConfig extends AgentConfig {
  provider?: Record<string, ProviderConfig>;
  enabled_providers?: string[];
  disabled_providers?: string[];
  default_agent?: string;
  agent?: Record<string, AgentConfig>;
}

export interface OpenCodeLayers {
  /** The user's own settings. */
  own: OpenCodeConfig;
  /** The same with the project's, in the client's order. */
  all: OpenCodeConfig;
  /** What the user gave in OPENCODE_CONFIG_CONTENT, which a seat needs for itself. */
  inline: OpenCodeConfig;
}

/** The files are read here, since to ask the client would run the project's plugins. */
export async function readOpenCodeLayers({ root, gitDir }: Project): Promise<OpenCodeLayers> {
  const { OPENCODE_CONFIG, OPENCODE_CONFIG_DIR, OPENCODE_CONFIG_CONTENT, OPENCODE_PERMISSION } =
    process.env;
  const userFolder = join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "opencode");
  // Outside a repository, the client looks in every folder above.
  const folders = settingsFolders(gitDir ? root : parse(root).root);
  const settingsIn = (folder: string): string[] => FILE_NAMES.map((name) => join(folder, name));

  const before = await readFiles([
    join(userFolder, "config.json"),
    ...settingsIn(userFolder),
    OPENCODE_CONFIG,
  ]);
  const dotFolders = folders.toReversed().map((folder) => join(folder, ".opencode"));
  const project = await readFiles([...folders, ...dotFolders].flatMap(settingsIn));
  const laterFolders = [
    join(homedir(), ".opencode"),
    ...(OPENCODE_CONFIG_DIR ? [OPENCODE_CONFIG_DIR] : []),
  ];
  const inline = await parseConfig(OPENCODE_CONFIG_CONTENT ?? "", "OPENCODE_CONFIG_CONTENT", root);
  const after = [
    ...(await readFiles(laterFolders.flatMap(settingsIn))),
    inline,
    ...(await readFiles(settingsIn(MANAGED_FOLDERS[process.platform] ?? "/etc/opencode"))),
    await parseConfig(
      `{"permission": ${OPENCODE_PERMISSION || "{}"}}`,
      "OPENCODE_PERMISSION",
      root,
    ),
  ];

  return {
    own: withMainAgent(mergeLayers([...before, ...after]), [userFolder, ...laterFolders]),
    all: withMainAgent(mergeLayers([...before, ...project, ...after]), [
      userFolder,
      ...dotFolders,
      ...laterFolders,
    ]),
    inline,
  };
}

/** The agent that the user talks to. Its model and its rules come on top of the general ones. */
export function mainAgent({ agent, default_agent: name = "build" }: OpenCodeConfig): AgentConfig {
  return agent?.[name] ?? {};
}

function withMainAgent(config: OpenCodeConfig, folders: string[]): OpenCodeConfig {
  const name = config.default_agent ?? "build";
  const files = folders.flatMap((folder) =>
    ["agent", "agents"].map((kind) => join(folder, kind, `${name}.md`)),
  );
  const fromFiles = files.map((file) => parseFrontMatter(readSettingsFile(file) ?? "", file).data);

  return {
    ...config,
    agent: { [name]: mergeLayers([mainAgent(config), ...fromFiles].map(withPermissionTable)) },
  };
}

function readFiles(files: (string | undefined)[]): Promise<OpenCodeConfig[]> {
  return Promise.all(
    files.flatMap((file) =>
      file ? parseConfig(readSettingsFile(file) ?? "", file, dirname(file)) : [],
    ),
  );
}

/** As the client does, it fills in `{env:NAME}` and `{file:path}` first. */
async function parseConfig(source: string, name: string, folder: string): Promise<OpenCodeConfig> {
  const content = (path: string): string =>
    readSettingsFile(resolve(folder, path.replace(/^~(?=\/)/, homedir()))) ?? "";
  const text = source
    .replace(/\{env:([^}]+)\}/g, (_, variable) => process.env[variable] ?? "")
    .replace(/\{file:([^}]+)\}/g, (_, path) => JSON.stringify(content(path).trim()).slice(1, -1));

  return withPermissionTable((await parseJsonc(text, name)) as OpenCodeConfig);
}

/** `"permission": "allow"` is short for a table. */
function withPermissionTable<Config extends AgentConfig>(config: Config): Config {
  const { permission } = config;
  return typeof permission === "string" ? { ...config, permission: { "*": permission } } : config;
}
