import { join } from "node:path";
import { readMessage } from "../../core/archive/read.ts";
import { withoutBrief } from "../../core/gates/brief.ts";
import { loadLedger, taskEntries } from "../../core/gates/ledger.ts";
import { STATE_FILE } from "../../core/protocol/layout.ts";
import { readText } from "../../platform/files.ts";
import type { Project } from "../../platform/project.ts";
import { type Fact, factsIn } from "./facts.ts";

/** The facts that cite a task, and the later tasks whose messages name it. */
export function dependants(project: Project, id: string): { facts: Fact[]; tasks: string[] } {
  const state = readText(join(project.root, STATE_FILE));
  const facts = factsIn(state).filter(({ cites, inherits }) =>
    [...cites, ...inherits].includes(id),
  );

  const { tasks } = loadLedger(project);
  const since = taskEntries(project, tasks.get(id)).find(({ type }) => type !== "overturn")?.time;
  const mention = new RegExp(
    `(?<![\\p{L}\\d_-])${id.replaceAll(".", "\\.")}(?![\\p{L}\\d_]|[-.][\\p{L}\\d])`,
    "iu",
  );

  const later = [...tasks.values()].filter(
    (task) => task.id !== id && task.updated > (since ?? ""),
  );
  const citing = later.filter((task) =>
    taskEntries(project, task).some((entry) =>
      mention.test(withoutBrief(readMessage(project, entry))),
    ),
  );
  return { facts, tasks: citing.map((task) => task.id) };
}
