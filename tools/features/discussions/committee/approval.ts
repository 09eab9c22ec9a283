import { UsageError } from "../../../platform/errors.ts";
import { listField } from "../../../platform/front-matter.ts";
import type { Discussion } from "../seats/discussion.ts";
import { latestData } from "../seats/thread.ts";
import { bullets, prose } from "../seats/writing.ts";
import type { CommitteeConfig, CommitteeRequest } from "./config.ts";
import { intakeText, MAX_LATE, MAX_MEMBERS, named, nominate, proposalText } from "./nominate.ts";
import type { PanelBrief } from "./panel.ts";
import type { Member, PanelState } from "./state.ts";
import { memberText } from "./wording.ts";

/** Puts a question to a person at a terminal. */
export type Asker = (question: string) => Promise<string>;

/** Members who wait for the user's approval. */
export interface Proposal {
  outcome: "nominated";
  target: string;
  nominees: Member[];
  /** They would join a panel that has met. */
  late: boolean;
  text: string;
}

/** Who should take a seat in this run. The first run archives them as the thread's opening. */
export async function candidates(
  discussion: Discussion<CommitteeConfig>,
  brief: PanelBrief,
  state: PanelState,
  { members, add, yes }: CommitteeRequest,
): Promise<Member[]> {
  const { past, config } = discussion;
  if (state.members.length > 0) {
    if (members)
      throw new UsageError(
        "This panel has its members. Bring another with --add, or start a new panel.",
      );
    return add ? latecomers(discussion, state, add) : [];
  }

  const known = latestData(past, "committee", "nominees") ?? config.again?.members ?? [];
  if (yes && !members && known.length === 0)
    throw new UsageError(
      "--yes approves a panel that you have named or seen. Add --members a,b,c, or leave --yes out to see a nomination.",
    );

  const refs =
    members || add ? [...(members ?? known.map(({ ref }) => `${ref}`)), ...(add ?? [])] : undefined;
  const nomination = refs || known.length > 0 ? undefined : await nominate(discussion, brief);
  const nominees = refs ? await named(discussion, refs, known, []) : (nomination?.value ?? known);
  if (past && yes) return nominees;

  const message = `${prose(intakeText(brief, config))}\n\nNominated:\n\n${bullets(nominees.map(memberText))}`;
  const summary = `Review of ${brief.target.understood}`;
  const data = { nominees, config: config };
  discussion.record(
    { agent: "committee", type: past ? "turn" : "committee", summary, data },
    message,
    nomination,
  );

  return nominees;
}

/** The members whom the user approves, or the proposal if there is no approval. */
export async function approve(
  discussion: Discussion<CommitteeConfig>,
  brief: PanelBrief,
  state: PanelState,
  proposed: Member[],
  ask?: Asker,
): Promise<Member[] | Proposal> {
  const late = state.members.length > 0;
  for (let nominees = proposed; ;) {
    const text = await proposalText(discussion, brief, nominees);
    const answer = await ask?.(
      `\n${text}\n\nSeat them? Answer yes, no, or other names with commas between: `,
    );
    if (answer === undefined || /^no?$/i.test(answer))
      return { outcome: "nominated", target: brief.target.understood, nominees, late, text };
    if (/^y(es)?$/i.test(answer)) return nominees;

    const refs = listField(answer);
    if (refs.length === 0) continue;

    const change = late
      ? latecomers(discussion, state, refs)
      : named(discussion, refs, proposed, []);
    nominees = (await retryable(discussion, change)) ?? nominees;
  }
}

/** Offers the user a member for the expertise that the panel misses. */
export async function inviteExpert(
  discussion: Discussion<CommitteeConfig>,
  state: PanelState,
  ask: Asker,
): Promise<Member[]> {
  const fields = [...new Set(state.missing.values())];
  while (fields.length > 0 && placesLeft(state) > 0) {
    const answer = await ask(
      `\nThe panel misses: ${fields.join("; ")}.\nTo add a member, give a persona or "expert:<field>". To finish, press Enter: `,
    );
    if (/^(no?)?$/i.test(answer)) break;
    const joining = await retryable(discussion, latecomers(discussion, state, listField(answer)));
    if (joining) return joining;
  }

  return [];
}

export function placesLeft({ members, steps }: PanelState): number {
  const founders = steps.find((step) => step.kind === "seat")?.members.length ?? 0;
  return Math.min(MAX_MEMBERS, founders + MAX_LATE) - members.length;
}

async function latecomers(
  discussion: Discussion<CommitteeConfig>,
  state: PanelState,
  refs: string[],
): Promise<Member[]> {
  if (refs.length <= placesLeft(state)) return named(discussion, refs, [], state.members);
  throw new UsageError(
    `Up to ${MAX_LATE} members can join late, and a panel has ${MAX_MEMBERS} at most. Start a new panel for more.`,
  );
}

/** A slip at a prompt is explained, and the question comes again. */
async function retryable(
  { tell }: Discussion<CommitteeConfig>,
  choice: Promise<Member[]>,
): Promise<Member[] | undefined> {
  try {
    return await choice;
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
    tell(error.message);
    return undefined;
  }
}
