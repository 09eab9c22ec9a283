import { resolve } from "node:path";
import { UsageError } from "../../../platform/errors.ts";
import type { Project } from "../../../platform/project.ts";
import { Failure, orFailure } from "../seats/failure.ts";
import { findPersona } from "../seats/personas.ts";
import { sit } from "../seats/sit.ts";
import type { Audience, Sitting } from "../seats/sitting.ts";
import { latestData } from "../seats/thread.ts";
import { bullets } from "../seats/writing.ts";
import { type Asker, approve, candidates, inviteExpert, type Proposal } from "./approval.ts";
import { readContext } from "./briefing.ts";
import { conclude, type Verdict } from "./conclude.ts";
import { type Config, type Request, settle, stepsOf } from "./config.ts";
import { type Member, Minutes } from "./minutes.ts";
import { intakeText } from "./nominate.ts";
import { type Brief, Panel } from "./panel.ts";
import { deliberate } from "./phases.ts";
import { understand } from "./target.ts";
import { memberText } from "./wording.ts";

export type CommitteeResult = (Verdict | Proposal) & ReturnType<Sitting["receipt"]>;

/** From intake to report. Without `ask` nobody can be asked, so it stops wherever an approval is needed. */
export function convene(project: Project, request: Request, audience: Audience, ask?: Asker): Promise<CommitteeResult> {
  const { resume } = request;
  return sit(
    { project, kind: "committee", resume, audience, terms: (past) => settle(project, request, past) },
    async (sitting) => {
      const result = finished(sitting, request) ?? (await hold(sitting, request, ask));
      return { ...result, ...sitting.receipt() };
    },
  );
}

export function isComplete({ outcome, absent }: Verdict): boolean {
  return outcome === "complete" && absent.length === 0;
}

/** The last result, if the panel is complete and nothing new is asked of it. */
function finished({ past, terms }: Sitting<Config>, { add, members }: Request): Verdict | undefined {
  const verdict = past?.entries.at(-1)?.data?.verdict as Verdict | undefined;
  const config = latestData<Config>(past, "config");
  const same = !add && !members && config?.task === terms.task && config?.rounds === terms.rounds;
  return verdict && same && isComplete(verdict) ? verdict : undefined;
}

async function hold(sitting: Sitting<Config>, request: Request, ask?: Asker): Promise<Verdict | Proposal> {
  const began = new Date().toISOString();
  const { terms, past, context } = sitting;
  const minutes = new Minutes(terms.rounds, stepsOf(past));
  if (terms.task) checkTask(sitting, terms.task);
  sitting.refuseIfSpent();
  const brief = await intake(sitting, minutes);
  const proposed = await candidates(sitting, brief, minutes, request);
  const approved =
    proposed.length === 0 || request.yes ? proposed : await approve(sitting, brief, minutes, proposed, ask);
  if (!Array.isArray(approved)) return approved;
  for (let joining = approved; ; ) {
    seat(sitting, brief, minutes, joining);
    const personas = await Promise.all(minutes.members.map(({ ref }) => findPersona(context.project.root, ref)));
    const panel = new Panel(sitting, brief, minutes, personas);
    const stopped = await orFailure(deliberate(panel));
    void panel.close();
    if (stopped instanceof Failure) return conclude(panel, { outcome: "budget", reason: stopped.message }, began);
    if (panel.present.length < 2)
      return conclude(panel, { outcome: "failed", reason: "fewer than two members were left" }, began);
    joining = ask && !request.yes ? await inviteExpert(sitting, minutes, ask) : [];
    if (joining.length === 0) return conclude(panel, { outcome: "complete" }, began);
  }
}

function checkTask({ context, tell }: Sitting<Config>, id: string): void {
  const task = context.ledger().tasks.get(id);
  if (!task) tell(`No task is called ${id} yet. If that is a slip, the task that you meant will not be blocked.`);
  if (!task?.closed) return;
  throw new UsageError(
    `${id} is ${task.closed.state}, so a panel cannot block it. Give --task an open task or a new ID.`,
  );
}

async function intake({ terms, past, context, tell }: Sitting<Config>, minutes: Minutes): Promise<Brief> {
  const { root } = context.project;
  const target = await understand(root, resolve(root, terms.from), terms.target);
  if (minutes.reviews.size > 0 && latestData(past, "digest") !== target.digest)
    throw new UsageError(
      "The target has changed since its reviews were written. Start a new panel, with --again if this one has a report.",
    );
  const brief = { target, context: readContext(root), earlier: terms.again?.findings ?? [] };
  tell(intakeText(brief, terms));
  return brief;
}

/** Every run begins with this entry, which holds the settings and the version of the target that it works with. */
function seat(sitting: Sitting<Config>, { target }: Brief, minutes: Minutes, members: Member[]): void {
  const step = members.length > 0 ? ({ kind: "seat", members } as const) : undefined;
  const data = { step, digest: target.digest, config: sitting.terms };
  const message = step ? `Approved:\n\n${bullets(members.map(memberText))}` : "Resumed.";
  sitting.record({ agent: "user", type: "turn", data }, message);
  if (step) minutes.add(step);
}
