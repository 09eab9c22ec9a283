import { join } from "node:path";
import { findBlock, withoutBlock } from "../../install/block.ts";
import type { ClientInstaller, Item, JsonEntry, Target } from "../../install/client.ts";
import { readText } from "../../platform/files.ts";
import { checks, syntaxWarnings } from "./checks.ts";
import { hookCommand, importsRules, isLinkedToRules, SETTINGS, userFolder } from "./setup.ts";
import { WIRING } from "./wiring.ts";

/** They only read, or close a task that a reviewer has approved. */
const PRE_APPROVED = [
  "four-powers.cjs status",
  "four-powers.cjs verify",
  "four-powers.cjs accept",
  "wait-run.cjs",
  "check-project-state.cjs",
];

export const installer: ClientInstaller = {
  title: "Claude Code",
  marks: [".claude", "CLAUDE.md", "CLAUDE.local.md"],
  userFolder,

  items(target, { agents, skills }) {
    const folder = target.scope === "user" ? userFolder() : ".claude";
    const file = (path: string, content: string): Item => ({ kind: "file", path: join(folder, path), content });
    const prompts = [
      ...agents.map(({ role, text }) => file(`agents/${role}.md`, text)),
      ...Object.entries(skills).map(([path, text]) => file(`skills/${path}`, text)),
    ];
    if (target.scope === "user") return prompts;
    const entries = [...hookEntries(target), ...permissionEntries(target)];
    return [...prompts, ...importItem(target), { kind: "json", path: SETTINGS, entries }];
  },

  nextSteps: ({ scope }) => [
    scope === "user"
      ? "Restart Claude Code. For the rules, the archive and the gates, also run init in each project."
      : 'Start "claude" in the top folder, or restart it, and trust the folder if it asks.',
  ],

  warnings: syntaxWarnings,
  checks,
};

/** Any CLAUDE.md, even one that appears later or in a folder above, hides AGENTS.md. So it is always imported. */
function importItem({ root }: Target): Item[] {
  const text = readText(join(root, "CLAUDE.md")) ?? "";
  const block = findBlock(text, "CLAUDE.md");
  if (isLinkedToRules(root) || importsRules(block ? withoutBlock(text, block) : text)) return [];
  return [{ kind: "block", path: "CLAUDE.md", content: "@AGENTS.md" }];
}

function hookEntries(target: Target): JsonEntry[] {
  const groups = new Map<string, { event: string; matcher?: string; hooks: object[] }>();
  for (const { event, matcher, ...condition } of WIRING) {
    const group = groups.get(`${event} ${matcher}`) ?? { event, ...(matcher && { matcher }), hooks: [] };
    group.hooks.push({ type: "command", command: hookCommand(target), ...condition });
    groups.set(`${event} ${matcher}`, group);
  }
  return [...groups.values()].map(({ event, ...value }) => ({ at: ["hooks", event], value }));
}

function permissionEntries({ bundles }: Target): JsonEntry[] {
  return PRE_APPROVED.map((command) => ({ at: ["permissions", "allow"], value: `Bash(node ${bundles}/${command} *)` }));
}
