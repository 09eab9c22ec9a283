import { existsSync, realpathSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { SeatSpec } from "../../core/protocol/seat.ts";
import {
  DEPENDENCY_FOLDERS,
  matchingPaths,
  unreadableMatcher,
} from "../../features/discussions/seats/hidden.ts";
import { isInside } from "../../platform/files.ts";
import { findProgram } from "../../platform/programs.ts";
import { findProject } from "../../platform/project.ts";
import type { CodexSettings } from "./seat-settings.ts";

/** A literal path among the system's folders, which a shell needs and so a seat can read. */
const SYSTEM_PATH = /^(\/(?:etc|usr|opt|nix|Library)\/[^*?[\\]+?)(?:\/\*\*)?$/;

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
export function seatConfig(spec: SeatSpec, user: CodexSettings, rules: string): string[] {
  const { root, tools } = spec;
  const settings = {
    model: spec.model,
    model_provider: user.provider,
    model_reasoning_effort: spec.effort,
    model_instructions_file: rules,
    developer_instructions: "",

    personality: "none",
    notify: [],
    // Codex reads files through its shell. Its own read-only mode would let that read the whole disk.
    default_permissions: "four-powers-seat",
    "permissions.four-powers-seat.filesystem": {
      ":minimal": "read",
      ...(tools !== "none" && readablePaths(spec)),
    },
    approval_policy: "never",
    allow_login_shell: false,
    "shell_environment_policy.inherit": "core",
    "shell_environment_policy.set.RIPGREP_CONFIG_PATH": writeSearchOptions(spec.handouts),
    web_search: searchMode(spec, user),
    // The project's own settings can start programs.
    projects: each([root, findProject(root).home], { trust_level: "untrusted" }),
    mcp_servers: each(user.mcpServers, { enabled: false }),
    project_doc_max_bytes: 0,
    "skills.include_instructions": false,
    "agents.enabled": false,
    "features.shell_tool": tools !== "none",
    ...Object.fromEntries(FEATURES_OFF.map((name) => [`features.${name}`, false])),
  };
  return Object.entries(settings).flatMap(([key, value]) =>
    value === undefined ? [] : `${key}=${inline(value)}`,
  );
}

/** On Linux a pattern can hide only files, one by one, and a repository has too many. So the paths are listed. */
function readablePaths(spec: SeatSpec): object {
  const { root, handouts, denied } = spec;
  const hidden = matchingPaths(root, unreadableMatcher(spec));
  const named = denied.flat().flatMap((pattern) => SYSTEM_PATH.exec(pattern)?.[1] ?? []);
  const system = named.filter(
    (path) => existsSync(path) && !isInside(path, root) && !isInside(root, path),
  );

  return {
    [root]: { ".": "read", ...each(hidden, "deny") },
    ...each([handouts, ...programFiles()], "read"),
    ...each(system, "deny"),
  };
}

function searchMode({ web }: SeatSpec, { search }: CodexSettings): string {
  if (web === "off" || search === "disabled") return "disabled";
  return web === "asked" ? "live" : (search ?? "disabled");
}

/** With these, rg also searches what git ignores. */
function writeSearchOptions(folder: string): string {
  const file = join(folder, ".ripgreprc");
  const options = ["--no-ignore-vcs", ...DEPENDENCY_FOLDERS.map((name) => `--glob=!${name}`)];

  writeFileSync(file, `${options.join("\n")}\n`);
  return file;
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

function each<Value>(keys: string[], value: Value): Record<string, Value> {
  return Object.fromEntries(keys.map((key) => [key, value]));
}

/** TOML on one line, which the library does not write. */
function inline(value: unknown): string {
  if (typeof value !== "object" || Array.isArray(value)) return JSON.stringify(value);

  const pairs = Object.entries(value ?? {}).map(
    ([key, inner]) => `${JSON.stringify(key)}=${inline(inner)}`,
  );
  return `{${pairs.join()}}`;
}
