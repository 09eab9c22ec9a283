import { realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { type Command, InvalidArgumentError } from "commander";
import { matcherFor } from "../features/jobs/logs/error-lines.ts";
import type { Run } from "../features/jobs/runs/folder.ts";
import { MAX_WAIT, type WaitOptions } from "../features/jobs/wait/wait.ts";
import { UsageError } from "../platform/errors.ts";
import { isInside, relativePath } from "../platform/files.ts";
import type { Project } from "../platform/project.ts";
import { shellQuote } from "../platform/text.ts";
import { warn } from "./output.ts";

/** The options that `wait-run` and `run --wait` share. */
export interface WaitFlags {
  max?: number;
  stall?: number;
  background?: boolean;
  errorRegex?: string;
}

export interface Announcement {
  /** Its last line is the command that waits. */
  text: string;
  json: { id: string; wait: string } & Record<string, unknown>;
}

export function addWaitFlags(command: Command): Command {
  return command
    .option(
      "--stall <seconds>",
      "report when the job writes nothing for this long (default: never)",
      seconds,
    )
    .option(
      "--max <seconds>",
      `the longest wait; 0 looks once (default and cap: ${MAX_WAIT.foreground})`,
      seconds,
    )
    .option(
      "--background",
      `raise that default and cap to ${MAX_WAIT.background}, for a call made in the background`,
    )
    .option(
      "--error-regex <pattern>",
      "what an error line is, in place of the default; '' for nothing",
    );
}

export async function waitOptionsOf({
  max,
  stall,
  background,
  errorRegex,
}: WaitFlags): Promise<WaitOptions> {
  const matcher = await matcherFor(errorRegex);
  const cap = background ? MAX_WAIT.background : MAX_WAIT.foreground;
  if (max !== undefined && max > cap)
    warn(`--max is capped at ${cap} s${background ? "" : " without --background"}.`);

  return { max: Math.min(max ?? cap, cap), matcher, stall: stall || undefined };
}

/** How long Slurm has to answer one question, in milliseconds. Even a single look gives it a few seconds. */
export function slurmPatience({ max }: WaitOptions): number {
  return Math.min(Math.max(max, 5), 20) * 1000;
}

export function seconds(text: string): number {
  const [, number, unit = ""] = /^(\d+\.?\d*|\.\d+) ?(s|m|min|h)?$/i.exec(text.trim()) ?? [];
  if (!number)
    throw new InvalidArgumentError(
      "Give a time in seconds, such as 300, or with a unit, such as 5m or 2h.",
    );

  return Number(number) * ({ m: 60, h: 3600 }[unit.charAt(0).toLowerCase()] ?? 1);
}

/** The job's words come straight from the command line, so that none is ever taken for an option. */
export function splitArguments(
  args: string[],
  example: string,
): { command: string[]; others: string[] } {
  const at = process.argv.indexOf("--");
  const command = at < 0 ? [] : process.argv.slice(at + 1);
  if (!command[0]) throw new UsageError(`Put the command after --, as in: ${example}`);

  return { command, others: args.slice(0, -command.length).filter((word) => word !== "--") };
}

/** At the top of the project the paths are short, and the wait is the very command that `init` pre-approves. */
export function announcement(
  { root }: Project,
  run: Run,
  detached: boolean,
  notes: string[] = [],
): Announcement {
  const { id, dir, local, slurm } = run;
  const short = (path: string): string =>
    process.cwd() === root && isInside(root, path) ? relativePath(root, path) : path;

  const waitRun = join(dirname(realpathSync(process.argv[1] ?? "")), "wait-run.cjs");
  const wait = ["node", short(waitRun), "--run", short(dir)].map(shellQuote).join(" ");
  const cluster = slurm?.cluster ? `-M ${slurm.cluster} ` : "";
  const stop = slurm ? `scancel ${cluster}${slurm.id}` : `kill ${local?.supervisor.pid}`;

  const what = slurm ? `Submitted Slurm job ${slurm.id}` : `Started pid ${local?.job.pid}`;
  const first = `${what}${detached ? ` (to stop it${slurm ? "" : " through its supervisor"}: ${stop})` : ""}. Folder: ${short(dir)}`;
  return {
    text: [first, ...notes, wait].join("\n"),
    json: {
      id,
      folder: dir,
      wait,
      stop,
      pid: local?.job.pid ?? null,
      slurmJob: slurm?.id ?? null,
      notes,
    },
  };
}
