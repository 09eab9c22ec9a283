import type { Project } from "../../platform/project.ts";
import { readArchive } from "../archive/read.ts";
import type { Entry } from "../protocol/entry.ts";
import { byStepTime } from "./reconcile.ts";
import { type TaskRecord, withEvidence } from "./record.ts";
import { resolveTask } from "./resolve.ts";
import { readRecordFile, recordFiles } from "./store.ts";

export type Histories = ReturnType<typeof readArchive> & { records: Map<string, TaskRecord> };

/** Every entry of the archive, oldest first, with the steps of records standing in for what it lacks. */
export function readHistories(project: Project): Histories {
  const { entries, damage } = readArchive(project);
  const files = recordFiles(project);
  const imported = entries.flatMap(({ type, task }) => (type === "record" && task ? task : []));

  const archived = new Map<string, Entry[]>([...files.keys(), ...imported].map((id) => [id, []]));
  for (const entry of entries) archived.get(entry.task ?? "")?.push(entry);

  const records = new Map<string, TaskRecord>();
  const resolved = [...archived].flatMap(([id, own]) => {
    const file = files.get(id);
    const reading = file === undefined ? undefined : readRecordFile(file, id);
    const { line, task } = resolveTask(id, own, reading);

    if (reading?.record && task.record?.relation !== "unrelated") records.set(id, reading.record);
    return withEvidence(line.entries, records.get(id)?.evidence);
  });

  const untouched = entries.filter(({ task }) => !archived.has(task ?? ""));
  return { entries: [...untouched, ...resolved].sort(byStepTime), damage, records };
}
