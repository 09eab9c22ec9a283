import { homedir } from "node:os";
import { join } from "node:path";
import type { Target } from "../../install/client.ts";
import { destination, plainJson } from "../../install/content.ts";
import { readText } from "../../platform/files.ts";

export const SETTINGS = ".claude/settings.json";
export const LOCAL_SETTINGS = ".claude/settings.local.json";

export function userFolder(): string {
  return process.env.CLAUDE_CONFIG_DIR || join(homedir(), ".claude");
}

/** A shell command and not `args`, which other clients that read these hooks may not know. */
export function hookCommand({ bundles }: Target): string {
  return `node "$CLAUDE_PROJECT_DIR/${bundles}/four-powers.cjs" hook claude`;
}

/** The client drops the whole of a settings file that has a comment or a trailing comma. */
export function dropsSettings(root: string): boolean {
  const text = readText(join(root, SETTINGS))?.trim();
  return Boolean(text) && plainJson(text) === undefined;
}

export function isLinkedToRules(root: string): boolean {
  return destination(join(root, "CLAUDE.md")) === destination(join(root, "AGENTS.md"));
}

/** An import in a code block, a code span or a comment is only text. */
export function importsRules(text: string): boolean {
  const prose = text.replace(/^ *(```|~~~)[\s\S]*?(^ *\1|$(?![\s\S]))|<!--[\s\S]*?(-->|$(?![\s\S]))|`[^`\n]*`/gm, "");
  return /^(?! {4}|\t)(.*[ \t])?@(\.\/)?AGENTS\.md(\s|$)/m.test(prose);
}
