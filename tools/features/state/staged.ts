import { resolve } from "node:path";
import { type Ledger, loadLedger } from "../../core/gates/ledger.ts";
import { closedState, loadReceipts, parseReceipts } from "../../core/gates/receipts.ts";
import { recordedState } from "../../core/gates/task.ts";
import { LOG_FILE, SETTINGS_FILE } from "../../core/protocol/layout.ts";
import { gatesOn, loadSettings, parseSettings } from "../../core/protocol/settings.ts";
import { redactorFor } from "../../core/records/redact.ts";
import { decode, readText } from "../../platform/files.ts";
import type { Finding, Problem } from "../../platform/findings.ts";
import { git, gitBlobs, gitList } from "../../platform/git.ts";
import type { Project } from "../../platform/project.ts";
import { unrecordedWork } from "../records/reminder.ts";
import { checkState } from "./check.ts";
import { checkFacts, type FactSource } from "./fact-rules.ts";
import { type Fact, factsIn, factsOf } from "./facts.ts";
import { sharedIdFindings } from "./shared-ids.ts";

/** The same files as the git hook's own list, which decides whether to start Node at all. */
const ARCHIVED =
  /(?:^|\/)(?:agent_log\/|(?:live_status_|committee-review-)[^/]*\.md$)|^workspace\/.{10}_.{36}\//;

export interface StagedReport {
  findings: Finding[];
  given: (Fact & { file: string })[];
  /** Blocked work goes into this commit without its record. */
  reminder?: string;
}

/** Checks what a commit would hold, whatever the working files say. */
export async function checkStaged(project: Project, stateFile: string): Promise<StagedReport> {
  const listing = ["diff", "--cached", "--name-only", "--no-renames", "-z"];
  const staged = await gitList(project.root, [...listing, "--diff-filter=d"]);
  const deleted = await gitList(project.root, [...listing, "--diff-filter=D"]);
  const parents = await parentsOf(project);
  const ledger = loadLedger(project);

  const file = staged.find((path) => path.toLowerCase() === stateFile.toLowerCase());
  const { findings, given } = file
    ? await checkStagedState(project, ledger, file, parents)
    : { findings: [], given: [] };

  for (const incoming of parents.slice(1))
    findings.push(...(await sharedIdFindings(project, ledger, incoming)));
  const secrets = await stagedSecrets(project, staged);

  const reminder = await unrecordedWork(project, ledger, [...staged, ...deleted]);
  return { findings: [...findings, ...secrets], given, reminder };
}

async function stagedSecrets({ root }: Project, staged: string[]): Promise<Finding[]> {
  const archived = staged.filter((path) => ARCHIVED.test(path));
  if (archived.length === 0) return [];

  const { secretsInFiles } = await import("../../core/archive/secrets.ts");
  const names = archived.map((path) => `:0:${path}`);
  const blobs = await gitBlobs(root, names);
  return secretsInFiles(
    archived.map((file, i) => ({ file, content: decode(blobs[i] ?? Buffer.of()) })),
  );
}

async function checkStagedState(
  project: Project,
  ledger: Ledger,
  file: string,
  parents: string[],
): Promise<StagedReport> {
  const inherited = [file, LOG_FILE].flatMap((path) =>
    parents.map((parent) => `${parent}:${path}`),
  );
  const blobs = await gitBlobs(project.root, [`:0:${file}`, `:0:${SETTINGS_FILE}`, ...inherited]);
  const [text = "", written, ...rest] = blobs.map((blob) => blob && decode(blob));

  const settings = await (written === undefined ? loadSettings(project) : parseSettings(written));
  const { findings, blocks } = checkState(text, file, settings.state);
  if (!gatesOn(settings)) return { findings, given: [] };

  const earlier = rest.slice(0, parents.length).flatMap(factsIn);
  // Not the staged log: a receipt that this very commit adds is believed only if the archive or a record holds its task.
  const logs = rest.slice(parents.length).join("\n");
  const { problems, given } = checkFacts(factsOf(blocks), earlier, sources(project, ledger, logs));

  return {
    findings: [
      ...findings,
      ...(await masked(project, problems)).map((problem) => ({ file, ...problem })),
    ],
    given: given.map((fact) => ({ file, ...fact })),
  };
}

/** A cited task, by the archive and the records, or else by the committed receipts. */
function sources(
  project: Project,
  { tasks }: Ledger,
  committedLogs: string,
): (id: string) => FactSource | undefined {
  const committed = parseReceipts(committedLogs);
  const present = loadReceipts(project);

  return (id) => {
    const task = tasks.get(id);
    const withdrawn = present.get(id) === "overturned" || present.get(id) === "reopened";
    const receipt = (withdrawn ? present : committed).get(id);

    const state = closedState(task, receipt, project) ?? (task && recordedState(task));
    return state && { state, established: task?.established, opening: task?.opening };
  };
}

async function masked(project: Project, problems: Problem[]): Promise<Problem[]> {
  if (problems.length === 0) return problems;

  const remedies = problems.map(({ remedy }) => remedy);
  const { mask } = await redactorFor(project, remedies);
  return problems.map((problem) => ({ ...problem, remedy: mask(problem.remedy) }));
}

/** The commits whose facts this one takes over. Git names those of a clean merge only in the hook's environment. */
async function parentsOf({ root }: Project): Promise<string[]> {
  const own = resolve(root, await git(root, ["rev-parse", "--git-dir"]));
  const noted = ["MERGE_HEAD", "CHERRY_PICK_HEAD", "REBASE_HEAD"].flatMap(
    (name) => readText(`${own}/${name}`)?.split(/\s+/) ?? [],
  );
  const merging = Object.keys(process.env).flatMap(
    (name) => /^GITHEAD_(\w+)$/.exec(name)?.[1] ?? [],
  );
  const squashed = /^commit (\w+)$/m.exec(readText(`${own}/SQUASH_MSG`) ?? "")?.[1];
  return [...new Set(["HEAD", ...noted, ...merging, squashed ?? ""])].filter(Boolean);
}
