import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Driver, SeatSpec } from "../../core/protocol/seat.ts";
import { DEPENDENCY_FOLDERS } from "../../features/discussions/seats/hidden.ts";
import { readSeatLayers } from "./seat-layers.ts";
import {
  type ClaudeRules,
  deniedPaths,
  limitsWeb,
  rulesOf,
  seatPermissions,
} from "./seat-permissions.ts";
import { type ClaudeProvider, providerOf } from "./seat-provider.ts";
import { StreamConversation } from "./seat-stream.ts";

const ENV = {
  // Otherwise "@path" in a prompt attaches that file, and prompts hold other people's text.
  CLAUDE_CODE_DISABLE_ATTACHMENTS: "1",
  CLAUDE_CODE_DISABLE_CLAUDE_MDS: "1",
  CLAUDE_CODE_DISABLE_AUTO_MEMORY: "1",
  // The client then outlasts an overload with its conversation intact, and announces each wait, however long.
  CLAUDE_CODE_RETRY_WATCHDOG: "1",
  CLAUDE_CODE_MAX_RETRIES: undefined,
  // Each of these would change a seat's tools or its voice.
  CLAUDE_CODE_SIMPLE: undefined,
  CLAUDE_CODE_AGENT: undefined,
  CLAUDE_CODE_BRIEF: undefined,
  CLAUDE_CODE_COORDINATOR_MODE: undefined,
  CLAUDE_CODE_PLUGIN_DIRS: undefined,
};

const MAX_ARGUMENT = 4000;

const LOGIN = 'Run "claude auth login", or set ANTHROPIC_API_KEY.';
const WITHHELD_TOKEN =
  "If this session logs in with CLAUDE_CODE_OAUTH_TOKEN, Claude Code withholds that from its shell, so no seat can have it. " +
  'Ask the user to run "claude auth login", to set ANTHROPIC_API_KEY or an apiKeyHelper, or to run this command in their own terminal.';

const SANDBOX_ADVICE =
  "The Claude Code sandbox keeps a seat from its provider. Run this command outside the sandbox, with the user's approval, " +
  'or have the user add it to "sandbox.excludedCommands".';

/**
 * The search tool skips what git ignores, unless a glob names it. The first glob here names every folder. A glob
 * overrides a file type, so the types that runs write become globs, and a search for any other is left as it is.
 */
const SEARCH_HOOK = `const input = JSON.parse(require("node:fs").readFileSync(0, "utf8")).tool_input;
const skipped = ${JSON.stringify(DEPENDENCY_FOLDERS.map((folder) => `!${folder}`))};
const isOutput = ["log", "txt", "csv", "json", "jsonl"].includes(input.type);
const wanted = input.glob || (isOutput ? "*." + input.type : "");
const globs = ["*/", ...(wanted && !wanted.startsWith("!") ? [] : ["*"]), wanted, "!.git", ...skipped];
const updatedInput = { ...input, glob: globs.filter(Boolean).join(" ") };
if (!input.type || isOutput) console.log(JSON.stringify({ hookSpecificOutput: { hookEventName: "PreToolUse", updatedInput } }));
`;

export const driver: Driver = {
  // An editor's extension brings its own copy, which need not be on PATH.
  program: process.env.CLAUDE_CODE_EXECPATH || "claude",
  login: isHost() && !process.env.ANTHROPIC_API_KEY ? WITHHELD_TOKEN : LOGIN,
  streams: true,
  isHost,
  sandboxAdvice: () => (isHost() && process.env.SANDBOX_RUNTIME ? SANDBOX_ADVICE : undefined),

  async readSetup(project) {
    const layers = await readSeatLayers(project);
    const rules = rulesOf(layers);
    const provider = providerOf(layers);

    return {
      denied: deniedPaths(rules, project.root),
      limitsWeb: limitsWeb(rules),
      model: provider.model,
      obstacle: () => provider.obstacle,
      open(spec, launch) {
        const env = { ...provider.env, ...ENV, CLAUDE_CODE_TMPDIR: spec.scratch, PWD: spec.root };
        return new StreamConversation(launch(flags(spec, rules, provider), env));
      },
    };
  },
};

function isHost(): boolean {
  return Boolean(process.env.CLAUDE_CODE_SESSION_ID || process.env.CLAUDECODE);
}

function flags(spec: SeatSpec, rules: ClaudeRules, provider: ClaudeProvider): string[] {
  const { tools, permissions } = seatPermissions(rules, spec);
  const options = {
    "input-format": "stream-json",
    "output-format": "stream-json",
    tools: tools.join(),
    // The client reads no settings but ours, which hold what a seat takes from the others.
    "setting-sources": "",
    settings: settingsArgument(spec.scratch, provider, permissions),
    "permission-mode": "dontAsk",
    "add-dir": spec.handouts,
    "system-prompt": spec.system,
    "json-schema": JSON.stringify(spec.schema),
    "max-budget-usd": String(spec.maxCost),
    model: spec.model,
    effort: spec.effort,
  };

  // Where an administrator sets allowManagedPermissionRulesOnly, the client heeds deny rules only as flags.
  const denials = permissions.deny.map(
    (rule) => `--disallowed-tools=${withoutInnerBrackets(rule)}`,
  );

  return [
    "--print",
    "--verbose",
    "--include-partial-messages",
    "--strict-mcp-config",
    "--no-session-persistence",
    "--disable-slash-commands",
    ...Object.entries(options).flatMap(([name, value]) =>
      value === undefined ? [] : `--${name}=${value}`,
    ),
    ...denials,
  ];
}

/** In a flag, a rule ends at its first closing bracket. A wildcard for one character stands in for those of a path. */
function withoutInnerBrackets(rule: string): string {
  return rule.replace(/(?<=\(.*)[()](?=.*\)$)/g, "?");
}

/** The settings themselves, or a file of them where a command line will not do. */
function settingsArgument(folder: string, provider: ClaudeProvider, permissions: object): string {
  const script = join(folder, "search-hook.cjs");
  writeFileSync(script, SEARCH_HOOK);

  const hook = { type: "command", command: process.execPath, args: [script] };
  const hooks = { PreToolUse: [{ matcher: "Grep", hooks: [hook] }] };
  const settings = JSON.stringify({ ...provider.settings, permissions, hooks });

  // A login helper's command may hold a key, and other users can read a command line.
  if (!provider.hasHelper && settings.length < MAX_ARGUMENT) return settings;

  const file = join(folder, "settings.json");
  writeFileSync(file, settings);
  return file;
}
