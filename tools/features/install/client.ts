import type { ModelChoice } from "../../core/protocol/models.ts";
import type { Role } from "../../core/protocol/names.ts";

/**
 * What `tools/clients/<client>/install.ts` exports as `installer`. It describes and never writes: planning, upgrades,
 * removal, and the check that each item is in place are the same for every client.
 */
export interface ClientInstaller {
  /** The name that people know the client by. */
  title: string;
  /** Paths in a project that show that it uses this client. */
  marks: string[];
  /** The client's own folder for this user. If it exists, or the client is on PATH, the machine uses the client. */
  userFolder(): string;
  /** Two clients may give the same item. A user install has agents and skills only, so nothing is logged twice. */
  items(target: Target, source: Source): Item[];
  /** What only the user can do after `init` in a project, such as trusting the hooks. One sentence each. */
  nextSteps(target: Target): string[];
  /** What keeps the client from using the written items, and `init` can see at once but must not change. */
  warnings?(target: Target): string[];
  /** What `doctor` tests beyond the items being in place. */
  checks(target: Target): Promise<Check[]>;
}

export interface Target {
  scope: "project" | "user";
  /** The top of the worktree, or the user's home folder. */
  root: string;
  /** The folder of the bundles, from `root`. */
  bundles: string;
}

/** The prompts of `.claude/`, with their commands spelt for the target and their models chosen for the client. */
export interface Source {
  agents: Agent[];
  /** The text of each skill file, by its path under the skills folder, such as `room/SKILL.md`. */
  skills: Record<string, string>;
}

export interface Agent extends ModelChoice {
  role: Role;
  description: string;
  body: string;
  /** The whole Claude Code file. */
  text: string;
}

/** Each `path` is absolute, or relative to the target's root. */
export type Item = OwnFile | Block | JsonEntries;

/** A file that is wholly ours. An upgrade replaces it unless the user has edited it. */
export interface OwnFile {
  kind: "file";
  path: string;
  content: string;
  executable?: boolean;
  /** Code that works only with the rest of its version. An edited copy is saved, then replaced. */
  generated?: boolean;
}

/** Lines between our markers in a file of the user's. The markers are HTML comments in Markdown, otherwise `#`. */
export interface Block {
  kind: "block";
  path: string;
  content: string;
  /** Put it at the top of the file, not at the end. */
  first?: boolean;
}

/** Values added to lists in the user's JSON file. Any other hook there that calls `four-powers.cjs hook` is removed. */
export interface JsonEntries {
  kind: "json";
  path: string;
  entries: JsonEntry[];
}

export interface JsonEntry {
  /** The keys that lead to the list, such as `["hooks", "Stop"]`. */
  at: string[];
  value: unknown;
}

export interface Check {
  /** What should be true, such as "reviewers have no edit tools". */
  name: string;
  /** `warn` is for what could not be tested. Only `fail` makes `doctor` exit 1. */
  status: "ok" | "warn" | "fail";
  problem?: string;
  fix?: string;
}
