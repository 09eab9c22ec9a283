import { homedir } from "node:os";
import { join } from "node:path";
import { findBlock, withoutBlock } from "../../install/block.ts";
import type { ClientInstaller, Item, JsonEntry, Target } from "../../install/client.ts";
import { destination } from "../../install/content.ts";
import { readText } from "../../platform/files.ts";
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
    return [...prompts, ...importItem(target), { kind: "json", path: ".claude/settings.json", entries }];
  },

  nextSteps: ({ scope }) => [
    scope === "user"
      ? "Restart Claude Code. For the rules, the archive and the gates, also run init in each project."
      : 'Start "claude" in the top folder, or restart it, and trust the folder if it asks.',
  ],

  checks: async () => [],
};

function userFolder(): string {
  return process.env.CLAUDE_CONFIG_DIR || join(homedir(), ".claude");
}

/** Any CLAUDE.md, even one that appears later or in a folder above, hides AGENTS.md. So it is always imported. */
function importItem({ root }: Target): Item[] {
  const path = join(root, "CLAUDE.md");
  const text = readText(path) ?? "";
  const block = findBlock(text, "CLAUDE.md");
  const isLinked = destination(path) === destination(join(root, "AGENTS.md"));
  if (isLinked || importsRules(block ? withoutBlock(text, block) : text)) return [];
  return [{ kind: "block", path: "CLAUDE.md", content: "@AGENTS.md" }];
}

function importsRules(text: string): boolean {
  const prose = text.replace(/^ *(```|~~~)[\s\S]*?(^ *\1|$(?![\s\S]))|<!--[\s\S]*?-->|`[^`\n]*`/gm, "");
  return /^(?! {4}|\t)(.*\s)?@(\.\/)?AGENTS\.md(\s|$)/m.test(prose);
}

/** A shell command and not `args`, which other clients that read these hooks do not know. */
function hookCommand({ bundles }: Target): string {
  return `node "$CLAUDE_PROJECT_DIR/${bundles}/four-powers.cjs" hook claude`;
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
