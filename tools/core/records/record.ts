import type { ComparisonResult } from "../protocol/comparison.ts";
import { dataOf, type Entry, type Fields, FROM_RECORD } from "../protocol/entry.ts";
import { RECORDS } from "../protocol/layout.ts";
import { taskId } from "../protocol/names.ts";

export const RECORD_FORMAT = 1;
export const MAX_RECORD_BYTES = 16 * 2 ** 20;

/** What `docs/notes/tasks/<ID>.md` holds. The task's state is not stored: it is the fold of the steps. */
export interface TaskRecord {
  format: typeof RECORD_FORMAT;
  id: string;
  steps: RecordStep[];
  /** The steps of other histories of this task, which were set aside when they diverged from this one. */
  superseded?: string[];
  /** Present once the task is accepted, unless the `records` setting is "claims". */
  evidence?: RecordedRun[];
}

/** What the fold needs of an entry, without its message. */
export interface RecordStep extends Omit<Fields, "task"> {
  /** The start of the entry's hash, which is the same in every clone. */
  id: string;
  time: string;
}

/** A run, with what it takes to run it again. */
export interface RecordedRun {
  id: string;
  /** Paths are written with the placeholders of `places.ts`. */
  command: string[];
  /** The working folder, from the top of the worktree. */
  subfolder: string;
  kind?: "comparison";
  /** The options of sbatch, if it was a Slurm job. */
  slurm?: string[];
  reviewer?: boolean;
  /** Why it cannot be repeated from the record, such as a secret that was masked in its command. */
  altered?: string;
  /** How often the task ran this command, if more than once. This is the last of them. */
  attempts?: number;
  ok: boolean;
  status: number | null;
  /** Completes the sentence "The job ended with …". */
  ending: string;
  /** The last lines that it printed. */
  output?: string;
  scripts?: RecordedScript[];
  /** Its samples are rounded, and thinned evenly if there were many. Their seeds and order are left out. */
  result?: ComparisonResult;
}

export interface RecordedScript {
  /** From the top of the worktree. */
  path: string;
  executable?: boolean;
  /** Absent if the script is too large. Paths are written with the placeholders of `places.ts`. */
  text?: string;
}

export function recordPath(id: string): string {
  return `${RECORDS}/${id}.md`;
}

/** The task that a file in the folder of records is named after. Other files there are not records. */
export function taskOfRecord(path: string): string | undefined {
  return path.startsWith(`${RECORDS}/`) ? taskOfName(path.slice(RECORDS.length + 1)) : undefined;
}

export function taskOfName(name: string): string | undefined {
  const id = /\.md$/i.test(name) ? taskId(name.slice(0, -3)) : undefined;
  return id === "README" ? undefined : id;
}

export function stepId({ hash }: Entry): string {
  return hash.slice(0, 10);
}

/** Empty for an entry that is not a run's. */
export function runId(entry: Entry): string {
  return (dataOf(entry, "run") ?? dataOf(entry, "run-end"))?.id ?? "";
}

export function entryStep(entry: Entry): RecordStep {
  const {
    task: _task,
    format: _format,
    session: _session,
    seq: _seq,
    sha256: _digest,
    prev: _prev,
    ...rest
  } = entry;
  const { hash: _hash, ...fields } = rest;
  return { id: stepId(entry), ...fields };
}

/** Steps in the shape of archived entries, so that the fold and every reader of entries take them as they are. */
export function stepEntries({ id: task, steps }: Pick<TaskRecord, "id" | "steps">): Entry[] {
  return steps.map(({ id, ...fields }, i) => ({
    ...fields,
    task,
    format: 1,
    session: FROM_RECORD,
    seq: i + 1,
    hash: id,
    sha256: "",
    prev: null,
  }));
}

/** A run's steps hold only its ID and its time. This gives them the rest, as an archived run has it. */
export function withEvidence(entries: Entry[], evidence: RecordedRun[] = []): Entry[] {
  return entries.map((entry) => {
    const run =
      entry.session === FROM_RECORD ? evidence.find(({ id }) => id === runId(entry)) : undefined;
    if (!run) return entry;

    const { command, subfolder, kind, output, result } = run;
    const tail = output?.trimEnd().split("\n");
    const more = entry.type === "run" ? { command, subfolder, kind } : { tail, result };
    return { ...entry, data: { ...entry.data, ...more } as Entry["data"] };
  });
}
