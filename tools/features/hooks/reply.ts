import { statSync } from "node:fs";
import { join } from "node:path";
import { type Context, logEntry } from "../../core/gates/context.ts";
import { isPrompt, isReply } from "../../core/gates/fold.ts";
import { taskEntries } from "../../core/gates/ledger.ts";
import type { Entry, Fields } from "../../core/protocol/entry.ts";
import type { FailureEvent, HookAnswer, ReplyEvent } from "../../core/protocol/hook.ts";
import { isJudge, roleOf } from "../../core/protocol/names.ts";
import { readReport } from "../../core/protocol/reply.ts";
import { gatesOn } from "../../core/protocol/settings.ts";
import { relativePath, sha256 } from "../../platform/files.ts";
import { linkedWorktrees, type Project } from "../../platform/project.ts";
import type { Attempt } from "./prompt.ts";
import { findThread, newTokens, promptInHand, type SubagentThread } from "./thread.ts";

const MAX_SENT_BACK = 2;

/** What a reply comes to once it is read. */
export interface ReadReply {
  /** How it breaks its role's format, in words for its writer. */
  problems: string[];
  fields: Pick<Fields, "type"> & Partial<Fields>;
}

/** Archives a reply, or sends it back if it breaks its role's format. */
export async function onReply(
  context: Context,
  event: ReplyEvent,
  attempt: Attempt,
): Promise<HookAnswer> {
  const thread = threadOf(context, event.thread, roleOf(event.agent) !== undefined);
  const last = thread.at(-1);
  // Some clients announce one reply several times.
  if (last && isReply(last) && last.sha256 === sha256(event.text)) return {};

  const prompt = promptInHand(thread);
  const agent = prompt?.to ?? roleOf(event.agent) ?? event.agent;
  const fields = { ...commonFields(thread, event), agent, effort: event.effort };
  const { problems, fields: read } = isJudge(agent)
    ? await (await import("./review.ts")).readJudgement(context, agent, event.text, prompt, attempt)
    : await readResult(context, agent, event.text, prompt, attempt);

  // Only a report's format tells that an agent which waits for a job has finished. Other subagents have none.
  const isInterim = event.waiting && (problems.length > 0 || (!roleOf(agent) && prompt?.task));
  if (isInterim) {
    logEntry(context, { ...fields, type: "note" }, event.text);
    return {};
  }

  if (problems.length > 0 && maySendBack(context, thread, event)) {
    logEntry(
      context,
      { ...fields, type: "draft", summary: `Sent back. ${problems.join(" ")}` },
      event.text,
    );
    return {
      refuse: `Your reply was not delivered. ${problems.join(" ")} Send the whole reply again.`,
    };
  }

  if (event.preview) return {};

  const { entry } = logEntry(context, { ...fields, ...read }, event.text);
  if (entry.type === "review") {
    const { recordVerdict } = await import("../../core/records/write.ts");
    await attempt(() => recordVerdict(context, entry));
  }
  return {};
}

export async function onFailure(context: Context, event: FailureEvent): Promise<HookAnswer> {
  const thread = threadOf(context, event.thread, false);
  const prompt = thread.findLast(isPrompt);
  const agent = prompt?.to;
  if (!agent || thread.at(-1)?.type === "failure") return {};

  const task = prompt.task ? context.ledger().tasks.get(prompt.task) : undefined;
  const { leftUnsettled } = await import("../../core/gates/gone.ts");
  const flaw =
    task && (await leftUnsettled(context, task, { id: prompt.thread ?? event.thread, agent }));
  logEntry(context, { ...commonFields(thread, event), agent, type: "failure", flaw }, event.reason);
  return {};
}

async function readResult(
  context: Context,
  agent: string,
  text: string,
  prompt: Entry | undefined,
  attempt: Attempt,
): Promise<ReadReply> {
  const { project } = context;
  const report = agent === "executor" ? readReport(text) : undefined;
  const worktree = relativePath(project.home, project.root);
  const committed = await attempt(() => committedWork(context, prompt, text));
  return {
    problems: report?.problems ?? [],
    fields: { type: "result", escalate: report?.escalate, worktree, committed },
  };
}

async function committedWork(
  context: Context,
  prompt: Entry | undefined,
  report: string,
): Promise<string[] | undefined> {
  if (!prompt?.task || !mayHaveCommitted(context.project, prompt.time)) return undefined;

  const { committedByTask } = await import("../../core/gates/scope.ts");
  const history = taskEntries(context.project, context.ledger().tasks.get(prompt.task));
  return committedByTask(context, history, prompt, report);
}

/** Most agents commit nothing, and then this hook starts no git process. */
function mayHaveCommitted(project: Project, since: string): boolean {
  const reflog = statSync(join(project.gitDir ?? "", "logs/HEAD"), { throwIfNoEntry: false });
  return (
    !reflog || reflog.mtimeMs > Date.parse(since) - 1000 || linkedWorktrees(project).length > 0
  );
}

/** Other sessions are searched only for an agent that some task is waiting for, since that can take long. */
function threadOf(context: Context, id: string, hasRole: boolean): SubagentThread {
  const thread = findThread(context, id, hasRole);
  if (hasRole || thread.length > 0) return thread;

  const isAwaited = [...context.ledger().tasks.values()].some(({ atWork }) =>
    atWork.some((worker) => worker.id === id),
  );
  return isAwaited ? findThread(context, id, true) : thread;
}

function commonFields(
  thread: SubagentThread,
  event: ReplyEvent | FailureEvent,
): Omit<Fields, "agent" | "type"> {
  const prompt = promptInHand(thread);
  const tokens = newTokens(thread, event.tokens);
  return {
    origin: "hook",
    thread: event.thread,
    task: prompt?.task,
    began: prompt?.time,
    model: event.model,
    tokens,
  };
}

/** The client's own guard against loops misses some, so the count comes from the archive. */
function maySendBack(
  { settings }: Context,
  thread: SubagentThread,
  { final }: ReplyEvent,
): boolean {
  const since = thread.findLastIndex(isPrompt);
  const drafts = thread.slice(since + 1).filter(({ type }) => type === "draft");
  return gatesOn(settings) && !final && drafts.length < MAX_SENT_BACK;
}
