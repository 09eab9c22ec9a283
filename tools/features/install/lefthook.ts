import { existsSync } from "node:fs";
import { join } from "node:path";
import { readText } from "../../platform/files.ts";
import { findBlock, withoutBlock } from "./block.ts";
import type { InstallItem } from "./client.ts";
import { mentions } from "./content.ts";
import type { HookRisk } from "./hook-risks.ts";
import { runInGitShell } from "./shell.ts";

const EXTENSION = ".githooks/lefthook-four-powers.yml";
const CONFIGS = ["", "-local"].flatMap((local) =>
  ["lefthook", ".lefthook", ".config/lefthook"].flatMap((name) =>
    ["yml", "yaml", "toml", "json", "jsonc"].map((end) => `${name}${local}.${end}`),
  ),
);

/**
 * lefthook writes its hook files anew, so we join through its settings. A new last key is safe in any YAML map that
 * lacks it. Every other case is left to the user.
 */
export function lefthookItems(root: string, script: string): InstallItem[] {
  const [config = ""] = lefthookConfigs(root);
  if (!/lefthook\.ya?ml$/.test(config)) return [];

  const text = readText(join(root, config)) ?? "";
  const block = findBlock(text, config);
  const theirs = block ? withoutBlock(text, block) : text;
  const isPlainMap = /^\w[\w-]*:/m.test(theirs) || !/^\s*[^#\s]/m.test(theirs);
  if (!isPlainMap || /^["']?extends\b|^\.\.\.|^\{/m.test(theirs) || mentions(theirs, script))
    return [];

  return [
    { kind: "file", path: EXTENSION, content: `${lefthookLines("pre-commit", script)}\n` },
    { kind: "block", path: config, content: `extends:\n  - ${EXTENSION}` },
  ];
}

/** What to add by hand, in the language of the settings file. */
export function lefthookAdvice(root: string, event: string, script: string): string {
  const [config = "lefthook.yml"] = lefthookConfigs(root);
  const lines = {
    toml: `[${event}.commands.four-powers]\nrun = "${guardedCall(script)}"`,
    json: `"${event}": { "commands": { "four-powers": { "run": "${guardedCall(script)}" } } },`,
  }[/toml|json/.exec(config)?.[0] ?? ""];
  return `Add this to ${config}:\n${(lines ?? lefthookLines(event, script)).replace(/^/gm, "    ")}`;
}

/** Whether lefthook's settings run our script at this event. */
export function lefthookRuns(root: string, event: string, script: string): boolean {
  const texts = lefthookConfigs(root).map((config) => readText(join(root, config)) ?? "");
  if (texts.some((text) => mentions(text, EXTENSION)))
    texts.push(readText(join(root, EXTENSION)) ?? "");

  const sections = texts.flatMap(sectionsOf);
  return sections.some((section) => mentions(section, event) && mentions(section, script));
}

/** Keys on the whole pre-commit hook, which lefthook applies to our command too. */
export function lefthookLimits(root: string): HookRisk[] {
  return lefthookConfigs(root).flatMap((config) => {
    const hook = sectionsOf(readText(join(root, config)) ?? "").find((text) =>
      /^\[?pre-commit[:\]]/.test(text),
    );
    const indent = /\n( *)\w/.exec(hook ?? "")?.[1];
    const keys = hook?.match(new RegExp(`(?<=^${indent})(exclude|skip|only)(?= *[:=])`, "gm"));
    if (!keys) return [];

    return {
      problem: `${config} sets ${keys.join(" and ")} on the whole pre-commit hook, so lefthook skips the check there too.`,
      fix: "To have it run on every commit, move that setting to your own commands.",
    };
  });
}

/** lefthook's merged settings for this event as JSON, with no job but ours. `hook` knows how to find the program. */
export async function lefthookWithOnly(
  root: string,
  hook: string,
  event: string,
  script: string,
): Promise<string | undefined> {
  const call = new RegExp(`lefthook run "?${event}\\b.*`);
  if (!call.test(hook)) return undefined;

  const { stdout } = await runInGitShell(hook.replace(call, "lefthook dump --format json"), [], {
    cwd: root,
  });
  if (!stdout.startsWith("{")) return undefined;

  const {
    commands = {},
    jobs = [],
    scripts: _scripts,
    setup: _setup,
    ...limits
  } = JSON.parse(stdout)[event] ?? {};
  const isOurs = (job: unknown): boolean => mentions((job as { run?: string }).run, script);
  const ours = {
    commands: Object.fromEntries(Object.entries(commands).filter(([, job]) => isOurs(job))),
    jobs: jobs.filter(isOurs),
  };

  return JSON.stringify({
    skip_lfs: true,
    no_auto_install: true,
    output: ["summary", "skips"],
    [event]: { ...limits, ...ours },
  });
}

/** The top-level keys of a YAML file, or the tables of a TOML file, each with its lines. */
function sectionsOf(text: string): string[] {
  return text.split(/^(?=[\w[])(?![\w-]+ *=)/m);
}

function lefthookConfigs(root: string): string[] {
  return CONFIGS.filter((config) => existsSync(join(root, config)));
}

function lefthookLines(event: string, script: string): string {
  return `${event}:\n  commands:\n    four-powers:\n      run: ${guardedCall(script)}`;
}

/** A line that the user pasted outlives the kit, and must then do nothing. */
function guardedCall(script: string): string {
  return `test ! -f ${script} || sh ${script}`;
}
