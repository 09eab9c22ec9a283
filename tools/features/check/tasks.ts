import { openBlockers, type Task } from "../../core/gates/task.ts";
import { RECORDS } from "../../core/protocol/layout.ts";
import { parseRecord, type RecordReading } from "../../core/records/parse.ts";
import { foldLine, lineOf, reconcile } from "../../core/records/reconcile.ts";
import { type TaskRecord, taskOfRecord } from "../../core/records/record.ts";
import { summariseHistory, type TaskSummary } from "../../core/records/summary.ts";
import { gitList } from "../../platform/git.ts";
import { sharedIdRemedy } from "../state/shared-ids.ts";
import { type Range, readTexts } from "./range.ts";
import type { Violation } from "./violation.ts";

/** A task as the base's record and the range's tell it together. */
export interface RangeTask extends TaskSummary {
  /** Whether the range brought it to its present state. */
  isNew: boolean;
}

export interface RangeTasks {
  /** Those whose record the range changes, and those that cover a file that it changes. */
  concerned: RangeTask[];
  /** Any task by its ID. Null if its record cannot be read. */
  named(id: string): RangeTask | null | undefined;
  violations: Violation[];
}

interface RecordTexts {
  file: string;
  base?: string;
  /** Set if the range changes the file. */
  changed?: boolean;
  head?: string;
}

interface TaskReading {
  task?: RangeTask | null;
  violation?: Pick<Violation, "problem" | "remedy">;
}

export async function readTasks(range: Range): Promise<RangeTasks> {
  const records = await readRecordTexts(range);

  // Parsing a record costs far more than looking for a path among its quoted words.
  const names = new Set(
    [...range.changed.keys()].map((path) => JSON.stringify(path).split('"').at(-2)),
  );
  const namesChangedFile = (text = ""): boolean => text.split('"').some((word) => names.has(word));

  const readings = new Map<string, TaskReading>();
  const read = (id: string): TaskReading => {
    const texts = records.get(id);
    if (texts && !readings.has(id)) readings.set(id, readTask(id, texts));
    return readings.get(id) ?? {};
  };

  const concerned: RangeTask[] = [];
  const violations: Violation[] = [];
  for (const [id, { file, base, changed }] of records) {
    // Even a damaged record in the base can hide a blocker only on the files that it names.
    if (!changed && !namesChangedFile(base)) continue;

    const { task, violation } = read(id);
    if (task) concerned.push(task);
    if (violation) violations.push({ rule: "record", file, task: id, ...violation });
  }
  return { concerned, named: (id) => read(id).task, violations };
}

export function isBlocked(task: Task): boolean {
  return !task.closed && openBlockers(task).length > 0;
}

async function readRecordTexts(range: Range): Promise<Map<string, RecordTexts>> {
  const listing = await gitList(range.root, ["ls-tree", "-z", range.base, "--", `${RECORDS}/`]);
  const inBase = listing
    .map((entry) => entry.split(/[ \t]/))
    .map(([, , blob = "", ...path]) => [path.join(" "), blob]);
  const changed = [...range.changed.keys()].filter(taskOfRecord);

  const names = [
    ...inBase.map(([, blob = ""]) => blob),
    ...changed.map((file) => `${range.head}:${file}`),
  ];
  const texts = await readTexts(range, names);

  const records = new Map<string, RecordTexts>();
  for (const [i, [file = ""]] of inBase.entries()) {
    const id = taskOfRecord(file);
    if (id) records.set(id, { file, base: texts[i] });
  }
  for (const [i, file] of changed.entries()) {
    const id = taskOfRecord(file) as string;
    const known = records.get(id);
    records.set(id, {
      ...known,
      file,
      changed: true,
      head: texts[inBase.length + i] ?? known?.head,
    });
  }
  return records;
}

function readTask(id: string, texts: RecordTexts): TaskReading {
  const parse = (text: string | undefined): RecordReading | undefined =>
    text === undefined ? undefined : parseRecord(text, id);
  const base = parse(texts.base);
  const head = parse(texts.head);
  const before = base?.record && summarise(base.record);

  const damage = texts.changed ? head?.problem : base?.problem;
  if (damage)
    return {
      task: before ?? null,
      violation: { problem: "the record cannot be read", remedy: damage },
    };
  if (!head?.record)
    return {
      task: before,
      violation: texts.changed && before ? lostVerdict(before.task) : undefined,
    };
  if (!base?.record || !before) return { task: { ...summarise(head.record), isNew: true } };

  const { relation, line } = reconcile(id, lineOf(base.record), lineOf(head.record));
  if (relation === "unrelated") {
    if (/dropped|overturned/.test(before.state))
      return { task: { ...summarise(head.record), isNew: true } };
    const problem = `the base has a different task with the ID ${id}`;
    return { task: before, violation: { problem, remedy: sharedIdRemedy(id) } };
  }

  const together = summariseHistory(id, line.entries);
  const isNew =
    together.state !== before.state || together.task.closed?.time !== before.task.closed?.time;
  const written = foldLine(id, lineOf(head.record));
  return { task: { ...together, isNew }, violation: lostVerdict(together.task, written) };
}

function summarise(record: TaskRecord): RangeTask {
  return { ...summariseHistory(record.id, lineOf(record).entries), isNew: false };
}

/** Once such a range was merged, the next one would meet no blocker. */
function lostVerdict(task: Task, written?: Task): TaskReading["violation"] {
  const standing = new Set(
    written && isBlocked(written) ? openBlockers(written).map(({ text }) => text) : [],
  );
  const losesBlocker =
    isBlocked(task) && openBlockers(task).some(({ text }) => !standing.has(text));
  const losesOverturn =
    task.closed?.state === "overturned" && written && written.closed?.state !== "overturned";
  if (!losesBlocker && !losesOverturn) return undefined;

  return {
    problem: `this loses ${losesBlocker ? "an open blocker" : "the overturn"} that the base has on record`,
    remedy: `Restore the base's record.${losesBlocker ? " Then have the blocker answered, or drop the task." : ""}`,
  };
}
