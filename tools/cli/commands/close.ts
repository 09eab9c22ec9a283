import type { Command } from "commander";
import { conversationOfShell } from "../../core/archive/session.ts";
import { type ClosedTask, type Closing, closeTask } from "../../core/gates/close.ts";
import { sentence } from "../../core/gates/view.ts";
import { withAgentNames } from "../../core/protocol/agent-names.ts";
import { LOG_FILE, STATE_FILE } from "../../core/protocol/layout.ts";
import { recordPath, type TaskRecord } from "../../core/records/record.ts";
import { summariseRecord } from "../../core/records/summary.ts";
import { archiveEndedRuns } from "../../features/jobs/runs/refresh.ts";
import { relativePath } from "../../platform/files.ts";
import { findProject } from "../../platform/project.ts";
import { oneLine, plural, printable } from "../../platform/text.ts";
import { print, printJson } from "../output.ts";
import { examples, taskArgument } from "../program.ts";

/** What a command adds to the result: lines for people, and fields for JSON. */
interface Addition {
  lines: string[];
  fields?: object;
}

interface ClosingCommand {
  how: Closing;
  /** The reason in the help's example, if the command needs one. */
  reason?: string;
  add?: (closed: ClosedTask) => Addition | Promise<Addition>;
}

export function defineAccept(command: Command): void {
  defineClosing(command, { how: "accept", add: acceptance });
}

export function defineWaive(command: Command): void {
  command.hook("preAction", () => {
    if (process.stdin.isTTY && process.stdout.isTTY && !conversationOfShell()) return;
    throw new Error(
      "Only a person can waive a task. Ask the user to run this command in a terminal of their own.",
    );
  });
  defineClosing(command, {
    how: "waive",
    reason: "The cold cache case does not occur in production",
  });
}

export function defineDrop(command: Command): void {
  defineClosing(command, {
    how: "drop",
    reason: "The profile shows that the cache is not the bottleneck",
  });
}

export function defineOverturn(command: Command): void {
  defineClosing(command, {
    how: "overturn",
    reason: "The gain vanishes on the production data",
    add: fallout,
  });
}

function defineClosing(command: Command, { how, reason, add }: ClosingCommand): void {
  examples(command, `four-powers ${how} CACHE_T1${reason ? ` --reason "${reason}"` : ""}`);
  command.argument("<task>", "the task's ID", taskArgument);
  if (reason) command.requiredOption("--reason <text>", "why, for the record");
  command.option("--json", "print the result as JSON");

  command.action(async (id: string, options: { reason?: string; json?: boolean }) => {
    const closed = await close(how, id, options.reason);
    const { lines = [], fields } = (await add?.(closed)) ?? {};
    const record = closed.file && relativePath(findProject().root, closed.file);
    if (options.json) return printJson({ ...closed.view, record, ...fields });

    const reminder =
      record && `Commit ${record}${how === "drop" ? "" : ` and the receipt in ${LOG_FILE}`}.`;
    const sharedId =
      closed.sharedId && `That is this clone's ${id}. The one in ${recordPath(id)} is unchanged.`;
    print([sentence(closed.view), sharedId, reminder, ...lines].filter(Boolean).join("\n"));
  });
}

async function close(how: Closing, id: string, reason: string | undefined): Promise<ClosedTask> {
  const project = findProject();
  if (how === "accept") await archiveEndedRuns(project, id);

  return closeTask(project, how, id, reason).catch((error: Error) => {
    error.message = withAgentNames(error.message);
    throw error;
  });
}

function acceptance({ view, record }: ClosedTask): Addition {
  const established = record ? summariseRecord(record).established : [];
  const embedded = record?.evidence && embeddedIn(record);
  const lines = [
    ...established.map((claim) => `Established: ${printable(claim)}`),
    `Facts may cite [${view.id}].`,
    embedded ? describeEmbedded(embedded) : "Its record holds the claim, and no evidence.",
  ];
  return { lines, fields: { established, embedded } };
}

interface Embedded {
  runs: number;
  comparisons: number;
  scripts: string[];
}

function embeddedIn({ evidence = [] }: TaskRecord): Embedded {
  const comparisons = evidence.filter(({ kind }) => kind === "comparison").length;
  const scripts = evidence
    .flatMap((run) => run.scripts ?? [])
    .filter(({ text }) => text !== undefined);
  return {
    runs: evidence.length - comparisons,
    comparisons,
    scripts: [...new Set(scripts.map(({ path }) => path))],
  };
}

function describeEmbedded({ runs, comparisons, scripts }: Embedded): string {
  const parts = [
    runs > 0 && `the command and last output of ${plural(runs, "run")}`,
    comparisons > 0 && plural(comparisons, "comparison"),
    scripts.length > 0 && `the text of ${oneLine(scripts.join(", "))}`,
  ].filter(Boolean);
  return parts.length > 0
    ? `Its record embeds ${parts.join("; ")}.`
    : "It has no run for its record to embed.";
}

async function fallout({ view }: ClosedTask): Promise<Addition> {
  const { dependants } = await import("../../features/state/dependants.ts");
  const { facts, tasks } = dependants(findProject(), view.id);

  const lines = facts.map(
    ({ line, text }) => `${STATE_FILE}:${line}: remove this fact: ${oneLine(text, 200)}`,
  );
  if (tasks.length > 0) lines.push(`Check these later tasks, which cite it: ${tasks.join(", ")}`);
  if (lines.length === 0) lines.push("No fact and no later task cites it.");

  return { lines, fields: { facts, citedBy: tasks } };
}
