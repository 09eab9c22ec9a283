import { type Ledger, taskLine } from "../../core/gates/ledger.ts";
import { KIT, RECORDS } from "../../core/protocol/layout.ts";
import { parseRecord } from "../../core/records/parse.ts";
import { foldLine, lineOf, reconcile } from "../../core/records/reconcile.ts";
import { type TaskRecord, taskOfRecord } from "../../core/records/record.ts";
import { decode } from "../../platform/files.ts";
import type { Finding } from "../../platform/findings.ts";
import { gitBlobs, gitList } from "../../platform/git.ts";
import type { Project } from "../../platform/project.ts";

/** A merge can keep only one record under an ID. The other task must be given up first, or its facts would change sides. */
export async function sharedIdFindings(
  project: Project,
  ledger: Ledger,
  incoming: string,
): Promise<Finding[]> {
  const args = [
    "diff-tree",
    "-r",
    "-z",
    "--name-only",
    "--diff-filter=M",
    "HEAD",
    incoming,
    "--",
    RECORDS,
  ];
  // A squash's message may name a commit that is gone.
  const paths = await gitList(project.root, args).catch(() => []);
  const findings: Finding[] = [];

  for (const file of paths) {
    const id = taskOfRecord(file);
    if (!id) continue;

    const blobs = await gitBlobs(project.root, [
      `HEAD:${file}`,
      `${incoming}:${file}`,
      `:0:${file}`,
    ]);
    const [ours, theirs, kept] = blobs.map((blob) => blob && parseRecord(decode(blob), id).record);
    if (!ours || !theirs || !areDifferentTasks(ours, theirs)) continue;

    const lost = [ours, theirs].filter((record) => !kept || areDifferentTasks(record, kept));
    const task = ledger.tasks.get(id);
    const setAside = [
      ...(kept?.superseded ?? []),
      ...(task ? taskLine(project, task).superseded : []),
    ];
    if (kept && lost.every((record) => isGivenUp(record, setAside))) continue;

    findings.push({
      file,
      line: 1,
      problem: `two different tasks have the ID ${id}`,
      remedy: sharedIdRemedy(id),
    });
  }
  return findings;
}

export function sharedIdRemedy(id: string): string {
  const command = `${KIT} overturn ${id} --reason "Shared ID"`;
  return `Keep the record that was shared first. In the clone that made the other task, with that record in place, run ${command} ("drop" if it is not accepted). Then have its work reviewed under a new ID, and cite that in its facts.`;
}

function areDifferentTasks(one: TaskRecord, other: TaskRecord): boolean {
  return reconcile(one.id, lineOf(one), lineOf(other)).relation === "unrelated";
}

function isGivenUp(record: TaskRecord, setAside: string[]): boolean {
  const state = foldLine(record.id, lineOf(record)).closed?.state;
  return (
    state === "dropped" ||
    state === "overturned" ||
    record.steps.some(({ id }) => setAside.includes(id))
  );
}
