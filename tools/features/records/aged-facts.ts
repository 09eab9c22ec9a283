import { join } from "node:path";
import type { Context } from "../../core/gates/context.ts";
import { acceptedFiles, type Task, type Tasks } from "../../core/gates/task.ts";
import { STATE_FILE } from "../../core/protocol/layout.ts";
import { changedSinceAcceptance } from "../../core/records/age.ts";
import { readText } from "../../platform/files.ts";
import { listSome, oneLine, plural } from "../../platform/text.ts";
import type { Fact } from "../state/facts.ts";

const MAX_HANDED = 20;

/** For a reviewer of these files: the established facts that rest on them, as a section of its brief, or "". */
export async function factsRestingOn(context: Context, paths: string[]): Promise<string> {
  const { tasks } = context.ledger();
  const reviewed = new Set(paths);
  const overlap = (task: Task): string[] =>
    acceptedFiles(task).flatMap(({ path }) => (reviewed.has(path) ? path : []));

  // The parser is slow to load, so it waits for a sign that the state file cites a task on these files.
  const state = readText(join(context.project.root, STATE_FILE)) ?? "";
  const named = [...new Set(state.toUpperCase().split(/[\s[\],;`]+/))].flatMap(
    (word) => tasks.get(word) ?? [],
  );
  if (!named.some((task) => isAccepted(task) && overlap(task).length > 0)) return "";

  const { factsIn } = await import("../state/facts.ts");
  const lines = factsIn(state).flatMap((fact) => {
    const files = new Set(sourcesOf(fact, tasks).flatMap(overlap));
    return files.size > 0
      ? `- ${oneLine(fact.text, 1000)} (rests on ${oneLine(listSome([...files]))})`
      : [];
  });
  if (lines.length === 0) return "";

  const rest = lines.length - MAX_HANDED;
  return [
    "## Established facts that rest on these files",
    "They were accepted for earlier content. Say so if this work makes one of them false.",
    ...lines.slice(0, MAX_HANDED),
    ...(rest > 0 ? [`${STATE_FILE} has ${plural(rest, "more such fact")}.`] : []),
  ].join("\n");
}

/** One line for the briefing, if any of these facts rests on files that have changed since it was accepted. */
export async function agedFactsLine(context: Context, facts: Fact[]): Promise<string | undefined> {
  const cited = new Set(facts.flatMap((fact) => sourcesOf(fact, context.ledger().tasks)));
  const aged = [...(await changedSinceAcceptance(context.project, [...cited])).keys()];
  if (aged.length === 0) return undefined;

  return `Facts that cite ${listSome(aged, 3)} rest on files that have changed since. This blocks nothing.`;
}

function sourcesOf({ cites, inherits }: Fact, tasks: Tasks): Task[] {
  return [...cites, ...inherits].flatMap((id) => tasks.get(id) ?? []).filter(isAccepted);
}

function isAccepted({ closed }: Task): boolean {
  return closed?.state === "accepted";
}
