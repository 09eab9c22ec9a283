import { createReadStream, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { checkSize } from "../../core/archive/append.ts";
import { extendIndex, indexPath } from "../../core/archive/index-view.ts";
import {
  createSession,
  currentSession,
  entryFolder,
  sessionAt,
} from "../../core/archive/session.ts";
import { lastNumber } from "../../core/archive/tail.ts";
import { type Context, logEntry, openContext } from "../../core/gates/context.ts";
import { STATE_FILE } from "../../core/protocol/layout.ts";
import { loadSettings } from "../../core/protocol/settings.ts";
import { explain, UsageError } from "../../platform/errors.ts";
import { decode, ifPresent, relativePath } from "../../platform/files.ts";
import { describeFindings } from "../../platform/findings.ts";
import { findProject } from "../../platform/project.ts";
import { liveStatusPath, updateLiveStatus } from "./live-status.ts";
import { type Described, manualFields, withScope } from "./manual.ts";

export interface LogRequest extends Partial<Described> {
  session?: string;
  from?: string;
  init?: boolean;
  status?: boolean;
  checkState?: boolean;
  commit?: string;
  path?: string[];
}

export interface LogStep {
  name: string;
  plan: string;
  /** Resolves to what it did, if that is more than the plan. */
  run(): unknown;
}

export interface LogStepResult {
  step: string;
  status: "planned" | "done" | "failed" | "skipped";
  detail: string;
}

/** Checks the whole request, and writes nothing. */
export async function planSteps(request: LogRequest): Promise<LogStep[]> {
  const here = findProject();
  const session = request.session ? sessionAt(request.session) : currentSession(here);
  if (ifPresent(() => statSync(session.dir))?.isDirectory() === false)
    throw new UsageError(`--session ${request.session} is a file. Name the session's folder.`);

  const owner = findProject(session.dir);
  const project = owner.gitDir && owner.gitDir !== here.gitDir ? owner : here;
  const context = openContext(project, await loadSettings(project), session);
  const { init, status, checkState, commit, path = [], session: _, from, ...described } = request;
  const shown = (file: string): string => relativePath(process.cwd(), file);
  const inSession = (work: () => unknown) => (): unknown => {
    createSession(session, context.settings.share);
    return work();
  };
  const steps: LogStep[] = [];
  if (init)
    steps.push({
      name: "init",
      plan: shown(indexPath(session)),
      run: inSession(() => extendIndex(session, lastNumber(session))),
    });
  if (from || Object.keys(described).length > 0)
    steps.push(await entryStep(context, described, from));
  if (status)
    steps.push({
      name: "status",
      plan: shown(liveStatusPath(session)),
      run: inSession(() => updateLiveStatus(session, { committing: commit !== undefined })),
    });
  if (checkState)
    steps.push({ name: "check-state", plan: STATE_FILE, run: () => checkTheState(context) });
  if (commit !== undefined) {
    const run = await (await import("./commit.ts")).planCommit(session, commit, path);
    steps.push({
      name: "commit",
      plan: [shown(session.log), "the status file", ...path].join(", "),
      run,
    });
  } else if (path.length > 0)
    throw new UsageError("--path names a file for --commit. Add --commit MESSAGE.");
  if (steps.length === 0)
    throw new UsageError("Nothing to do. Give --agent, --type and --from, or add --help for more.");

  return steps;
}

/** A step that fails leaves the earlier ones standing, and the later ones undone. */
export async function runSteps(steps: LogStep[]): Promise<LogStepResult[]> {
  const outcomes: LogStepResult[] = [];
  for (const { name: step, plan, run } of steps) {
    try {
      if (outcomes.some(({ status }) => status === "failed"))
        outcomes.push({ step, status: "skipped", detail: plan });
      else outcomes.push({ step, status: "done", detail: String((await run()) ?? plan) });
    } catch (error) {
      outcomes.push({ step, status: "failed", detail: explain(error) });
    }
  }

  return outcomes;
}

async function entryStep(
  context: Context,
  described: Partial<Described>,
  from: string | undefined,
): Promise<LogStep> {
  const { agent, type } = described;
  if (!agent || !type || !from)
    throw new UsageError("An entry needs all of --agent, --type and --from.");

  const bytes = await readSource(from);
  const { fields, files, notice } = await manualFields(
    context,
    { ...described, agent, type },
    decode(bytes),
  );
  const what = [fields.agent, fields.type, fields.task, fields.verdict].filter(Boolean).join(" ");
  const run = async (): Promise<string> => {
    const { entry, failures } = logEntry(context, await withScope(context, fields, files), bytes);
    const place = relativePath(process.cwd(), join(context.session.log, entryFolder(entry.seq)));
    if (failures.length > 0)
      throw new Error(
        `${place} is safe, so do not log it again. Run "verify" to repair its ${failures.join(", ")}`,
      );
    if (entry.type === "review")
      await (await import("../../core/records/write.ts")).recordVerdict(context, entry);

    const effect = entry.type === "review" && context.ledger().tasks.get(entry.task ?? "")?.note;
    return [`${place} (${what})`, notice ?? effect].filter(Boolean).join("\n");
  };
  return {
    name: "entry",
    plan: `${what}, ${bytes.length} bytes, to ${relativePath(process.cwd(), context.session.log)}`,
    run,
  };
}

async function readSource(from: string): Promise<Buffer> {
  const stats = from === "-" ? undefined : ifPresent(() => statSync(from));
  if (from !== "-" && (!stats || stats.isDirectory()))
    throw new UsageError(`--from ${from} is not a file. Name one, or "-" for stdin.`);
  checkSize(stats?.size ?? 0);
  const chunks: Buffer[] = stats?.isFile() ? [readFileSync(from)] : [];
  let size = 0;

  // A pipe has no size to check first, and may have no end.
  for await (const chunk of stats?.isFile() ? [] : stats ? createReadStream(from) : process.stdin) {
    size += chunk.length;
    checkSize(size);
    chunks.push(chunk);
  }

  const bytes = Buffer.concat(chunks);
  if (bytes.length === 0) throw new UsageError(`--from ${from} is empty. Give the whole message.`);
  return bytes;
}

async function checkTheState({ project, settings }: Context): Promise<void> {
  const { checkStateFile } = await import("../state/check.ts");
  const findings = checkStateFile(join(project.root, STATE_FILE), STATE_FILE, settings.state);
  if (findings.length > 0) throw new Error(`\n${describeFindings(findings)}`);
}
