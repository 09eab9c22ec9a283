import { relativePath } from "../../../platform/files.ts";
import type { Discussion } from "../seats/discussion.ts";
import { hiddenPatterns } from "../seats/hidden.ts";
import { type Persona, personaNote } from "../seats/personas.ts";
import type { Seat, SeatAnswer, SeatNote } from "../seats/seat.ts";
import { ProjectFiles } from "../seats/sources.ts";
import { bullets, quoted } from "../seats/writing.ts";
import type { MemberAnswer } from "./answers.ts";
import { targetText } from "./briefing.ts";
import type { CommitteeConfig } from "./config.ts";
import { REPORTS } from "./material.ts";
import { MEMBER } from "./prompts.ts";
import type { DebatedFinding, PanelState, PanelStep } from "./state.ts";
import type { EarlierFinding } from "./tally.ts";
import type { ReviewTarget } from "./target.ts";
import { findingText, memberText, messageText, reviewText } from "./wording.ts";

/** What a panel is asked to judge. */
export interface PanelBrief {
  target: ReviewTarget;
  context: string[];
  earlier: EarlierFinding[];
  web: boolean;
}

/** The seated members, and the way to put something to all of them at once. */
export class Panel {
  readonly projectFiles: ProjectFiles;
  private readonly seats = new Map<string, { seat: Seat<MemberAnswer>; briefing: SeatNote[] }>();
  readonly discussion: Discussion<CommitteeConfig>;
  readonly brief: PanelBrief;
  readonly state: PanelState;
  private readonly personas: Persona[];

  constructor(
    discussion: Discussion<CommitteeConfig>,
    brief: PanelBrief,
    state: PanelState,
    personas: Persona[],
  ) {
    this.discussion = discussion;
    this.brief = brief;
    this.state = state;
    this.personas = personas;

    const { root, denied } = discussion.access;
    const hidden = [...hiddenPatterns(root, personas), REPORTS];
    this.projectFiles = new ProjectFiles({ root, hidden, denied });
  }

  get present(): string[] {
    return this.state.members
      .map(({ name }) => name)
      .filter((name) => !this.discussion.absent.has(name));
  }

  /** One round. `work` gives a few words for the line of progress. */
  async round(
    phase: string,
    members: string[],
    work: (member: string) => Promise<string>,
  ): Promise<void> {
    if (members.length === 0) return;

    const { budget, tell } = this.discussion;
    budget.require(1);
    tell(`${phase}: ${members.join(", ")}.`);

    let done = 0;
    const attend = async (member: string): Promise<void> => {
      const result = await work(member).finally(() => done++);
      tell(`  ${member}: ${result} (${done} of ${members.length}; ${budget}).`);
    };

    await this.discussion.together(members, attend, `, in the ${phase.toLowerCase()}`);
  }

  /** A member hears of an item only what its author and the member itself have said, so votes stay independent. */
  async ask(
    member: string,
    request: string,
    items: DebatedFinding[],
    objection: (answer: MemberAnswer) => string | undefined,
  ): Promise<SeatAnswer<MemberAnswer>> {
    const { seat, briefing } = this.seats.get(member) ?? (await this.takeSeat(member));
    const review = this.state.reviews.get(member);
    const roster = { text: `The panel:\n${bullets(this.state.members.map(memberText))}` };
    const own = review ? [{ text: quoted("your-review", reviewText(review)), own: true }] : [];
    const files = items.flatMap(({ finding, duplicates, messages }): SeatNote[] => [
      { text: quoted("finding", findingText(finding), { id: finding.id }) },
      ...duplicates.map((duplicate) => ({
        text: quoted("duplicate", findingText(duplicate), { "merged-into": finding.id }),
      })),
      ...messages.flatMap((message, at) => {
        const text = quoted("message", messageText(message), { about: finding.id, at: at + 1 });
        const meant =
          [message.from, finding.author].includes(member) || message.from === finding.author;
        return meant ? { text, own: message.from === member } : [];
      }),
    ]);

    return seat.ask(request, [...briefing, roster, ...own, ...files], objection);
  }

  /** Archives a step, and only then counts it. */
  enter(
    agent: string,
    step: PanelStep,
    summary: string,
    message: string,
    by?: SeatAnswer<unknown>,
  ): string {
    this.discussion.record({ agent, type: "turn", summary, data: { step } }, message, by);
    this.state.add(step);
    return summary;
  }

  async close(): Promise<void> {
    await Promise.all([...this.seats.values()].map(({ seat }) => seat.close()));
  }

  private async takeSeat(member: string) {
    const { members } = this.state;
    const place = members.findIndex(({ name }) => name === member);
    const persona = this.personas[place] as Persona;

    const { hidden } = this.projectFiles;
    const seat = this.discussion.seat(member, {
      ...MEMBER,
      tools: "read",
      among: members.length,
      persona,
      hidden,
    });
    seat.connect();
    const hope = members[place]?.hope;
    const files = this.personas.flatMap(({ file }) =>
      file ? relativePath(this.projectFiles.root, file) : [],
    );
    const texts = [
      targetText(this.brief.target, seat.handouts, files),
      ...this.brief.context,
      await personaNote({ ...persona, name: member }, seat.handouts, this.discussion.access),
      ...(hope ? [`What the user hopes to learn from you: ${hope}`] : []),
    ];
    const taken = { seat, briefing: texts.map((text) => ({ text })) };
    this.seats.set(member, taken);
    return taken;
  }
}
