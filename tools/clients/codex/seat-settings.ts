import { homedir } from "node:os";
import { join } from "node:path";
import type { PathRules, SeatObstacle } from "../../core/protocol/seat.ts";
import { explain } from "../../platform/errors.ts";
import { listFolder } from "../../platform/files.ts";
import type { Project } from "../../platform/project.ts";
import {
  anchoredAnywhere,
  lastMatchWins,
  mergeLayers,
  type OrderedRule,
  readSettingsFile,
  settingsFolders,
} from "../seat-rules.ts";
import { userFolder } from "./home.ts";
import { hostSession } from "./seat-sessions.ts";

const SYSTEM_FOLDER = "/etc/codex";
const BUILT_IN_PROVIDERS = ["openai", "ollama", "lmstudio", "amazon-bedrock"];
const WORKSPACE_KEYS = [":workspace_roots", ":project_roots"];
const READING_COMMAND = /\b(cat|head|tail|less|more|nl|sed|awk|grep|rg)\b/;

interface CodexConfig {
  model?: string;
  model_provider?: string;
  model_providers?: Record<string, unknown>;
  web_search?: string;
  cli_auth_credentials_store?: string;
  mcp_servers?: Record<string, unknown>;
  projects?: Record<string, { trust_level?: string }>;
  default_permissions?: string;
  permissions?: Record<string, PermissionProfile>;
}

interface PermissionProfile {
  extends?: string;
  /** An access such as `read` or `deny` for each path, or a table of them for the paths below it. */
  filesystem?: Record<string, string | number | Record<string, string>>;
}

/** What an administrator enforces. */
interface Requirements {
  permissions?: { filesystem?: { deny_read?: string[] } };
}

/** What a seat takes from the settings. A project's count for its model and its limits, and for nothing else. */
export interface CodexSettings {
  model?: string;
  provider?: string;
  /** The user's own choice of `web_search`, as far as the project does not narrow it. */
  search?: string;
  mcpServers: string[];
  loginIsInFile: boolean;
  denied: PathRules[];
  obstacle?: SeatObstacle;
}

export async function readCodexSettings({ root, home }: Project): Promise<CodexSettings> {
  const ownFolders = [SYSTEM_FOLDER, userFolder()];
  const projectFolders = settingsFolders(root).map((folder) => join(folder, ".codex"));
  const own = mergeLayers(await Promise.all(ownFolders.map(readConfig)));
  const all = mergeLayers([own, ...(await Promise.all(projectFolders.map(readConfig)))]);

  const isTrusted = (own.projects?.[root] ?? own.projects?.[home])?.trust_level === "trusted";
  const session = hostSession();
  const commandRules = [...ownFolders, ...projectFolders].flatMap((folder) =>
    forbiddenPaths(folder, root),
  );
  const required = await readToml<Requirements>(join(SYSTEM_FOLDER, "requirements.toml"));
  const managedRules = (required?.permissions?.filesystem?.deny_read ?? []).flatMap((path) =>
    treeRules(SYSTEM_FOLDER, path, true),
  );

  return {
    model: session?.model ?? (isTrusted ? all : own).model,
    provider: session?.provider,
    search: searchMode(own.web_search, all.web_search),
    mcpServers: Object.keys(own.mcp_servers ?? {}),
    loginIsInFile: (own.cli_auth_credentials_store ?? "file") === "file",
    // A project may select a looser profile, so the user's own is applied too.
    denied: [
      ...profileRules(own, root),
      ...profileRules(all, root),
      ...lastMatchWins([...commandRules, ...managedRules]),
    ],
    obstacle: unknownProvider(session?.provider, own),
  };
}

async function readConfig(folder: string): Promise<CodexConfig> {
  return (await readToml<CodexConfig>(join(folder, "config.toml"))) ?? {};
}

async function readToml<Content>(file: string): Promise<Content | undefined> {
  const source = readSettingsFile(file);
  if (source === undefined) return undefined;

  const { parse } = await import("smol-toml");
  try {
    return parse(source, { integersAsBigInt: "asNeeded" }) as Content;
  } catch (error) {
    throw new Error(`${file}: ${explain(error).split("\n")[0]}. Repair it and try again.`);
  }
}

function searchMode(own?: string, merged?: string): string | undefined {
  if (merged === "disabled") return merged;
  return own === "live" ? merged : own;
}

function unknownProvider(provider: string | undefined, own: CodexConfig): SeatObstacle | undefined {
  if (!provider || BUILT_IN_PROVIDERS.includes(provider) || own.model_providers?.[provider])
    return undefined;

  return {
    problem: `This Codex session uses the provider "${provider}", which came from a profile or a flag, so a seat cannot reach it. Nothing was sent.`,
    fix: `Define [model_providers.${provider}] in ${join(userFolder(), "config.toml")}.`,
  };
}

/** In a profile the longer path wins, and a glob wins over any. What no entry allows is denied. */
function profileRules(config: CodexConfig, root: string): PathRules[] {
  const entries = Object.entries(accessByPath(config, config.default_permissions, root));
  const rank = (path: string): number =>
    /[*?[]/.test(path) ? Number.MAX_SAFE_INTEGER : path.length;

  const ordered = entries.sort(([a], [b]) => rank(a) - rank(b));
  return lastMatchWins(
    ordered.flatMap(([path, access]) => treeRules(root, path, /^(deny|none)$/.test(access))),
  );
}

function accessByPath(
  config: CodexConfig,
  name: string | undefined,
  root: string,
): Record<string, string> {
  const { [name ?? ""]: profile, ...others } = config.permissions ?? {};
  if (!profile) return { "/": "read", ...(name === ":workspace" && { [root]: "read" }) };

  // Each profile is used once, so a circle of them ends.
  const inherited = profile.extends
    ? accessByPath({ permissions: others }, profile.extends, root)
    : { "/": "deny" };
  const entries = Object.entries(profile.filesystem ?? {}).flatMap(([key, value]) => {
    const base = WORKSPACE_KEYS.includes(key)
      ? root
      : key.replace(/^:root$/, "/").replace(/^~/, homedir());
    if (base.startsWith(":") || typeof value === "number") return [];

    const below = typeof value === "string" ? { ".": value } : value;
    return Object.entries(below).map(([path, access]) => [join(base, path), access]);
  });
  return { ...inherited, ...Object.fromEntries(entries) };
}

/** A seat cannot load the command rules, whose "allow" would open its sandbox. So a path that one forbids reading is hidden. */
function forbiddenPaths(folder: string, root: string): OrderedRule[] {
  const files = listFolder(join(folder, "rules")).filter((name) => name.endsWith(".rules"));
  const source = files.map((name) => readSettingsFile(join(folder, "rules", name))).join("\n");

  return source.split(/\bprefix_rule\s*\(/).flatMap((rule) => {
    const pattern = /pattern\s*=\s*\[((?:[^[\]]|\[[^[\]]*\])*)\]/.exec(rule)?.[1] ?? "";
    if (!/decision\s*=\s*["'](forbidden|prompt)/.test(rule) || !READING_COMMAND.test(pattern))
      return [];

    const words = [...pattern.matchAll(/["']([^"']+)["']/g)].flatMap((match) => match[1] ?? []);
    return words.slice(1).flatMap((path) => treeRules(root, path, true));
  });
}

function treeRules(root: string, path: string, denies: boolean): OrderedRule[] {
  const patterns = anchoredAnywhere(root, path).flatMap((pattern) => [pattern, `${pattern}/**`]);
  return patterns.filter(Boolean).map((pattern) => ({ pattern, denies }));
}
