import { existsSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { sessionNamed } from "../../../core/archive/session.ts";
import { openContext } from "../../../core/gates/context.ts";
import { loadSettings } from "../../../core/protocol/settings.ts";
import { explain, UsageError } from "../../../platform/errors.ts";
import { listFolder } from "../../../platform/files.ts";
import { withLock } from "../../../platform/lock.ts";
import type { Project } from "../../../platform/project.ts";
import { loadDrivers, refuseSandbox } from "./clients.ts";
import { Discussion, type DiscussionConfig, type Frontend } from "./discussion.ts";
import { type DiscussionKind, type DiscussionThread, findThread, newThreadId } from "./thread.ts";

interface DiscussionPlan<Config> {
  project: Project;
  kind: DiscussionKind;
  /** The thread to continue, or true for the newest. */
  resume?: string | true;
  frontend: Frontend;
  config(past?: DiscussionThread): Config;
}

/** Runs a discussion while no other process runs its thread, and leaves no process or temporary file behind. */
export async function runDiscussion<Config extends DiscussionConfig, T>(
  { project, kind, resume, frontend, config }: DiscussionPlan<Config>,
  work: (discussion: Discussion<Config>) => Promise<T>,
): Promise<T> {
  const drivers = await loadDrivers(frontend.drivers);
  refuseSandbox(drivers);
  const id = resume ? findThread(project, kind, resume === true ? undefined : resume).id : newThreadId(kind);
  const name = `four-powers-${id}`;
  const lock = join(project.gitDir ?? tmpdir(), name);
  if (existsSync(`${lock}.lock`)) frontend.tell(`${id} is running, or was a moment ago. Waiting for it.`);
  return withTemporary(lock, name, async (temporary) => {
    // Read again, since another run may have added to it while this one waited.
    const past = resume ? findThread(project, kind, id) : undefined;
    const context = openContext(
      project,
      await loadSettings(project),
      past && sessionNamed(project, past.opening.session),
    );
    const discussion = new Discussion(config(past), id, past, context, drivers, { ...frontend, temporary });
    try {
      return await work(discussion);
    } catch (error) {
      if (error instanceof UsageError || !discussion.archived) throw error;
      throw new Error(`${explain(error)} To continue: ${frontend.command} --resume ${id}`, { cause: error });
    } finally {
      await discussion.close();
    }
  });
}

function withTemporary<T>(lock: string, name: string, work: (folder: string) => Promise<T>): Promise<T> {
  const remove = (folder: string): void => rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  return withLock(lock, async () => {
    // Only a run that was killed outright leaves such a folder.
    for (const left of listFolder(tmpdir())) if (left.startsWith(`${name}-`)) remove(join(tmpdir(), left));
    const folder = realpathSync(mkdtempSync(join(tmpdir(), `${name}-`)));
    try {
      return await work(folder);
    } finally {
      remove(folder);
    }
  });
}
