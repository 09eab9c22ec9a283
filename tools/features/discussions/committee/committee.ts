import { resolve } from "node:path";
import { UsageError } from "../../../platform/errors.ts";
import type { Project } from "../../../platform/project.ts";
import type { Discussion, Frontend } from "../seats/discussion.ts";
import { orFailure, SeatFailure } from "../seats/failure.ts";
import { findPersona } from "../seats/personas.ts";
import { runDiscussion } from "../seats/run.ts";
import { type DiscussionThread, latestData, storedData } from "../seats/thread.ts";
import { bullets } from "../seats/writing.ts";
import { type Asker, approve, candidates, inviteExpert, type Proposal } from "./approval.ts";
import { readContext } from "./briefing.ts";
import { conclude, type PanelResult } from "./conclude.ts";
import { type CommitteeConfig, type CommitteeRequest, committeeConfig, stepsOf } from "./config.ts";
import { intakeText } from "./nominate.ts";
import { Panel, type PanelBrief } from "./panel.ts";
import { deliberate } from "./phases.ts";
import { type Member, PanelState } from "./state.ts";
import { resolveTarget } from "./target.ts";
import { memberText } from "./wording.ts";

export type CommitteeResult = (PanelResult | Proposal) & ReturnType<Discussion["accounting"]>;

/** From intake to report. Without `ask` nobody can be asked, so it stops wherever an approval is needed. */
export function runCommittee(
  project: Project,
  request: CommitteeRequest,
  frontend: Frontend,
  ask?: Asker,
): Promise<CommitteeResult> {
  const plan = {
    project,
    kind: "committee",
    resume: request.resume,
    frontend,
    asksForWeb: request.options.web === true,
    config: (past?: DiscussionThread) => committeeConfig(project, request, past),
    web: ({ web }: CommitteeConfig) => (web ? "asked" : "off"),
    subject: ({ target }: CommitteeConfig) => `Review of ${target.join(" ")}`,
  } as const;

  return runDiscussion(plan, async (discussion) => {
    const result = finished(discussion, request) ?? (await runPanel(discussion, request, ask));
    return { ...result, ...discussion.accounting() };
  });
}

export function isComplete({ outcome, absent }: PanelResult): boolean {
  return outcome === "complete" && absent.length === 0;
}

/** The last result, if the panel is complete and nothing new is asked of it. */
function finished(
  { past, config }: Discussion<CommitteeConfig>,
  { add, members }: CommitteeRequest,
): PanelResult | undefined {
  const { verdict } = storedData(past?.entries.at(-1), "committee");
  const earlier = latestData(past, "committee", "config");
  const same =
    !add && !members && earlier?.task === config.task && earlier?.rounds === config.rounds;
  return verdict && same && isComplete(verdict) ? verdict : undefined;
}

async function runPanel(
  discussion: Discussion<CommitteeConfig>,
  request: CommitteeRequest,
  ask?: Asker,
): Promise<PanelResult | Proposal> {
  const began = new Date().toISOString();
  const { config, past, context } = discussion;
  const state = new PanelState(config.rounds, stepsOf(past));
  if (config.task) checkTask(discussion, config.task);
  discussion.refuseIfSpent();

  const brief = await intake(discussion, state);
  const proposed = await candidates(discussion, brief, state, request);
  const approved =
    proposed.length === 0 || request.yes
      ? proposed
      : await approve(discussion, brief, state, proposed, ask);
  if (!Array.isArray(approved)) return approved;

  for (let joining = approved; ;) {
    seat(discussion, brief, state, joining);
    const personas = await Promise.all(
      state.members.map(({ ref }) => findPersona(context.project.root, ref)),
    );
    const panel = new Panel(discussion, brief, state, personas);
    const stopped = await orFailure(deliberate(panel));
    void panel.close();
    if (stopped instanceof SeatFailure)
      return conclude(panel, { outcome: "budget", reason: stopped.message }, began);
    if (panel.present.length < 2)
      return conclude(
        panel,
        { outcome: "failed", reason: "fewer than two members were left" },
        began,
      );

    joining = ask && !request.yes ? await inviteExpert(discussion, state, ask) : [];
    if (joining.length === 0) return conclude(panel, { outcome: "complete" }, began);
  }
}

function checkTask({ context, tell }: Discussion<CommitteeConfig>, id: string): void {
  const task = context.ledger().tasks.get(id);
  if (!task)
    tell(
      `No task is called ${id} yet. If that is a slip, the task that you meant will not be blocked.`,
    );
  if (!task?.closed) return;
  throw new UsageError(
    `${id} is ${task.closed.state}, so a panel cannot block it. Give --task an open task or a new ID.`,
  );
}

async function intake(
  { config, past, context, access, web, tell }: Discussion<CommitteeConfig>,
  state: PanelState,
): Promise<PanelBrief> {
  const { root } = context.project;
  if (config.again && !past) access.requireReadable(resolve(root, config.again.report));

  const target = await resolveTarget(access, resolve(root, config.from), config.target);
  if (state.reviews.size > 0 && latestData(past, "committee", "digest") !== target.digest)
    throw new UsageError(
      "The target has changed since its reviews were written. Start a new panel, with --again if this one has a report.",
    );

  const brief = {
    target,
    context: readContext(access),
    earlier: config.again?.findings ?? [],
    web: web === "asked",
  };
  tell(intakeText(brief, config));
  return brief;
}

/** Every run begins with this entry, which holds the settings and the version of the target that it works with. */
function seat(
  discussion: Discussion<CommitteeConfig>,
  { target }: PanelBrief,
  state: PanelState,
  members: Member[],
): void {
  const step = members.length > 0 ? ({ kind: "seat", members } as const) : undefined;
  const data = { step, digest: target.digest, config: discussion.config };
  const message = step ? `Approved:\n\n${bullets(members.map(memberText))}` : "Resumed.";
  discussion.record({ agent: "user", type: "turn", data }, message);
  if (step) state.add(step);
}
