import { currentSession } from "../../core/archive/session.ts";
import { type Context, openContext } from "../../core/gates/context.ts";
import { archivedName, withAgentNames } from "../../core/protocol/agent-names.ts";
import type { HookAnswer, HookCall, HookEvent } from "../../core/protocol/hook.ts";
import { SETTINGS_FILE } from "../../core/protocol/layout.ts";
import { type Client, isJudge, roleOf } from "../../core/protocol/names.ts";
import { DEFAULT_SETTINGS, gatesOn, loadSettings } from "../../core/protocol/settings.ts";
import { explain } from "../../platform/errors.ts";
import { writeAtomic } from "../../platform/files.ts";
import { requireSupportedNode } from "../../platform/node-version.ts";
import { owningProject, privatePath } from "../../platform/project.ts";
import type { Attempt } from "./prompt.ts";

type ToolEvent = Extract<HookEvent, { kind: "edit" | "shell" }>;

/** Answers one event. A failure of ours becomes a warning: it stops no work, and what is not archived opens no gate. */
export async function handleHook(
  client: Client,
  call: HookCall,
  bundles: string,
): Promise<HookAnswer> {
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
    requireSupportedNode();

    const project = owningProject(call.cwd, bundles);
    if (!project.gitDir) return {};
    if (call.event.kind === "start")
      await attempt(() => writeAtomic(privatePath(project, "heard", client) ?? "", ""));
    const settings = await attempt(() => loadSettings(project));
    const context = openContext(
      project,
      settings ?? DEFAULT_SETTINGS,
      currentSession(project, call.conversation),
    );
    const flaw = settings
      ? undefined
      : `${SETTINGS_FILE} is not valid, so its protected files are unknown.`;

    const said = await dispatch(context, { ...call, event: withRoles(call.event) }, attempt, flaw);
    return {
      ...said,
      refuse: said.refuse && withAgentNames(said.refuse),
      context: said.context && withAgentNames(said.context),
    };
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
    default:
      return guardTool(context, event, cwd, attempt);
  }
}

/** A reviewer may neither edit nor destroy the work that it judges. */
async function guardTool(
  context: Context,
  event: ToolEvent,
  cwd: string,
  attempt: Attempt,
): Promise<HookAnswer> {
  if (!isJudge(roleOf(event.agent)) || !gatesOn(context.settings)) return {};

  const { destroyingCommand, NO_EDITS } = await import("../../core/gates/guard.ts");
  if (event.kind === "edit") return { refuse: NO_EDITS };

  const { noteReviewerCommand } = await import("../jobs/reviewer-commands.ts");
  await attempt(() => noteReviewerCommand(context.project, event.command));

  const command = destroyingCommand(context.project, cwd, event.command);
  return command ? { refuse: `"${command}" can destroy uncommitted work. ${NO_EDITS}` } : {};
}

/** From here on an agent's name is its role, whatever the client calls it. */
function withRoles(event: HookEvent): HookEvent {
  const agent = "agent" in event && event.agent ? { agent: archivedName(event.agent) } : {};
  const caller = "caller" in event && event.caller ? { caller: archivedName(event.caller) } : {};
  return { ...event, ...agent, ...caller };
}
