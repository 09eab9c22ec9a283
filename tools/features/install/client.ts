import type { ModelChoice } from "../../core/protocol/models.ts";
import type { Client, Role } from "../../core/protocol/names.ts";

/** Each client's installer, loaded on first use. The command line hands them in. */
export type Installers = Record<Client, () => Promise<{ installer: ClientInstaller }>>;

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
  /** The agents that the client finds for this target. One that has a role's name and is not ours keeps that name. */
  findAgents?(target: InstallTarget): Promise<FoundAgent[]>;
  /** Two clients may give the same item. A user install has agents and skills only, so nothing is logged twice. */
  items(target: InstallTarget, prompts: Prompts): InstallItem[];
  /** What only the user can do after `init` in a project, such as trusting the hooks. One sentence each. */
  nextSteps(target: InstallTarget): string[];
  /** What keeps the client from using the written items, and `init` can see at once but must not change. */
  warnings?(target: InstallTarget): string[];
  /** What `doctor` tests beyond the items being in place. */
  checks(target: InstallTarget): Promise<DoctorCheck[]>;
}

export interface InstallTarget {
  scope: "project" | "user";
  /** The top of the worktree, or the user's home folder. */
  root: string;
  /** The folder of the bundles, from `root`. */
  bundles: string;
}

export interface FoundAgent {
  /** The names that it takes: its own, and that of its file where the kit would need the same file. */
  names: string[];
  path: string;
  text: string;
}

/** The prompts of `.claude/`, with their commands spelt for the target and their models chosen for the client. */
export interface Prompts {
  agents: AgentPrompt[];
  /** The text of each skill file, by its path under the skills folder, such as `room/SKILL.md`. */
  skills: Record<string, string>;
}

export interface AgentPrompt extends ModelChoice {
  role: Role;
  /** What the client must call the agent and its file. It differs from the role where the user has an agent of that name. */
  name: string;
  description: string;
  body: string;
  /** The whole Claude Code file. */
  text: string;
}

/** Each `path` is absolute, or relative to the target's root. */
export type InstallItem = OwnFile | MarkedBlock | JsonEntries;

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
export interface MarkedBlock {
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

export interface DoctorCheck {
  /** What should be true, such as "reviewers have no edit tools". */
  name: string;
  /** `warn` is for what could not be tested. Only `fail` makes `doctor` exit 1. */
  status: "ok" | "warn" | "fail";
  problem?: string;
  fix?: string;
}
