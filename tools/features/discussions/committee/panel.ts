import { relativePath } from "../../../platform/files.ts";
import { hiding } from "../seats/hidden.ts";
import { type Persona, personaNote } from "../seats/personas.ts";
import type { Answer, Note, Seat } from "../seats/seat.ts";
import type { Sitting } from "../seats/sitting.ts";
import { Shelf } from "../seats/sources.ts";
import { bullets, quoted } from "../seats/writing.ts";
import type { MemberAnswer } from "./answers.ts";
import { targetText } from "./briefing.ts";
import type { Config } from "./config.ts";
import { REPORTS } from "./material.ts";
import type { Item, Minutes, Step } from "./minutes.ts";
import { MEMBER } from "./prompts.ts";
import type { Earlier } from "./tally.ts";
import type { Target } from "./target.ts";
import { findingText, memberText, messageText, reviewText } from "./wording.ts";

/** What a panel is asked to judge. */
export interface Brief {
  target: Target;
  context: string[];
  earlier: Earlier[];
}

/** The seated members, and the way to put something to all of them at once. */
export class Panel {
  readonly shelf: Shelf;
  private readonly seats = new Map<string, { seat: Seat<MemberAnswer>; briefing: Note[] }>();

  constructor(
    readonly sitting: Sitting<Config>,
    readonly brief: Brief,
    readonly minutes: Minutes,
    private readonly personas: Persona[],
  ) {
    const { root } = sitting.context.project;
    this.shelf = new Shelf(root, [...hiding(root, personas), REPORTS]);
  }

  get present(): string[] {
    return this.minutes.members.map(({ name }) => name).filter((name) => !this.sitting.absent.has(name));
  }

  /** One round. `work` gives a few words for the line of progress. */
  async round(phase: string, members: string[], work: (member: string) => Promise<string>): Promise<void> {
    if (members.length === 0) return;
    const { purse, tell } = this.sitting;
    purse.require(1);
    tell(`${phase}: ${members.join(", ")}.`);
    let done = 0;
    const attend = async (member: string): Promise<void> => {
      const result = await work(member).finally(() => done++);
      tell(`  ${member}: ${result} (${done} of ${members.length}; ${purse}).`);
    };
    await this.sitting.together(members, attend, `, in the ${phase.toLowerCase()}`);
  }

  /** A member hears of an item only what its author and the member itself have said, so votes stay independent. */
  async ask(
    member: string,
    request: string,
    items: Item[],
    objection: (answer: MemberAnswer) => string | undefined,
  ): Promise<Answer<MemberAnswer>> {
    const { seat, briefing } = this.seats.get(member) ?? (await this.takeSeat(member));
    const review = this.minutes.reviews.get(member);
    const roster = { text: `The panel:\n${bullets(this.minutes.members.map(memberText))}` };
    const own = review ? [{ text: quoted("your-review", reviewText(review)), own: true }] : [];
    const files = items.flatMap(({ finding, duplicates, messages }): Note[] => [
      { text: quoted("finding", findingText(finding), { id: finding.id }) },
      ...duplicates.map((duplicate) => ({
        text: quoted("duplicate", findingText(duplicate), { "merged-into": finding.id }),
      })),
      ...messages.flatMap((message, at) => {
        const text = quoted("message", messageText(message), { about: finding.id, at: at + 1 });
        const meant = [message.from, finding.author].includes(member) || message.from === finding.author;
        return meant ? { text, own: message.from === member } : [];
      }),
    ]);
    return seat.ask(request, [...briefing, roster, ...own, ...files], objection);
  }

  /** Archives a step, and only then counts it. */
  enter(agent: string, step: Step, summary: string, message: string, by?: Answer<unknown>): string {
    this.sitting.record({ agent, type: "turn", summary, data: { step } }, message, by);
    this.minutes.add(step);
    return summary;
  }

  async close(): Promise<void> {
    await Promise.all([...this.seats.values()].map(({ seat }) => seat.close()));
  }

  private async takeSeat(member: string) {
    const { members } = this.minutes;
    const place = members.findIndex(({ name }) => name === member);
    const persona = this.personas[place] as Persona;
    const tools = this.sitting.terms.web ? "web" : "read";
    const { hidden } = this.shelf;
    const seat = this.sitting.seat(member, { ...MEMBER, tools, among: members.length, persona, hidden });
    seat.connect();
    const hope = members[place]?.hope;
    const files = this.personas.flatMap(({ file }) => (file ? relativePath(this.shelf.root, file) : []));
    const texts = [
      targetText(this.brief.target, seat.handouts, files),
      ...this.brief.context,
      await personaNote({ ...persona, name: member }, seat.handouts),
      ...(hope ? [`What the user hopes to learn from you: ${hope}`] : []),
    ];
    const taken = { seat, briefing: texts.map((text) => ({ text })) };
    this.seats.set(member, taken);
    return taken;
  }
}
