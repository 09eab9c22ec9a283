import { homedir } from "node:os";
import { join } from "node:path";
import type { InstallTarget } from "../../features/install/client.ts";
import { destination } from "../../features/install/content.ts";

export function userFolder(): string {
  return process.env.CLAUDE_CONFIG_DIR || join(homedir(), ".claude");
}

export function agentFolder({ scope, root }: InstallTarget): string {
  return join(scope === "user" ? userFolder() : join(root, ".claude"), "agents");
}

/**
 * A shell command and not `args`, which other clients that read these hooks may not know. On Windows without Git Bash
 * the client runs it in PowerShell, and fills in the variable only where it has braces.
 */
export function hookCommand({ bundles }: InstallTarget): string {
  return `node "\${CLAUDE_PROJECT_DIR}/${bundles}/four-powers.cjs" hook claude`;
}

export function isLinkedToRules(root: string): boolean {
  return destination(join(root, "CLAUDE.md")) === destination(join(root, "AGENTS.md"));
}

/** An import in a code block, a code span or a comment is only text. */
export function importsRules(text: string): boolean {
  const prose = text.replace(
    /^ *(```|~~~)[\s\S]*?(^ *\1|$(?![\s\S]))|<!--[\s\S]*?(-->|$(?![\s\S]))|`[^`\n]*`/gm,
    "",
  );
  return /^(?! {4}|\t)(.*[ \t])?@(\.\/)?AGENTS\.md(\s|$)/m.test(prose);
}
