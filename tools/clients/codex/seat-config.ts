import { existsSync, realpathSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import type { SeatSpec } from "../../core/protocol/seat.ts";
import { matcher } from "../../features/discussions/seats/hidden.ts";
import { readText } from "../../platform/files.ts";
import { findProgram } from "../../platform/programs.ts";
import { findProject } from "../../platform/project.ts";
import { userFolder } from "./home.ts";

/** A command line has room for only so many. A folder with more is hidden whole. */
const MAX_HIDDEN = 500;

const FEATURES_OFF = [
  "hooks",
  "plugins",
  "apps",
  "memories",
  "goals",
  "image_generation",
  "view_image",
  "shell_snapshot",
];

/** The settings that make a run of Codex a seat, each as `key=value`. The user's own keep the login and the provider. */
export async function seatConfig(spec: SeatSpec, rules: string): Promise<string[]> {
  const { root, handouts, tools } = spec;
  const hidden = tools === "none" ? [] : await hiddenPaths(root, matcher(spec.hidden));
  const readable = { [root]: { ".": "read", ...each(hidden, "deny") }, ...each([handouts, ...programFiles()], "read") };
  const settings = {
    model: spec.model,
    model_reasoning_effort: spec.effort,
    model_instructions_file: rules,
    developer_instructions: "",
    // Codex reads files through its shell. Its own read-only mode would let that read the whole disk.
    default_permissions: "four-powers-seat",
    "permissions.four-powers-seat.filesystem": { ":minimal": "read", ...(tools !== "none" && readable) },
    approval_policy: "never",
    allow_login_shell: false,
    "shell_environment_policy.inherit": "core",
    web_search: tools === "web" ? "live" : "disabled",
    // The project's own settings can start programs.
    projects: each([root, findProject(root).home], { trust_level: "untrusted" }),
    mcp_servers: each(await mcpServers(), { enabled: false }),
    project_doc_max_bytes: 0,
    "skills.include_instructions": false,
    "agents.enabled": false,
    "features.shell_tool": tools !== "none",
    ...Object.fromEntries(FEATURES_OFF.map((name) => [`features.${name}`, false])),
  };
  return Object.entries(settings).flatMap(([key, value]) => (value === undefined ? [] : `${key}=${inline(value)}`));
}

/** On Linux a pattern can hide only files, one by one, and a repository has too many. So the paths are listed. */
async function hiddenPaths(root: string, isHidden: (path: string) => boolean, folder = ""): Promise<string[]> {
  const entries = await readdir(join(root, folder), { withFileTypes: true }).catch(() => []);
  const found = entries.map((entry) => {
    const path = folder + entry.name;
    // The sandbox cannot cover a link. What it leads to is judged by its own path.
    if (isHidden(path)) return entry.isSymbolicLink() ? [] : [path];
    return entry.isDirectory() ? hiddenPaths(root, isHidden, `${path}/`) : [];
  });
  const paths = (await Promise.all(found)).flat();
  return folder && paths.length > MAX_HIDDEN ? [folder.slice(0, -1)] : paths;
}

/** The sandbox runs Codex's own program again, so it must be able to read that. */
function programFiles(): string[] {
  const onPath = findProgram("codex");
  if (!onPath) return [];
  const file = realpathSync(onPath);
  const packages = /^.*?\/node_modules\//.exec(file)?.[0];
  const paths = packages
    ? [join(packages, "@openai"), join(packages, ".pnpm")]
    : [file, join(file, "../../codex-path")];
  return paths.filter(existsSync).map((path) => realpathSync(path));
}

/** No setting turns them all off. */
async function mcpServers(): Promise<string[]> {
  const { parse } = await import("smol-toml");
  return Object.keys(parse(readText(join(userFolder(), "config.toml")) ?? "").mcp_servers ?? {});
}

function each<Value>(keys: string[], value: Value): Record<string, Value> {
  return Object.fromEntries(keys.map((key) => [key, value]));
}

/** TOML on one line, which the library does not write. */
function inline(value: unknown): string {
  if (typeof value !== "object") return JSON.stringify(value);
  const pairs = Object.entries(value ?? {}).map(([key, inner]) => `${JSON.stringify(key)}=${inline(inner)}`);
  return `{${pairs.join()}}`;
}
