import { existsSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { sessionNamed } from "../../../core/archive/session.ts";
import { openContext } from "../../../core/gates/context.ts";
import type { WebAccess } from "../../../core/protocol/seat.ts";
import { loadSettings } from "../../../core/protocol/settings.ts";
import { explain, UsageError } from "../../../platform/errors.ts";
import { listFolder } from "../../../platform/files.ts";
import { withLock } from "../../../platform/lock.ts";
import type { Project } from "../../../platform/project.ts";
import { needsApproval, PRE_APPROVED, readSetups, SeatAccess } from "./access.ts";
import { type Drivers, defaultClient, loadDrivers, refuseSandbox } from "./clients.ts";
import { Discussion, type DiscussionConfig, type Frontend } from "./discussion.ts";
import { ClientUnavailable } from "./failure.ts";
import { type DiscussionKind, type DiscussionThread, findThread, newThreadId } from "./thread.ts";

interface DiscussionPlan<Config> {
  project: Project;
  kind: DiscussionKind;
  /** The thread to continue, or true for the newest. */
  resume?: string | true;
  frontend: Frontend;
  /** Whether this command itself asks for the web, by a flag or any other way. */
  asksForWeb: boolean;
  config(past?: DiscussionThread): Config;
  web(config: Config): WebAccess;
  /** One line that says what the discussion is about. */
  subject(config: Config): string;
}

/** Runs a discussion while no other process runs its thread, and leaves no process or temporary file behind. */
export async function runDiscussion<Config extends DiscussionConfig, T>(
  plan: DiscussionPlan<Config>,
  work: (discussion: Discussion<Config>) => Promise<T>,
): Promise<T> {
  const { project, kind, resume, frontend } = plan;
  if (plan.asksForWeb && frontend.preApproved) throw needsApproval("The web");

  const drivers = await loadDrivers(frontend.drivers);
  refuseSandbox(drivers);

  const id = resume
    ? findThread(project, kind, resume === true ? undefined : resume).id
    : newThreadId(kind);
  const name = `four-powers-${id}`;
  const lock = join(project.gitDir ?? tmpdir(), name);
  if (existsSync(`${lock}.lock`))
    frontend.tell(`${id} is running, or was a moment ago. Waiting for it.`);

  return withTemporary(lock, name, async (temporary) => {
    const discussion = await openDiscussion(plan, id, drivers, temporary);
    try {
      return await work(discussion);
    } catch (error) {
      await discussion.close();
      throw stopped(plan, discussion, error);
    } finally {
      await discussion.close();
    }
  });
}

async function openDiscussion<Config extends DiscussionConfig>(
  plan: DiscussionPlan<Config>,
  id: string,
  drivers: Drivers,
  temporary: string,
): Promise<Discussion<Config>> {
  const { project, kind, resume } = plan;
  const { signal, tell, preApproved } = plan.frontend;

  // Read again, since another run may have added to it while this one waited.
  const past = resume ? findThread(project, kind, id) : undefined;
  const session = past && sessionNamed(project, past.opening.session);
  const context = openContext(project, await loadSettings(project), session);

  const given = plan.config(past);
  const config = { ...given, client: given.client ?? defaultClient(drivers) };
  const access = new SeatAccess(
    project.root,
    await readSetups(drivers, project),
    drivers,
    config.client,
    preApproved,
  );

  // An approval of the web was for the run that got it, and not for whatever an agent resumes that run with.
  const wanted = plan.web(config);
  const losesWeb = wanted === "asked" && preApproved;
  if (losesWeb) tell(`The web is off in this run. To keep it, resume without ${PRE_APPROVED}.`);

  const web = losesWeb ? "off" : wanted;
  return new Discussion({
    id,
    config,
    past,
    context,
    drivers,
    access,
    web,
    signal,
    tell,
    temporary,
  });
}

/** Archives what a run that broke off has used, so that it can be resumed within its budget. Gives the error to show. */
function stopped<Config extends DiscussionConfig>(
  { kind, subject, frontend }: DiscussionPlan<Config>,
  discussion: Discussion<Config>,
  error: unknown,
): unknown {
  if (error instanceof UsageError) return error;

  const { config, budget, archivedDollars, id } = discussion;
  const isNew = archivedDollars === undefined;
  const hasSpent = budget.spend.dollars > (archivedDollars ?? 0);
  const cause = error instanceof ClientUnavailable ? error.kind : undefined;
  if (isNew && !hasSpent && !cause) return error;

  if (isNew || hasSpent) {
    // The config is that of this kind, which the type parameter cannot say.
    const data: object = { config };
    const opening = { type: kind, summary: subject(config), data };
    const fields = isNew ? opening : ({ type: "turn" } as const);
    try {
      discussion.record({ agent: kind, ...fields }, `Stopped at ${budget}.`, {
        tokens: budget.unrecorded,
      });
    } catch {
      // The first error is the one to report, and may well be this one too.
      if (isNew) return error;
    }
  }

  // Whoever never got in simply runs the same command again.
  if (isNew && cause === "login") return error;
  return new Error(`${explain(error)} To continue: ${frontend.command} --resume ${id}`, {
    cause: error,
  });
}

function withTemporary<T>(
  lock: string,
  name: string,
  work: (folder: string) => Promise<T>,
): Promise<T> {
  const remove = (folder: string): void =>
    rmSync(folder, { recursive: true, force: true, maxRetries: 3 });

  return withLock(lock, async () => {
    // Only a run that was killed outright leaves such a folder.
    const leftovers = listFolder(tmpdir()).filter((entry) => entry.startsWith(`${name}-`));
    for (const leftover of leftovers) remove(join(tmpdir(), leftover));

    const folder = realpathSync(mkdtempSync(join(tmpdir(), `${name}-`)));
    try {
      return await work(folder);
    } finally {
      remove(folder);
    }
  });
}
