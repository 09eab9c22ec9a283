import { UsageError } from "../../platform/errors.ts";

/** The one table of roles and their verdicts. A test holds the prompts and the docs to it. */
export const VERDICTS = {
  reviewer: ["APPROVE", "REQUEST CHANGES", "REQUEST EVIDENCE"],
  "senior-reviewer": ["UPHOLD REVIEWER", "OVERTURN REVIEWER", "REFRAME", "REQUEST EVIDENCE"],
} as const;

export const ROLES = ["executor", "reviewer", "senior-reviewer"] as const;
export const REPORT_SECTIONS = [
  "Result",
  "Changes",
  "Verification",
  "Evidence",
  "Uncertainty",
  "Escalation Signal",
];
export const CLOSED_STATES = ["accepted", "waived", "dropped", "overturned"] as const;
export const TASK_STATES = [
  "open",
  "blocked",
  "escalated",
  "approved",
  "stale",
  ...CLOSED_STATES,
] as const;
export const CLIENTS = ["claude", "codex", "opencode", "copilot"] as const;

export type Role = (typeof ROLES)[number];
export type Judge = keyof typeof VERDICTS;
export type Verdict = (typeof VERDICTS)[Judge][number];
export type TaskState = (typeof TASK_STATES)[number];
export type ClosedState = (typeof CLOSED_STATES)[number];
export type Client = (typeof CLIENTS)[number];

/** The role that an agent's name stands for. A plugin's `plugin:reviewer` is another agent, not ours. */
export function roleOf(agent: string | undefined): Role | undefined {
  const name = agent?.trim().toLowerCase().replace(/[_ ]/g, "-");
  return ROLES.find((role) => role === name);
}

export function isJudge(agent: string | undefined): agent is Judge {
  return agent === "reviewer" || agent === "senior-reviewer";
}

export function clientNamed(name: string): Client {
  const client = CLIENTS.find((known) => known === name.trim().toLowerCase());
  if (client) return client;
  throw new UsageError(`"${name}" is not a client. Choose from: ${CLIENTS.join(", ")}.`);
}

export const TASK_ID_RULE =
  "A task ID has up to 80 letters, digits, dots, hyphens and underscores, such as CACHE_T1.";

/** Task IDs ignore case, so they are kept in capitals. Anything that is not an ID gives undefined. */
export function taskId(text: string): string | undefined {
  const id = text.trim().toUpperCase();
  // A pattern that knows all letters is slow to compile, so it sees only IDs that need it.
  const plain = /[^ -~]/.test(id) ? id.replace(/\p{L}/gu, "A") : id;
  return plain.length <= 80 && /^[A-Z\d](?:[\w.-]*[A-Z\d])?$/.test(plain) ? id : undefined;
}

/** The git commands that can destroy uncommitted work, which reviewers may not run on it. */
export const DESTROYING_GIT = [
  "checkout",
  "switch",
  "restore",
  "reset",
  "clean",
  "stash",
  "rm ",
  "worktree remove",
];
