import { oneLine } from "../../../platform/text.ts";
import { Failure } from "../seats/failure.ts";
import { hiding } from "../seats/hidden.ts";
import { findPersona, type Persona, refuseNamesakes } from "../seats/personas.ts";
import { type Answer, prepare } from "../seats/seat.ts";
import type { Sitting } from "../seats/sitting.ts";
import { Shelf } from "../seats/sources.ts";
import type { Config } from "./config.ts";
import type { Speaker } from "./debate.ts";
import { CASTING, castingRequest, SPEAKER } from "./prompts.ts";

export interface Cast {
  speakers: Speaker[];
  shelf: Shelf;
  casting?: Answer<unknown>;
}

/** Seats the personas that were given, and has a model make up the rest while the speakers' clients start. */
export async function cast(sitting: Sitting<Config>): Promise<Cast> {
  const { agents, web, personas: refs } = sitting.terms;
  const { root } = sitting.context.project;
  const given = await Promise.all(refs.map((ref) => findPersona(root, ref, sitting.past ? root : process.cwd())));
  refuseNamesakes(given);
  const hidden = hiding(root, given);
  const seats = Array.from({ length: agents }, (_, index) =>
    sitting.seat("speaker", { ...SPEAKER, tools: web ? "web" : "read", among: agents, persona: given[index], hidden }),
  );
  const inventing = given.length < agents ? invent(sitting, given) : undefined;
  // The caster's client starts first, since all else waits for its answer.
  const headStart = setTimeout(() => prepare(seats), 300);
  const casting = await Promise.resolve(inventing).finally(() => clearTimeout(headStart));
  const invented = await Promise.all(casting?.value.personas.map((persona) => findPersona(root, persona)) ?? []);
  const speakers = [...given, ...invented].flatMap((persona, index) => {
    const seat = seats[index];
    return seat ? { persona, seat: Object.assign(seat, { name: persona.name }) } : [];
  });
  return { speakers, shelf: new Shelf(root, hidden), casting };
}

async function invent(sitting: Sitting<Config>, given: Persona[]) {
  const { goal, agents } = sitting.terms;
  const count = agents - given.length;
  sitting.tell("Choosing the speakers.");
  const caster = sitting.seat("casting", CASTING);
  const answer = await caster.askOnce(castingRequest(goal, count, given), [], ({ personas }) => {
    const names = [...given, ...personas.slice(0, count)].map(({ name }) => oneLine(name, 60).toLowerCase());
    return new Set(names).size === agents ? undefined : `it must hold ${count} new personas with different names`;
  });
  if (answer instanceof Failure) throw new Error(`No speakers could be chosen: ${answer.message}.`);
  return answer;
}
