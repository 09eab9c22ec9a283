import { markCitations } from "../seats/citations.ts";
import type { Discussion } from "../seats/discussion.ts";
import { type Persona, personaNote } from "../seats/personas.ts";
import type { Seat, SeatAnswer, SeatNote } from "../seats/seat.ts";
import type { ProjectFiles } from "../seats/sources.ts";
import type { RoomConfig } from "./config.ts";
import { briefing, MODERATOR, type Ruling, type Speech } from "./prompts.ts";
import { type Ballot, type Transcript, type Turn, turnText } from "./transcript.ts";

export interface Speaker {
  persona: Persona;
  seat: Seat<Speech>;
}

/** The moves that every method is made of. */
export class Debate {
  readonly moderator: Seat<Ruling>;
  readonly discussion: Discussion<RoomConfig>;
  readonly speakers: Speaker[];
  readonly transcript: Transcript;
  readonly projectFiles: ProjectFiles;
  private readonly onTurn: (turn: Turn, number: number) => void;

  constructor(
    discussion: Discussion<RoomConfig>,
    speakers: Speaker[],
    transcript: Transcript,
    projectFiles: ProjectFiles,
    onTurn: (turn: Turn, number: number) => void,
  ) {
    this.discussion = discussion;
    this.speakers = speakers;
    this.transcript = transcript;
    this.projectFiles = projectFiles;
    this.onTurn = onTurn;

    const leads = discussion.config.method === "orchestrator";
    this.moderator = discussion.seat(leads ? "facilitator" : "moderator", {
      ...MODERATOR,
      tier: leads ? "strong" : "light",
    });
  }

  get names(): string[] {
    return this.speakers.map(({ persona }) => persona.name);
  }

  get present(): string[] {
    return this.names.filter((name) => !this.discussion.absent.has(name));
  }

  get turnsLeft(): number {
    return Math.max(0, this.discussion.config.maxTurns - this.transcript.turns.length);
  }

  get assenting(): string[] {
    return this.names.filter((name) => this.transcript.ballot(name)?.assent);
  }

  get allAssent(): boolean {
    return this.present.every((name) => this.assenting.includes(name));
  }

  /** The question, the speakers and what has been said. */
  notes(reader?: string, beforeCycle?: number): SeatNote[] {
    const personas = this.speakers.map(({ persona }) => persona);
    return [
      { text: briefing(this.discussion.config.goal, personas) },
      ...this.transcript.notes(reader, beforeCycle),
    ];
  }

  async moderate(request: string): Promise<Ruling> {
    return (await this.moderator.ask(request, this.notes())).value;
  }

  /** Gives these speakers a turn, all at once. If it is `blind`, they hear nothing of their own cycle. */
  async speak(
    names: string[],
    cycle: number,
    request: string,
    { blind = false, direction = "" } = {},
  ): Promise<void> {
    // Money for the synthesis is kept back.
    this.discussion.budget.require(cycle === 1 ? 0 : names.length + 1);
    await this.discussion.together(names, async (name) => {
      const { persona, seat } = this.speakers[this.names.indexOf(name)] as Speaker;
      const heard = this.notes(name, blind ? cycle : undefined);
      const role = await personaNote(persona, seat.handouts, this.discussion.access);
      const answer = await seat.ask(request, [{ text: role }, ...heard]);
      await this.enter(name, cycle, answer, direction);
    });
  }

  private async enter(
    speaker: string,
    cycle: number,
    answer: SeatAnswer<Speech>,
    direction: string,
  ): Promise<void> {
    const { value } = answer;
    const check = (text: string) => markCitations(text, this.projectFiles);
    const [speech, position, objection] = await Promise.all([
      check(value.speech),
      check(value.position),
      check(value.objection),
    ]);

    const wrong = [...new Set([speech, position, objection].flatMap((marked) => marked.wrong))];
    const assent = value.assent && cycle > 1;
    const ballot: Ballot = {
      speaker,
      cycle,
      position: position.text,
      objection: objection.text,
      assent,
      wrong,
    };
    const turn = { ...ballot, text: turnText(speech.text, ballot, direction) };
    const { discussion, transcript } = this;
    discussion.record(
      { agent: speaker, type: "turn", summary: ballot.position, data: { ballot } },
      turn.text,
      answer,
    );
    transcript.said.push(turn);

    const { length } = transcript.turns;
    const { maxTurns, agents } = discussion.config;
    this.onTurn(turn, length);
    discussion.tell(
      `Turn ${length} of ${maxTurns}; ${this.assenting.length} of ${agents} assent; ${discussion.budget}.`,
    );
  }
}
