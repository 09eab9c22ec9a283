import { readMessage } from "../../../core/archive/read.ts";
import type { Project } from "../../../platform/project.ts";
import { Failure, orFailure } from "../seats/failure.ts";
import { type Answer, prepare, type Seat } from "../seats/seat.ts";
import { sit } from "../seats/sit.ts";
import type { Audience, Sitting } from "../seats/sitting.ts";
import { latestData, type Thread } from "../seats/thread.ts";
import { bullets, prose } from "../seats/writing.ts";
import { type Cast, cast } from "./cast.ts";
import { type Config, type Given, newConfig, resumedConfig } from "./config.ts";
import { Debate } from "./debate.ts";
import { argue, type Ending } from "./methods.ts";
import { type Summary, SYNTHESIS, synthesisRequest } from "./prompts.ts";
import { synthesisText } from "./synthesis.ts";
import { type Ballot, Transcript, type Turn } from "./transcript.ts";

export interface RoomAudience extends Audience {
  onTurn(turn: Turn, number: number): void;
}

interface Verdict extends Ending {
  turns: number;
  absent: string[];
  ballots: Ballot[];
  summarised: boolean;
}

export type RoomResult = Verdict & ReturnType<Sitting["receipt"]> & { synthesis: string };

export function holdRoom(
  project: Project,
  given: Given,
  resume: string | true | undefined,
  audience: RoomAudience,
): Promise<RoomResult> {
  const terms = (past?: Thread): Config => (past ? resumedConfig(past, given) : newConfig(given));
  return sit({ project, kind: "room", resume, audience, terms }, async (sitting) => {
    const { past } = sitting;
    const correction = past && given.goal;
    const amended =
      past && (correction || JSON.stringify(sitting.terms) !== JSON.stringify(latestData(past, "config")));
    const last = past?.entries.at(-1);
    const verdict = last?.data?.verdict as Verdict | undefined;
    if (last && !amended && verdict && isComplete(verdict))
      return { ...verdict, ...sitting.receipt(), synthesis: readMessage(project, last) };
    sitting.refuseIfSpent();
    const company = await cast(sitting);
    const transcript = replay(project, past);
    if (!past) open(sitting, company);
    else if (amended) amend(sitting, transcript, correction);
    const debate = new Debate(sitting, company.speakers, transcript, company.shelf, audience.onTurn);
    audience.tell(`${sitting.id}: ${debate.names.join(", ")}; ${sitting.terms.method} on ${sitting.terms.client}.`);
    const writer = sitting.seat("synthesis", SYNTHESIS);
    const ending = await argue(debate, () => prepare([debate.moderator, writer]));
    for (const { seat } of company.speakers) void seat.close();
    return conclude(debate, ending, writer);
  });
}

function open(sitting: Sitting<Config>, { speakers, casting }: Cast): void {
  const personas = speakers.map(({ persona }) => persona);
  const config = { ...sitting.terms, personas: personas.map(({ ref }) => ref) };
  const roster = bullets(personas.map(({ name, description }) => `**${prose(name)}**: ${prose(description)}`));
  const fields = { agent: "room", type: "room", summary: config.goal, data: { config } } as const;
  sitting.record(fields, [config.goal, ...roster].join("\n\n"), casting);
}

function amend(sitting: Sitting<Config>, transcript: Transcript, correction?: string): void {
  const data = { config: sitting.terms, correction: Boolean(correction) };
  const message = correction ?? `Resumed with up to ${sitting.terms.maxTurns} turns, at ${sitting.purse}.`;
  sitting.record({ agent: "user", type: "turn", data }, message);
  if (correction) transcript.said.push({ correction });
}

function replay(project: Project, past?: Thread): Transcript {
  const transcript = new Transcript();
  for (const entry of past?.entries ?? []) {
    const { ballot, correction } = entry.data ?? {};
    if (ballot) transcript.said.push({ ...(ballot as Ballot), text: readMessage(project, entry) });
    else if (correction) transcript.said.push({ correction: readMessage(project, entry) });
  }
  return transcript;
}

async function conclude(debate: Debate, ending: Ending, writer: Seat<Summary>): Promise<RoomResult> {
  const { sitting, transcript, names } = debate;
  const absent = [...sitting.absent.keys()];
  const write = async (): Promise<Answer<Summary>> => {
    if (names.filter((name) => transcript.latest(name)).length < 2) throw new Failure("refused", "there was no debate");
    sitting.purse.require(0);
    sitting.tell("Writing the synthesis.");
    const missing = absent.length > 0 ? ` Absent: ${absent.join(", ")}.` : "";
    return writer.ask(synthesisRequest(ending.outcome, ending.reason + missing), debate.notes());
  };
  const answer = await orFailure(write());
  const failed = answer instanceof Failure;
  const synthesis = await synthesisText(debate, ending, failed ? answer.message : answer.value);
  const ballots = names.flatMap((name) => transcript.latest(name) ?? []).map(({ text: _, ...ballot }) => ballot);
  const verdict: Verdict = { ...ending, turns: transcript.turns.length, absent, ballots, summarised: !failed };
  const summary = `${ending.outcome}: ${failed ? ending.reason : answer.value.answer}`;
  const fields = { agent: "room", type: "synthesis", summary, data: { verdict } } as const;
  sitting.record(fields, synthesis, failed ? undefined : answer);
  return { ...verdict, ...sitting.receipt(), synthesis };
}

/** Whether resuming could add nothing, unless the user corrects or extends the debate. */
export function isComplete({ outcome, absent, summarised }: Verdict): boolean {
  return summarised && absent.length === 0 && (outcome === "consensus" || outcome === "split");
}
