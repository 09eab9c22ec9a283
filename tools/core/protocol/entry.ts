import type { Verdict } from "./names.ts";

export const FORMAT = 1;
export const MAX_MESSAGE_BYTES = 64 * 2 ** 20;

/** The types that `log-event` may write. */
export const MANUAL_TYPES = [
  "delegation",
  "follow-up",
  "result",
  "review",
  "failure",
  "decision",
  "note",
] as const;

/** The rest are written only by the hook or command that checked them. */
export type EntryType =
  | (typeof MANUAL_TYPES)[number]
  | "draft"
  | "reminder"
  | "record"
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

/** Each file's content ID (see snapshots/content-id.ts), by its path in the worktree. A deleted file has one too. */
export type Fingerprints = Record<string, string>;

/** A worktree at one moment: its commit, and the files that differed from it. */
export interface Snapshot {
  /** Relative to the main worktree, which is ".". */
  worktree: string;
  head: string | null;
  files: Fingerprints;
  /** The size of each untracked file among them, which tells later whether it has only grown. */
  untracked?: Record<string, number>;
  /** How many untracked files were left out as bulk output, by kind, such as `out/**.csv`. */
  bulk?: Record<string, number>;
  /** The protected files that git ignores. */
  watched?: Fingerprints;
}

/** One `B1:` line of a review. The number is the reviewer's own; the gates keep numbers unique. */
export interface Objection {
  id?: string;
  status: "new" | "open" | "resolved";
  text: string;
}

/** What a review looked at in one worktree. */
export interface ScopePart {
  worktree: string;
  /** The task's files as they were when the review began. */
  files: Fingerprints;
  /** The size of each untracked file among them that may yet turn out to be a job's output. */
  mayGrow?: Record<string, number>;
  /** On a review: the files that changed while it lasted, as they were before. */
  spoilt?: Fingerprints;
}

/** What a review looked at. */
export interface Scope extends ScopePart {
  /** The files that the senior reviewer must clear. */
  protected: string[];
  /** The other worktrees that may hold some of the work. */
  others?: ScopePart[];
  /** On a review: the entries of its `Files:` line. It is empty if that line said "none". */
  named?: string[];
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
  /** A review's `Established:` lines, without the label. */
  established?: string[];
  /** A review's opening paragraph, which stands in if it has no such line. */
  opening?: string;
  /** The trigger on an `Escalate:` line. */
  escalate?: string;
  snapshot?: Snapshot;
  scope?: Scope;
  /** On a result: where the work was done, relative to the main worktree. */
  worktree?: string;
  /** On a prompt that assigns work: how many steps the reflog of HEAD had. */
  reflog?: number;
  /** On a result: the files that the task's own commits have changed so far. */
  committed?: string[];
  /** Why this review cannot approve anything. On a failure: why the last review no longer can. */
  flaw?: string;
  /** A manual review that was logged while the `trustManual` setting was on. */
  trusted?: boolean;
  /** Belongs to the feature that wrote the entry: a run, a debate or a panel. Read it with `dataOf`. */
  data?: EntryData[keyof EntryData];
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

/** The session of an entry that a committed record stands in for. */
export const FROM_RECORD = "/record";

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
  return {
    input: sum("input"),
    output: sum("output"),
    cacheRead: sum("cacheRead"),
    cacheWrite: sum("cacheWrite"),
  };
}

export function totalTokens({ input, output, cacheRead, cacheWrite }: Tokens): number {
  return input + output + cacheRead + cacheWrite;
}
