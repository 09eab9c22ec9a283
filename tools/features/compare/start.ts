import { existsSync, mkdirSync, realpathSync } from "node:fs";
import { join, resolve } from "node:path";
import { changedSince, takeSnapshot } from "../../core/snapshots/snapshot.ts";
import { realPath, relativePath, writeAtomic } from "../../platform/files.ts";
import type { Project } from "../../platform/project.ts";
import { listSome } from "../../platform/text.ts";
import { frozenCopy, removeCopy } from "../jobs/copy.ts";
import { type RunRequest, type StartedRun, startRun } from "../jobs/runs/start.ts";
import { addUncommitted, type Baseline, findBaseline } from "./baseline.ts";
import { sideFolder, workFolder } from "./folders.ts";
import { alignHarness } from "./harness.ts";
import { liveCodeNotes } from "./live-code.ts";
import { type ComparisonPlan, PLAN_FILE } from "./plan.ts";
import { argumentsOf, type ComparisonRequest, checkRequest, rowsOf, SIDES } from "./request.ts";

/** Freezes both sides, and starts the run that builds and measures them. Later edits change nothing. */
export async function startComparison(
  project: Project,
  asked: ComparisonRequest,
  options: Pick<RunRequest, "task" | "newTask" | "name" | "sbatch">,
  warn: (text: string) => void,
): Promise<StartedRun> {
  checkRequest(asked);
  const baseline =
    asked.against === undefined ? await findBaseline(project, asked.base, options.task) : undefined;

  const here = realPath(process.cwd());
  const link = asked.link.map((path) => relativePath(here, resolve(here, path)));
  const request = { ...asked, link, base: baseline?.head };
  const subfolder = relativePath(project.root, here);

  let copies: string | undefined;
  const prepare = async (dir: string): Promise<string[]> => {
    // A compute node sees the run's folder. Elsewhere, tools that search parent folders must not find the worktree.
    copies = workFolder(dir, options.sbatch ? dir : undefined);
    const baseUncommitted = Object.keys(baseline?.files ?? {});
    const plan = { request, root: project.root, subfolder, copies, baseUncommitted, notes: [] };

    const notes = await freezeSides(project, plan, baseline);
    writeAtomic(join(dir, PLAN_FILE), JSON.stringify({ ...plan, notes }, null, 2));
    return [process.execPath, realpathSync(process.argv[1] ?? ""), "compare", "--measure"];
  };

  const lines = rowsOf(request).flatMap((row) =>
    [row.candidate, row.baseline, row.setup ?? [], row.check ?? []].flat(),
  );
  const executes = [...new Set(lines)].map((line) => ["sh", "-c", line]);
  const command = ["four-powers", "compare", ...argumentsOf(request)];

  try {
    const name = options.name ?? "compare";
    return await startRun(
      project,
      { ...options, name, command, comparison: { executes, prepare } },
      warn,
    );
  } catch (error) {
    if (copies) await removeCopy(copies);
    throw error;
  }
}

/** Without a baseline, both sides are the worktree as it stands. Returns what the result must say about the copies. */
async function freezeSides(
  project: Project,
  plan: ComparisonPlan,
  baseline?: Baseline,
): Promise<string[]> {
  const { root, subfolder, copies, request } = plan;
  const links = request.link.map((path) => join(subfolder, path));

  const { skipped } = await frozenCopy(project, sideFolder(copies, "candidate"), { links });
  const { dir } = await frozenCopy(project, sideFolder(copies, "baseline"), {
    links,
    revision: baseline?.head,
  });
  const lost = baseline ? await addUncommitted(project, baseline, dir) : [];
  for (const side of SIDES)
    mkdirSync(join(sideFolder(copies, side), subfolder), { recursive: true });

  const changed = baseline ? await changedSince(root, baseline, await takeSnapshot(project)) : [];
  const notes = [...alignHarness(plan, changed), ...liveCodeNotes(plan)];

  const tooLarge = skipped.filter((path) => !existsSync(join(dir, path)));
  if (tooLarge.length > 0)
    notes.push(`Too large to copy: ${listSome(tooLarge)}. Share an input with --link.`);
  if (lost.length > 0)
    notes.push(
      `The baseline lacks what was uncommitted when the task began in ${listSome(lost)}: no copy was kept.`,
    );
  if (baseline && changed.length === 0)
    notes.push(
      "Both sides have the same code. If the change is committed, name the commit before it with --base.",
    );
  return notes;
}
