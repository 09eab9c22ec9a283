import { join } from "node:path";
import { readText } from "../../platform/files.ts";
import { parseJsonc } from "../../platform/jsonc.ts";
import type { Project } from "../../platform/project.ts";
import { SETTINGS_FILE } from "./layout.ts";
import type { WrittenSettings } from "./settings-schema.ts";

export interface Settings {
  state: { maxLines: number; maxKB: number; maxNextActionLines: number };
  /** Patterns as in .gitignore. A change to these files needs the senior reviewer. */
  protected: string[];
  /** Patterns as in .gitignore. `check` passes a change to these files only with an acceptance. */
  requireReview: string[];
  /** Whether an accepted task's record holds its evidence, or only its claims. */
  records: "evidence" | "claims";
  /** Whether hooks refuse and facts are checked. Read it through `gatesOn`. */
  gates: boolean;
  trustManual: boolean;
  /** Whether git sees new session folders. */
  share: boolean;
  models: NonNullable<WrittenSettings["models"]>;
}

export const DEFAULT_SETTINGS: Settings = {
  state: { maxLines: 250, maxKB: 30, maxNextActionLines: 10 },
  protected: [],
  requireReview: [],
  records: "evidence",
  gates: true,
  trustManual: false,
  share: false,
  models: {},
};

/** A worktree without a settings file of its own uses that of the main worktree. */
export function loadSettings({ root, home }: Project): Promise<Settings> {
  return parseSettings(readText(join(root, SETTINGS_FILE)) ?? readText(join(home, SETTINGS_FILE)));
}

export async function parseSettings(text: string | undefined): Promise<Settings> {
  if (text === undefined) return DEFAULT_SETTINGS;

  const { validateSettings } = await import("./settings-schema.ts");
  const written = validateSettings(await parseJsonc(text, SETTINGS_FILE));
  return {
    ...DEFAULT_SETTINGS,
    ...written,
    state: { ...DEFAULT_SETTINGS.state, ...written.state },
  };
}

export function gatesOn(settings: Settings): boolean {
  return settings.gates && !/^(off|0|false)$/i.test(process.env.FOUR_POWERS_GATES ?? "");
}
