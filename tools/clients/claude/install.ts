import { join } from "node:path";
import { findBlock, withoutBlock } from "../../features/install/block.ts";
import type {
  ClientInstaller,
  InstallItem,
  InstallTarget,
  JsonEntry,
} from "../../features/install/client.ts";
import { destination } from "../../features/install/content.ts";
import { UsageError } from "../../platform/errors.ts";
import { readText } from "../../platform/files.ts";
import { agentsIn } from "../agent-files.ts";
import { checks, warnings } from "./checks.ts";
import { LOCAL_SETTINGS, SETTINGS, sharedFault } from "./settings.ts";
import { agentFolder, hookCommand, importsRules, isLinkedToRules, userFolder } from "./setup.ts";
import { WIRING } from "./wiring.ts";

/** They only read, or close a task that a reviewer has approved. A command that executes anything is never listed. */
const PRE_APPROVED = [
  "four-powers.cjs status",
  "four-powers.cjs verify",
  "four-powers.cjs accept",
  "four-powers.cjs check",
  "wait-run.cjs",
  "check-project-state.cjs",
];

export const installer: ClientInstaller = {
  title: "Claude Code",
  marks: [".claude", "CLAUDE.md", "CLAUDE.local.md"],
  userFolder,

  findAgents: async (target) => agentsIn(agentFolder(target), ".md"),

  items(target, { agents, skills }) {
    const folder = target.scope === "user" ? userFolder() : ".claude";
    const file = (path: string, content: string): InstallItem => ({
      kind: "file",
      path: join(folder, path),
      content,
    });
    const prompts = [
      ...agents.map(({ name, text }) => file(`agents/${name}.md`, text)),
      ...Object.entries(skills).map(([path, text]) => file(`skills/${path}`, text)),
    ];
    if (target.scope === "user") return prompts;
    return [...prompts, ...importItem(target), ...settingsItems(target), ignoreItem(target)];
  },

  nextSteps: () => [
    'Start "claude" in the top folder, or restart it, and trust the folder if it asks.',
  ],
  warnings,
  checks,
};

/** Any CLAUDE.md, even one that appears later or in a folder above, hides AGENTS.md. So it is always imported. */
function importItem({ root }: InstallTarget): InstallItem[] {
  const text = readText(join(root, "CLAUDE.md")) ?? "";
  const block = findBlock(text, "CLAUDE.md");
  if (isLinkedToRules(root) || importsRules(block ? withoutBlock(text, block) : text)) return [];

  return [{ kind: "block", path: "CLAUDE.md", content: "@AGENTS.md" }];
}

/**
 * While the client drops the shared file, the personal one carries the same entries. It runs equal hooks once, so
 * nothing is logged twice when the shared file is repaired. The next `init` then takes the copy out.
 */
function settingsItems(target: InstallTarget): InstallItem[] {
  const { root } = target;
  if (destination(join(root, SETTINGS)) === destination(join(userFolder(), "settings.json")))
    throw new UsageError(
      `${SETTINGS} links to your settings for all projects, where the hooks would fail. Replace the link with a copy.`,
    );

  const entries = [...hookEntries(target), ...permissionEntries(target)];
  const shared: InstallItem = { kind: "json", path: SETTINGS, entries };
  const local: InstallItem = { kind: "json", path: LOCAL_SETTINGS, entries };
  if (sharedFault(root)) return [shared, local];

  // After a teammate's init, the manifest no longer lists this clone's copy.
  const hasCopy = readText(join(root, LOCAL_SETTINGS))?.includes(
    `/${target.bundles}/four-powers.cjs\\" hook claude`,
  );
  return hasCopy ? [shared, { ...local, entries: [] }] : [shared];
}

/** The client leaves its agents' worktrees here, and "git add -A" would commit each as an embedded repository. */
function ignoreItem({ root }: InstallTarget): InstallItem {
  const content = `/worktrees/${sharedFault(root) ? "\n/settings.local.json" : ""}`;
  return { kind: "block", path: ".claude/.gitignore", content, first: true };
}

function hookEntries(target: InstallTarget): JsonEntry[] {
  const groups = new Map<string, { event: string; matcher?: string; hooks: object[] }>();
  for (const { event, matcher, ...condition } of WIRING) {
    const group = groups.get(`${event} ${matcher}`) ?? {
      event,
      ...(matcher && { matcher }),
      hooks: [],
    };
    group.hooks.push({ type: "command", command: hookCommand(target), ...condition });
    groups.set(`${event} ${matcher}`, group);
  }
  return [...groups.values()].map(({ event, ...value }) => ({ at: ["hooks", event], value }));
}

function permissionEntries({ bundles }: InstallTarget): JsonEntry[] {
  return PRE_APPROVED.map((command) => ({
    at: ["permissions", "allow"],
    value: `Bash(node ${bundles}/${command} *)`,
  }));
}
