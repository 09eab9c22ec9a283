import { join } from "node:path";
import { readText } from "../../platform/files.ts";
import { readJson } from "../../platform/json.ts";
import { mentions } from "./content.ts";
import { GIT_EVENTS, pastedLine } from "./hook-lines.ts";
import type { HookPlace } from "./hook-places.ts";
import { lefthookLimits } from "./lefthook.ts";

/** What may keep a check that runs today from running on another day, with the way to prevent it. */
export interface HookRisk {
  problem: string;
  fix: string;
}

const SIMPLE_GIT_HOOKS = ["cjs", "js", "mjs", "json"].flatMap((end) => [
  `.simple-git-hooks.${end}`,
  `simple-git-hooks.${end}`,
]);
const GENERATED = /^#.*\b(generated|do not (edit|modify)|(created|installed|set) by)\b/im;

export function hookRisks(root: string, places: HookPlace[], script: string): HookRisk[] {
  return [
    ...simpleGitHooksRisk(root, script),
    ...lefthookLimits(root),
    ...generatedHookRisks(places, script),
  ];
}

/** It writes each hook that its settings name, and deletes all others. */
function simpleGitHooksRisk(root: string, script: string): HookRisk[] {
  const inPackage = readJson<Record<string, unknown>>(join(root, "package.json"))?.[
    "simple-git-hooks"
  ];
  const config = SIMPLE_GIT_HOOKS.find((name) => readText(join(root, name)) !== undefined);
  const text = config ? readText(join(root, config)) : JSON.stringify(inPackage, null, 1);
  if (text === undefined) return [];

  const commandOf = (event: string): string | undefined =>
    new RegExp(`${event}\\W*:\\s*.*`).exec(text)?.[0];
  const lacking = GIT_EVENTS.filter((event) => !mentions(commandOf(event), script));
  if (lacking.length === 0) return [];

  const lines = lacking.map(
    (event) =>
      `    "${event}": "${pastedLine(script)}${commandOf(event) ? "; <your command>" : ""}"`,
  );
  return [
    {
      problem: 'simple-git-hooks removes the commit check whenever it runs, as in "npm install".',
      fix: [`To keep it, put this in its settings in ${config ?? "package.json"}:`, ...lines].join(
        "\n",
      ),
    },
  ];
}

/** A manager that we do not know says in a comment that the file is its own. */
function generatedHookRisks(places: HookPlace[], script: string): HookRisk[] {
  const generated = places.filter(
    ({ manager, file }) => !manager && GENERATED.test(readText(file) ?? ""),
  );

  return generated.map(({ file }) => ({
    problem: `A tool seems to write ${file}, and may remove the commit check when it does so again.`,
    fix: `To keep it, have that tool run: ${pastedLine(script)}`,
  }));
}
