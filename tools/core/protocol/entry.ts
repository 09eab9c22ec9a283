import type { Verdict } from "./names.ts";

export const FORMAT = 1;
export const MAX_MESSAGE_BYTES = 64 * 2 ** 20;

/** The types that `log-event` may write. */
export const MANUAL_TYPES = ["delegation", "follow-up", "result", "review", "failure", "decision", "note"] as const;

/** The rest are written only by the hook or command that checked them. */
export type EntryType =
  | (typeof MANUAL_TYPES)[number]
  | "draft"
  | "reminder"
  | "accept"
  | "waive"
  | "drop"
  | "overturn"
  | "run"
  | "run-end"
  | "room"
  | "committee"
  | "turn"
  | "synthesis"
  | "panel";

export interface Tokens {
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
}

/** A digest of each file's content, by its path in the worktree. A deleted file has one too. */
export type Fingerprints = Record<string, string>;

/** A worktree at one moment: its commit, and the files that differed from it. */
export interface Snapshot {
  /** Relative to the main worktree, which is ".". */
  worktree: string;
  head: string | null;
  files: Fingerprints;
}

/** One `B1:` line of a review. The number is the reviewer's own; the gates keep numbers unique. */
export interface Objection {
  id?: string;
  status: "new" | "open" | "resolved";
  text: string;
}

/** What a review looked at. */
export interface Scope {
  worktree: string;
  /** The task's files as they were when the review began. */
  files: Fingerprints;
  /** Those among them that the `protected` setting covers. */
  protected: string[];
}

/** What a writer says about an entry. */
export interface Fields {
  agent: string;
  type: EntryType;
  origin: "hook" | "manual";
  /** Who receives a delegation or follow-up. */
  to?: string;
  task?: string;
  /** `R<N>` for rework, `E<N>` for more evidence. */
  event?: string;
  verdict?: Verdict;
  summary?: string;
  model?: string;
  effort?: string;
  tokens?: Tokens;
  /** Joins a delegation to its follow-ups and replies. */
  thread?: string;
  /** On a reply: the time of the delegation or follow-up that it answers. */
  began?: string;
  objections?: Objection[];
  /** The trigger on an `Escalate:` line. */
  escalate?: string;
  snapshot?: Snapshot;
  scope?: Scope;
  /** On a result: where the work was done, relative to the main worktree. */
  worktree?: string;
  /** Why this review cannot approve anything. */
  flaw?: string;
  /** A manual review that was logged while the `trustManual` setting was on. */
  trusted?: boolean;
  /** Belongs to the feature that wrote the entry: a run, a debate or a panel. Read it with `dataOf`. */
  data?: Record<string, unknown>;
}

/** The content of `event.json`. */
export interface Event extends Fields {
  format: typeof FORMAT;
  seq: number;
  time: string;
  /** Of `message.md`. */
  sha256: string;
  /** The SHA-256 of the previous `event.json`. */
  prev: string | null;
  /** The SHA-256 of the compact JSON of all other fields, so that an edit of the last entry shows too. */
  hash: string;
}

/** Where an entry is: the name of its session folder, and its number there. */
export interface EntryRef {
  session: string;
  seq: number;
}

export type Entry = Event & EntryRef;

/** What `data` holds, by entry type. The feature that writes a type adds it here, with `declare module`. */
// biome-ignore lint/suspicious/noEmptyInterface: the features fill it, and the core imports none of them.
export interface EntryData {}

/** An entry's data, if the entry has this type. */
export function dataOf<Type extends keyof EntryData>(
  entry: Fields | undefined,
  type: Type,
): EntryData[Type] | undefined {
  return entry?.type === type ? (entry.data as EntryData[Type] | undefined) : undefined;
}

export const NO_TOKENS: Tokens = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };

export function addTokens(a: Tokens, b: Tokens = NO_TOKENS, sign: 1 | -1 = 1): Tokens {
  const sum = (kind: keyof Tokens): number => Math.max(0, a[kind] + sign * b[kind]);
  return { input: sum("input"), output: sum("output"), cacheRead: sum("cacheRead"), cacheWrite: sum("cacheWrite") };
}

export function totalTokens({ input, output, cacheRead, cacheWrite }: Tokens): number {
  return input + output + cacheRead + cacheWrite;
}
