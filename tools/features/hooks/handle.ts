import { join } from "node:path";
import { currentSession } from "../../core/archive/session.ts";
import { type Context, openContext } from "../../core/gates/context.ts";
import type { HookAnswer, HookCall } from "../../core/protocol/hook.ts";
import { BUNDLES, SETTINGS_FILE } from "../../core/protocol/layout.ts";
import { type Client, isJudge, roleOf } from "../../core/protocol/names.ts";
import { DEFAULT_SETTINGS, gatesOn, loadSettings } from "../../core/protocol/settings.ts";
import { explain } from "../../platform/errors.ts";
import { writeAtomic } from "../../platform/files.ts";
import { findProject, type Project, privatePath } from "../../platform/project.ts";
import type { Attempt } from "./prompt.ts";

/** Answers one event. A failure of ours becomes a warning: it stops no work, and what is not archived opens no gate. */
export async function handleHook(client: Client, call: HookCall, bundles: string): Promise<HookAnswer> {
  const warnings: string[] = [];
  const attempt: Attempt = async (step) => {
    try {
      return await step();
    } catch (error) {
      warnings.push(`Four Powers: ${explain(error)}`);
      return undefined;
    }
  };
  const answer = await attempt(async () => {
    const project = projectOf(call.cwd, bundles);
    if (!project.gitDir) return {};
    if (call.event.kind === "start") await attempt(() => writeAtomic(privatePath(project, "heard", client) ?? "", ""));
    const settings = await attempt(() => loadSettings(project));
    const context = openContext(project, settings ?? DEFAULT_SETTINGS, currentSession(project, call.conversation));
    const flaw = settings ? undefined : `${SETTINGS_FILE} is not valid, so its protected files are unknown.`;
    return dispatch(context, call, attempt, flaw);
  });
  return warnings.length > 0 ? { ...answer, warning: warnings.join("\n") } : (answer ?? {});
}

async function dispatch(
  context: Context,
  { event, cwd }: HookCall,
  attempt: Attempt,
  flaw?: string,
): Promise<HookAnswer> {
  switch (event.kind) {
    case "start":
      return { context: await (await import("./briefing.ts")).briefing(context) };
    case "stop":
      return event.busy ? {} : (await import("./reminders.ts")).onStop(context);
    case "delivered":
      return (await import("./reminders.ts")).onDelivered(context, event.thread);
    case "delegation":
    case "follow-up":
      return (await import("./prompt.ts")).onPrompt(context, event, attempt, flaw);
    case "reply":
      return (await import("./reply.ts")).onReply(context, event, attempt);
    case "failure":
      return (await import("./reply.ts")).onFailure(context, event);
    default: {
      if (!isJudge(roleOf(event.agent)) || !gatesOn(context.settings)) return {};
      const { destroyingCommand, NO_EDITS } = await import("../../core/gates/guard.ts");
      if (event.kind === "edit") return { refuse: NO_EDITS };
      const command = destroyingCommand(context.project, cwd, event.command);
      return command ? { refuse: `"${command}" can destroy uncommitted work. ${NO_EDITS}` } : {};
    }
  }
}

/** An agent may have moved into another repository, such as a reference. Its events still belong to the kit's project. */
function projectOf(cwd: string, bundles: string): Project {
  const here = findProject(cwd);
  const installed = findProject(bundles);
  return bundles === join(installed.root, BUNDLES) && installed.gitDir !== here.gitDir ? installed : here;
}
