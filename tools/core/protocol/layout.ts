import { ROLES } from "./names.ts";

/** Where the kit's files are in a user's project. */
export const SETTINGS_FILE = "four-powers.json";
export const NOTES = "docs/notes";
export const STATE_FILE = `${NOTES}/project_state.md`;
export const LOG_FILE = `${NOTES}/project_log.md`;
export const RECORDS = `${NOTES}/tasks`;
export const WORKSPACE = "workspace";
export const BUNDLES = "tools/session";
export const COPILOT_HOOKS = ".github/hooks/four-powers.json";

/** How prompts and messages spell a command of the installed kit, from the project's top folder. */
export const KIT = `node ${BUNDLES}/four-powers.cjs`;

const AGENT_FILES = ROLES.flatMap((role) => [`${role}.*`, `four-powers-${role}.*`]);

/** The kit's own settings, prompts and hooks, from the top folder. A task that changes one needs the senior reviewer. */
export const KIT_FILES = [
  SETTINGS_FILE,
  "AGENTS.md",
  "CLAUDE.md",
  `${BUNDLES}/*.cjs`,
  `${BUNDLES}/vendor/*.cjs`,
  ".githooks/**",
  ".claude/settings.json",
  ".codex/hooks.json",
  ".codex/config.toml",
  ".opencode/plugins/four-powers.*",
  COPILOT_HOOKS,
  ...[".claude", ".codex", ".opencode", ".github"].flatMap((top) =>
    AGENT_FILES.map((file) => `${top}/agents/${file}`),
  ),
  ...[".claude", ".agents"].flatMap((top) => [
    `${top}/skills/room/**`,
    `${top}/skills/committee/**`,
  ]),
];
