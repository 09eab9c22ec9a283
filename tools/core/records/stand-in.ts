import { statSync } from "node:fs";
import { basename } from "node:path";
import { SETTLED_MS, saveCache } from "../../platform/files.ts";
import { readJson } from "../../platform/json.ts";
import { type Project, privatePath } from "../../platform/project.ts";
import { readEntries } from "../archive/read.ts";
import { type SlimTask, slimTask, wholeTask } from "../gates/checkpoint.ts";
import type { Task, Tasks } from "../gates/task.ts";
import { FROM_RECORD } from "../protocol/entry.ts";
import { resolveTask } from "./resolve.ts";
import { readRecordFile, recordFiles } from "./store.ts";

/** What a record did to a task, while the record and the archive's task are as `stamp` describes them. */
interface Effect {
  stamp: string;
  /** Set if the archive has it all, so that its own task stands and gains only these fields. */
  additions?: Pick<Task, "record" | "established" | "opening">;
  task?: SlimTask;
}

/**
 * The archive's tasks, with records standing in for what it lacks. A task that rests on a record has `FROM_RECORD`
 * among its sessions. The results are cached, and `thorough` ignores that cache.
 */
export function withRecords(project: Project, archived: Tasks, thorough: boolean): Tasks {
  const files = recordFiles(project);
  const imported = [...archived.values()].filter(restsOnRecord).map(({ id }) => id);
  if (files.size + imported.length === 0) return archived;

  const cached = thorough ? new Map<string, Effect>() : loadEffects(project);
  const effects = new Map<string, Effect>();
  const tasks = new Map(archived);
  let learnt = false;

  for (const id of new Set([...imported, ...files.keys()])) {
    const own = archived.get(id);
    const file = files.get(id);
    const stamp = stampOf(file, own);

    let effect = cached.get(id);
    if (!stamp || effect?.stamp !== stamp) {
      effect = { stamp, ...effectOf(project, id, file, own) };
      learnt ||= stamp !== "";
    }

    effects.set(id, effect);
    if (effect.task) tasks.set(id, wholeTask(effect.task));
    else if (own) tasks.set(id, { ...own, ...effect.additions });
  }

  if (learnt && !thorough) saveEffects(project, effects);
  return tasks;
}

export function restsOnRecord({ entries }: Task): boolean {
  return FROM_RECORD in entries;
}

function effectOf(
  project: Project,
  id: string,
  file: string | undefined,
  own?: Task,
): Omit<Effect, "stamp"> {
  const reading = file === undefined ? undefined : readRecordFile(file, id);
  const { line, task } = resolveTask(id, readEntries(project, own?.entries ?? {}), reading);

  const isAllOurs =
    own && !restsOnRecord(own) && line.entries.every(({ session }) => session !== FROM_RECORD);
  const { record, established, opening } = task;
  if (isAllOurs && line.superseded.length === 0)
    return { additions: record?.masked ? { record, established, opening } : { record } };

  return { task: slimTask({ ...task, entries: { ...own?.entries, [FROM_RECORD]: [] } }) };
}

/** Empty for a file that changed a moment ago, since it could change again and keep its stamp. */
function stampOf(file: string | undefined, own: Task | undefined): string {
  const stats = file === undefined ? undefined : statSync(file, { throwIfNoEntry: false });
  if (stats && Date.now() - stats.ctimeMs < SETTLED_MS) return "";

  const ofFile = `${stats?.size} ${Math.round(stats?.ctimeMs ?? 0)}`;
  return own ? `${ofFile} ${own.updated} ${Object.values(own.entries).flat().length}` : ofFile;
}

function loadEffects(project: Project): Map<string, Effect> {
  const cache = readJson<{ build: string; effects: [string, Effect][] }>(cachePath(project));
  return new Map(cache?.build === FOLD_DIGEST ? cache.effects : []);
}

function saveEffects(project: Project, effects: Map<string, Effect>): void {
  if (project.gitDir)
    saveCache(cachePath(project), JSON.stringify({ build: FOLD_DIGEST, effects: [...effects] }));
}

/** Each worktree has its own records. */
function cachePath(project: Project): string {
  return privatePath(project, "records", `${basename(project.root)}.json`) ?? "";
}
