import { resolve } from "node:path";
import { UsageError } from "../../../platform/errors.ts";
import { relativePath } from "../../../platform/files.ts";
import type { Project } from "../../../platform/project.ts";
import type { DiscussionConfig } from "../seats/discussion.ts";
import { numberFrom, readOptions, SEAT_OPTIONS, TEXT } from "../seats/options.ts";
import { type DiscussionThread, findThread, latestData, storedData } from "../seats/thread.ts";
import { readEarlier } from "./earlier.ts";
import type { Member, PanelStep } from "./state.ts";
import type { EarlierFinding } from "./tally.ts";

export const DEFAULTS = { budget: 20, rounds: 1, web: false };
const OPTIONS = { ...SEAT_OPTIONS, rounds: numberFrom(1, 5, true), task: TEXT };

export interface CommitteeConfig extends DiscussionConfig {
  /** The words that name the target, and the folder that they were typed in, from the top of the project. */
  target: string[];
  from: string;
  web: boolean;
  rounds: number;
  task?: string;
  again?: { report: string; findings: EarlierFinding[]; members: Member[] };
}

/** What the user asked for. */
export interface CommitteeRequest {
  target: string[];
  options: { web?: boolean };
  resume?: string | true;
  again?: string;
  members?: string[];
  add?: string[];
  yes?: boolean;
}

export function committeeConfig(
  project: Project,
  request: CommitteeRequest,
  past?: DiscussionThread,
): CommitteeConfig {
  const options = readOptions(OPTIONS, request.options);
  if (past) {
    if (request.target.length > 0 || request.again)
      throw new UsageError(
        "A resumed panel keeps its target. Leave the target out, or start a new panel.",
      );
    return { ...storedConfig(past), ...options };
  }
  if (request.add)
    throw new UsageError(
      "--add brings a member to a panel that has met. Give --resume too, or use --members.",
    );

  const here = { target: request.target, from: relativePath(project.root, process.cwd()) };
  if (!request.again) return { ...DEFAULTS, ...here, ...options };

  const { findings, thread } = readEarlier(request.again);
  const former = formerPanel(project, thread);
  const { target, from } = here.target.length === 0 && former ? storedConfig(former) : here;
  const members = stepsOf(former).flatMap((step) => (step.kind === "seat" ? step.members : []));
  const again = { report: relativePath(project.root, resolve(request.again)), findings, members };

  return { ...DEFAULTS, target, from, again, ...options };
}

export function stepsOf(thread: DiscussionThread | undefined): PanelStep[] {
  return thread?.entries.flatMap((entry) => storedData(entry, "committee").step ?? []) ?? [];
}

function storedConfig(thread: DiscussionThread): CommitteeConfig {
  const config = latestData(thread, "committee", "config");
  if (config) return config;

  throw new Error(`The archive has lost the settings of ${thread.id}. Start a new panel.`);
}

/** A report may have come from another checkout. The user then names the target, and a new panel is nominated. */
function formerPanel(project: Project, thread?: string): DiscussionThread | undefined {
  try {
    return thread ? findThread(project, "committee", thread) : undefined;
  } catch {
    return undefined;
  }
}
