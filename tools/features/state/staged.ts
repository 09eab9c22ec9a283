import { resolve } from "node:path";
import { loadLedger } from "../../core/gates/ledger.ts";
import { closedState, loadReceipts, parseReceipts } from "../../core/gates/receipts.ts";
import { recordedState } from "../../core/gates/task.ts";
import { LOG_FILE, SETTINGS_FILE } from "../../core/protocol/layout.ts";
import type { TaskState } from "../../core/protocol/names.ts";
import { gatesOn, loadSettings, parseSettings } from "../../core/protocol/settings.ts";
import { decode, readText } from "../../platform/files.ts";
import type { Finding } from "../../platform/findings.ts";
import { git, gitBlobs, gitList } from "../../platform/git.ts";
import type { Project } from "../../platform/project.ts";
import { checkState } from "./check.ts";
import { checkFacts, type Fact, factsOf } from "./facts.ts";
import { MAX_PARSED_BYTES, outline } from "./outline.ts";

/** The same files as the git hook's own list, which decides whether to start Node at all. */
const ARCHIVED = /(?:^|\/)(?:agent_log\/|(?:live_status_|committee-review-)[^/]*\.md$)|^workspace\/.{10}_.{36}\//;

export interface StagedReport {
  findings: Finding[];
  given: (Fact & { file: string })[];
}

/** Checks what a commit would hold, whatever the working files say. */
export async function checkStaged(project: Project, stateFile: string): Promise<StagedReport> {
  const staged = await gitList(project.root, [
    "diff",
    "--cached",
    "--name-only",
    "--no-renames",
    "--diff-filter=d",
    "-z",
  ]);
  const file = staged.find((path) => path.toLowerCase() === stateFile.toLowerCase());
  const report = file ? await checkStagedState(project, file) : { findings: [], given: [] };
  const archived = staged.filter((path) => ARCHIVED.test(path));
  if (archived.length === 0) return report;
  const { secretFindings } = await import("../../core/archive/secrets.ts");
  const blobs = await gitBlobs(
    project.root,
    archived.map((path) => `:0:${path}`),
  );
  for (const [i, path] of archived.entries())
    report.findings.push(...(await secretFindings(path, decode(blobs[i] ?? Buffer.of()))));
  return report;
}

async function checkStagedState(project: Project, file: string): Promise<StagedReport> {
  const parents = await parentsOf(project);
  const names = [`:0:${file}`, `:0:${SETTINGS_FILE}`];
  const inherited = [file, LOG_FILE].flatMap((path) => parents.map((parent) => `${parent}:${path}`));
  const blobs = await gitBlobs(project.root, [...names, ...inherited]);
  const [text = "", written, ...rest] = blobs.map((blob) => blob && decode(blob));
  const settings = await (written === undefined ? loadSettings(project) : parseSettings(written));
  const { findings, blocks } = checkState(text, file, settings.state);
  if (!gatesOn(settings)) return { findings, given: [] };
  const earlier = rest.slice(0, parents.length).flatMap((old = "") => factsOf(outline(old.slice(0, MAX_PARSED_BYTES))));
  // Not the staged log: a receipt that this very commit adds is believed only if the archive holds its task.
  const logs = rest.slice(parents.length).join("\n");
  const { problems, given } = checkFacts(factsOf(blocks), earlier, sources(project, logs));
  return {
    findings: [...findings, ...problems.map((problem) => ({ file, ...problem }))],
    given: given.map((fact) => ({ file, ...fact })),
  };
}

/** The state of a cited task, by the archive or else by the committed receipts. */
function sources(project: Project, committedLogs: string): (id: string) => TaskState | undefined {
  const { tasks } = loadLedger(project);
  const committed = parseReceipts(committedLogs);
  const present = loadReceipts(project);
  return (id) => {
    const task = tasks.get(id);
    const withdrawn = present.get(id) === "overturned" || present.get(id) === "reopened";
    return closedState(task, (withdrawn ? present : committed).get(id), project) ?? (task && recordedState(task));
  };
}

/** The commits whose facts this one takes over. Git names those of a clean merge only in the hook's environment. */
async function parentsOf({ root }: Project): Promise<string[]> {
  const own = resolve(root, await git(root, ["rev-parse", "--git-dir"]));
  const noted = ["MERGE_HEAD", "CHERRY_PICK_HEAD", "REBASE_HEAD"].flatMap(
    (name) => readText(`${own}/${name}`)?.split(/\s+/) ?? [],
  );
  const merging = Object.keys(process.env).flatMap((name) => /^GITHEAD_(\w+)$/.exec(name)?.[1] ?? []);
  const squashed = /^commit (\w+)$/m.exec(readText(`${own}/SQUASH_MSG`) ?? "")?.[1];
  return ["HEAD", ...noted, ...merging, squashed ?? ""].filter(Boolean);
}
