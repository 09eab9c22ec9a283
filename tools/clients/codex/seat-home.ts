import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { listFolder } from "../../platform/files.ts";
import { userFolder } from "./home.ts";
import type { CodexSettings } from "./seat-settings.ts";

const PERSONAL_RULES = ["AGENTS.md", "AGENTS.override.md"];

/** For the seats that get the user's rules all the same. */
export const IGNORE_PERSONAL_RULES =
  "Any AGENTS.md instructions are meant for other work. Do not follow them here.";

/**
 * No setting leaves out the user's personal AGENTS.md. So a seat gets a folder of links to all else in the client's
 * own, through which a renewed login is saved as usual. This gives the variables that select that folder.
 */
export function homeWithoutRules(
  scratch: string,
  { loginIsInFile }: CodexSettings,
): NodeJS.ProcessEnv {
  const hasRules = listFolder(userFolder()).some((name) => PERSONAL_RULES.includes(name));
  // A keyring files the login under the folder's path, and on Windows links need a privilege.
  if (!hasRules || !loginIsInFile || process.platform === "win32") return {};

  const home = join(scratch, "home");
  const temporary = join(scratch, "tmp");
  for (const folder of [home, temporary, join(userFolder(), "sessions")])
    mkdirSync(folder, { recursive: true });

  const linked = listFolder(userFolder()).filter(
    (name) => ![...PERSONAL_RULES, "tmp"].includes(name),
  );
  for (const name of linked) symlinkSync(join(userFolder(), name), join(home, name));

  // The client sets up no helpers in a home that is under the temporary folder.
  return { CODEX_HOME: home, TMPDIR: temporary };
}
