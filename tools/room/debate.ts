import { markCitations } from "../seats/citations.ts";
import { Failure, orFailure } from "../seats/failure.ts";
import { type Persona, personaNote } from "../seats/personas.ts";
import type { Answer, Note, Seat } from "../seats/seat.ts";
import type { Sitting } from "../seats/sitting.ts";
import type { Shelf } from "../seats/sources.ts";
import type { Config } from "./config.ts";
import { briefing, MODERATOR, type Ruling, type Speech } from "./prompts.ts";
import { type Ballot, type Transcript, type Turn, turnText } from "./transcript.ts";

export interface Speaker {
  persona: Persona;
  seat: Seat<Speech>;
}

/** The moves that every method is made of. */
export class Debate {
  /** Why each seat that failed is absent. It gets another chance when the debate is resumed. */
  readonly absent = new Map<string, string>();
  readonly moderator: Seat<Ruling>;

  constructor(
    readonly sitting: Sitting<Config>,
    readonly speakers: Speaker[],
    readonly transcript: Transcript,
    private readonly shelf: Shelf,
    private readonly onTurn: (turn: Turn, number: number) => void,
  ) {
    const leads = sitting.terms.method === "orchestrator";
    this.moderator = sitting.seat(leads ? "facilitator" : "moderator", {
      ...MODERATOR,
      tier: leads ? "strong" : "light",
    });
  }

  get names(): string[] {
    return this.speakers.map(({ persona }) => persona.name);
  }

  get present(): string[] {
    return this.names.filter((name) => !this.absent.has(name));
  }

  get turnsLeft(): number {
    return Math.max(0, this.sitting.terms.maxTurns - this.transcript.turns.length);
  }

  get allAssent(): boolean {
    return this.present.every((name) => this.transcript.ballot(name)?.assent);
  }

  /** The question, the speakers and what has been said. */
  notes(reader?: string, beforeCycle?: number): Note[] {
    const personas = this.speakers.map(({ persona }) => persona);
    return [{ text: briefing(this.sitting.terms.goal, personas) }, ...this.transcript.notes(reader, beforeCycle)];
  }

  async moderate(request: string): Promise<Ruling> {
    return (await this.moderator.ask(request, this.notes())).value;
  }

  /** Gives these speakers a turn, all at once. If it is `blind`, they hear nothing of their own cycle. */
  async speak(names: string[], cycle: number, request: string, { blind = false, direction = "" } = {}): Promise<void> {
    // Money for the synthesis is kept back.
    this.sitting.purse.require(cycle === 1 ? 0 : names.length + 1);
    const speakers = this.speakers.filter(({ persona }) => names.includes(persona.name));
    const failures = await Promise.all(
      speakers.map(async ({ persona, seat }) => {
        const heard = this.notes(persona.name, blind ? cycle : undefined);
        const answer = await orFailure(
          seat.ask(request, [{ text: await personaNote(persona, seat.handouts) }, ...heard]),
        );
        if (!(answer instanceof Failure)) return this.enter(persona.name, cycle, answer, direction);
        return answer.kind === "budget" ? answer : this.excuse(persona.name, answer);
      }),
    );
    // Thrown only now, so that the turns that were paid for are kept.
    for (const failure of failures) if (failure) throw failure;
  }

  private async enter(speaker: string, cycle: number, answer: Answer<Speech>, direction: string): Promise<void> {
    const { value } = answer;
    const check = (text: string) => markCitations(text, this.shelf);
    const [speech, position, objection] = await Promise.all([
      check(value.speech),
      check(value.position),
      check(value.objection),
    ]);
    const wrong = [...new Set([speech, position, objection].flatMap((marked) => marked.wrong))];
    const assent = value.assent && cycle > 1;
    const ballot: Ballot = { speaker, cycle, position: position.text, objection: objection.text, assent, wrong };
    const turn = { ...ballot, text: turnText(speech.text, ballot, direction) };
    this.sitting.record(
      { agent: speaker, type: "turn", summary: ballot.position, data: { ballot } },
      turn.text,
      answer,
    );
    this.transcript.said.push(turn);
    this.onTurn(turn, this.transcript.turns.length);
    const { terms, purse, tell } = this.sitting;
    const assenting = this.names.filter((name) => this.transcript.ballot(name)?.assent).length;
    tell(
      `Turn ${this.transcript.turns.length} of ${terms.maxTurns}; ${assenting} of ${terms.agents} assent; ${purse}.`,
    );
  }

  private excuse(name: string, failure: Failure): void {
    this.absent.set(name, failure.message);
    this.sitting.recordAbsence(name, failure);
  }
}
