import { UsageError } from "../../../platform/errors.ts";
import { listSome } from "../../../platform/text.ts";
import { money, nominalCost } from "../seats/budget.ts";
import type { Discussion } from "../seats/discussion.ts";
import { SeatFailure } from "../seats/failure.ts";
import { catalogue, findPersona, refuseNamesakes } from "../seats/personas.ts";
import type { SeatAnswer } from "../seats/seat.ts";
import { joined } from "../seats/writing.ts";
import { CONTEXT_FILE, targetOutline } from "./briefing.ts";
import type { CommitteeConfig } from "./config.ts";
import type { PanelBrief } from "./panel.ts";
import { NOMINATOR } from "./prompts.ts";
import type { Member } from "./state.ts";

export const MAX_MEMBERS = 5;
export const MAX_LATE = 2;

/** A model chooses three, from names and one-line descriptions alone. */
export async function nominate(
  discussion: Discussion<CommitteeConfig>,
  { target, context }: PanelBrief,
): Promise<SeatAnswer<Member[]>> {
  const { root } = discussion.context.project;
  const personas = await catalogue(root);
  const list = `The list:\n${personas.map(({ name, description }) => `- ${name}: ${description}`).join("\n")}`;

  // Nothing else passes, so the target cannot talk the nominator into a file or another vendor.
  const allowed = (name: string): boolean =>
    personas.some((persona) => persona.name === name) || /^expert:[^@,]{2,60}$/.test(name);
  const seat = discussion.seat("nominator", NOMINATOR);
  discussion.tell("Choosing a panel.");

  const answer = await seat.askOnce(
    [targetOutline(target), ...context, list].join("\n\n"),
    [],
    ({ members }) => {
      const valid = members.filter(({ name }) => allowed(name));
      const names = new Set(valid.map(({ name }) => name.replace(/^expert:\s*/, "").toLowerCase()));
      return members.length === 3 && names.size === 3
        ? undefined
        : "it must hold three different names from the list";
    },
  );
  if (answer instanceof SeatFailure)
    throw new Error(`No panel could be nominated: ${answer.message}. Name one with --members.`);

  const chosen = answer.value.members.map(async (member) => ({
    ...member,
    ref: member.name,
    name: (await findPersona(root, member.name)).name,
  }));

  return { ...answer, value: await Promise.all(chosen) };
}

/** The members that the user named. One who was also nominated keeps what was said about them. */
export async function named(
  discussion: Discussion<CommitteeConfig>,
  refs: string[],
  nominees: Member[],
  seated: Member[],
): Promise<Member[]> {
  const personas = await Promise.all(
    refs.map((ref) => findPersona(discussion.context.project.root, ref, process.cwd())),
  );
  refuseNamesakes([...seated, ...personas]);

  for (const persona of personas) discussion.cast(persona);

  const size = seated.length + personas.length;
  if (size < 2 || size > MAX_MEMBERS)
    throw new UsageError(
      `A panel has 2 to ${MAX_MEMBERS} members, and this one would have ${size}.`,
    );

  return personas.map(({ name, description, ref }) => ({
    role: "",
    perspective: description,
    ...nominees.find((nominee) => nominee.name === name),
    name,
    ref,
  }));
}

export function intakeText(
  { target, context, earlier, web }: PanelBrief,
  { again, task }: CommitteeConfig,
): string {
  return joined([
    `Target: ${target.understood}.`,
    target.leftOut.length > 0 &&
      `Left out, as credentials, denied, the kit's own or unreadable: ${listSome(target.leftOut)}.`,
    context.length > 0 && `Every member also gets ${CONTEXT_FILE}.`,
    again && `Earlier findings to judge, from ${again.report}: ${earlier.length}.`,
    web && "Members may search the web.",
    task && `Serious findings will block the task ${task}.`,
  ]);
}

/** What the user approves. */
export async function proposalText(
  discussion: Discussion<CommitteeConfig>,
  { target }: PanelBrief,
  members: Member[],
): Promise<string> {
  const entries = members.map(async ({ ref, name, role, perspective, hope }, index) => {
    const { client, model } = discussion.cast(
      await findPersona(discussion.context.project.root, ref),
    );
    const lines = [
      `${index + 1}. ${name}${role && `: ${role}`} (${[client, model].filter(Boolean).join(", ")})`,
      perspective,
      hope && `We hope to learn: ${hope}`,
    ];
    return joined(lines, "\n   ");
  });
  const { duration, dollars } = estimate(target.bytes, members.length, discussion.config.rounds);
  const expected = `Expect ${duration} to ${3 * duration} minutes and ${money(dollars)} to ${money(3 * dollars)}, a rough guess from the target's size. It stops at ${money(discussion.config.budget)}.`;
  return [...(await Promise.all(entries)), "", expected].join("\n");
}

/** The low end. A member reads the target and some of its surroundings once, and hears them again in each request. */
function estimate(
  bytes: number,
  members: number,
  rounds: number,
): { duration: number; dollars: number } {
  const read = Math.min(bytes / 4, 150_000) + 15_000;
  const answers = 2 + 2 * rounds;
  const each = nominalCost({
    input: 0,
    cacheWrite: read,
    cacheRead: 2 * answers * read,
    output: 2500 * answers,
  });
  return { duration: Math.round(answers * 0.75 + read / 50_000), dollars: members * each };
}
