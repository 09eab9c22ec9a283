import { oneLine } from "../../../platform/text.ts";
import type { Discussion } from "../seats/discussion.ts";
import { SeatFailure } from "../seats/failure.ts";
import { hiddenPatterns } from "../seats/hidden.ts";
import { findPersona, type Persona, refuseNamesakes } from "../seats/personas.ts";
import { prepare, type SeatAnswer } from "../seats/seat.ts";
import { ProjectFiles } from "../seats/sources.ts";
import type { RoomConfig } from "./config.ts";
import type { Speaker } from "./debate.ts";
import { CASTING, castingRequest, SPEAKER } from "./prompts.ts";

export interface Cast {
  speakers: Speaker[];
  projectFiles: ProjectFiles;
  casting?: SeatAnswer<unknown>;
}

/** Seats the personas that were given, and has a model make up the rest while the speakers' clients start. */
export async function cast(discussion: Discussion<RoomConfig>): Promise<Cast> {
  const { agents, personas: refs } = discussion.config;
  const { root } = discussion.context.project;
  const given = await Promise.all(
    refs.map((ref) => findPersona(root, ref, discussion.past ? root : process.cwd())),
  );
  refuseNamesakes(given);

  const hidden = hiddenPatterns(root, given);
  const seats = Array.from({ length: agents }, (_, index) =>
    discussion.seat("speaker", {
      ...SPEAKER,
      tools: "read",
      among: agents,
      persona: given[index],
      hidden,
    }),
  );

  const inventing = given.length < agents ? invent(discussion, given) : undefined;
  // The caster's client starts first, since all else waits for its answer.
  const headStart = setTimeout(() => prepare(seats), 300);
  const casting = await Promise.resolve(inventing).finally(() => clearTimeout(headStart));
  const invented = await Promise.all(
    casting?.value.personas.map((persona) => findPersona(root, persona)) ?? [],
  );
  const speakers = [...given, ...invented].flatMap((persona, index) => {
    const seat = seats[index];
    return seat ? { persona, seat: Object.assign(seat, { name: persona.name }) } : [];
  });

  return {
    speakers,
    projectFiles: new ProjectFiles({ root, hidden, denied: discussion.access.denied }),
    casting,
  };
}

async function invent(discussion: Discussion<RoomConfig>, given: Persona[]) {
  const { goal, agents } = discussion.config;
  const count = agents - given.length;
  discussion.tell("Choosing the speakers.");

  const caster = discussion.seat("casting", CASTING);
  const answer = await caster.askOnce(castingRequest(goal, count, given), [], ({ personas }) => {
    const names = [...given, ...personas.slice(0, count)].map(({ name }) =>
      oneLine(name, 60).toLowerCase(),
    );
    return new Set(names).size === agents
      ? undefined
      : `it must hold ${count} new personas with different names`;
  });
  if (answer instanceof SeatFailure)
    throw new Error(`No speakers could be chosen: ${answer.message}.`);

  return answer;
}
