import { readMessage } from "../../../core/archive/read.ts";
import type { Project } from "../../../platform/project.ts";
import type { Discussion, Frontend } from "../seats/discussion.ts";
import { orFailure, SeatFailure } from "../seats/failure.ts";
import { runDiscussion } from "../seats/run.ts";
import { prepare, type Seat, type SeatAnswer } from "../seats/seat.ts";
import { type DiscussionThread, latestData, storedData } from "../seats/thread.ts";
import { bullets, prose } from "../seats/writing.ts";
import { type Cast, cast } from "./cast.ts";
import {
  newConfig,
  type RoomConfig,
  type RoomOptions,
  resumedConfig,
  webAccess,
} from "./config.ts";
import { Debate } from "./debate.ts";
import { argue, type DebateEnding } from "./methods.ts";
import { type DebateSummary, SYNTHESIS, synthesisRequest } from "./prompts.ts";
import { synthesisText } from "./synthesis.ts";
import { type Ballot, Transcript, type Turn } from "./transcript.ts";

export interface RoomFrontend extends Frontend {
  onTurn(turn: Turn, number: number): void;
}

export interface DebateResult extends DebateEnding {
  turns: number;
  absent: string[];
  ballots: Ballot[];
  summarised: boolean;
}

export type RoomResult = DebateResult &
  ReturnType<Discussion["accounting"]> & { synthesis: string };

export function runRoom(
  project: Project,
  given: RoomOptions,
  resume: string | true | undefined,
  frontend: RoomFrontend,
): Promise<RoomResult> {
  const plan = {
    project,
    kind: "room",
    resume,
    frontend,
    asksForWeb: given.web === true,
    config: (past?: DiscussionThread) => (past ? resumedConfig(past, given) : newConfig(given)),
    web: webAccess,
    subject: ({ goal }: RoomConfig) => goal,
  } as const;

  return runDiscussion(plan, (discussion) => runDebate(discussion, given, frontend));
}

/** Whether resuming could add nothing, unless the user corrects or extends the debate. */
export function isComplete({ outcome, absent, summarised }: DebateResult): boolean {
  return summarised && absent.length === 0 && (outcome === "consensus" || outcome === "split");
}

async function runDebate(
  discussion: Discussion<RoomConfig>,
  given: RoomOptions,
  { onTurn }: RoomFrontend,
): Promise<RoomResult> {
  const { past, config, tell } = discussion;
  const { project } = discussion.context;
  const correction = past && given.goal;
  const hasNewConfig =
    JSON.stringify(config) !== JSON.stringify(latestData(past, "room", "config"));
  const isAmended = Boolean(correction) || hasNewConfig;

  const last = past?.entries.at(-1);
  const { verdict } = storedData(last, "room");
  if (last && !isAmended && verdict && isComplete(verdict))
    return { ...verdict, ...discussion.accounting(), synthesis: readMessage(project, last) };

  discussion.refuseIfSpent();
  const company = await cast(discussion);
  const transcript = replay(project, past);

  // A debate can break off before it has all its speakers.
  if (!past || company.casting) open(discussion, company);
  if (past && isAmended) amend(discussion, transcript, correction);

  const debate = new Debate(discussion, company.speakers, transcript, company.projectFiles, onTurn);
  tell(`${discussion.id}: ${debate.names.join(", ")}; ${config.method} on ${config.client}.`);

  const writer = discussion.seat("synthesis", SYNTHESIS);
  const ending = await argue(debate, () => prepare([debate.moderator, writer]));
  for (const { seat } of company.speakers) void seat.close();

  return conclude(debate, ending, writer);
}

function open(discussion: Discussion<RoomConfig>, { speakers, casting }: Cast): void {
  const personas = speakers.map(({ persona }) => persona);
  const { config, past } = discussion;
  config.personas = personas.map(({ ref }) => ref);

  const roster = bullets(
    personas.map(({ name, description }) => `**${prose(name)}**: ${prose(description)}`),
  );
  const fields = {
    agent: "room",
    type: past ? "turn" : "room",
    summary: config.goal,
    data: { config },
  } as const;
  discussion.record(fields, [config.goal, ...roster].join("\n\n"), casting);
}

function amend(
  discussion: Discussion<RoomConfig>,
  transcript: Transcript,
  correction?: string,
): void {
  const data = { config: discussion.config, correction: Boolean(correction) };
  const message =
    correction ??
    `Resumed with up to ${discussion.config.maxTurns} turns, at ${discussion.budget}.`;
  discussion.record({ agent: "user", type: "turn", data }, message);
  if (correction) transcript.said.push({ correction });
}

function replay(project: Project, past?: DiscussionThread): Transcript {
  const transcript = new Transcript();
  for (const entry of past?.entries ?? []) {
    const { ballot, correction } = storedData(entry, "room");
    if (ballot) transcript.said.push({ ...ballot, text: readMessage(project, entry) });
    else if (correction) transcript.said.push({ correction: readMessage(project, entry) });
  }
  return transcript;
}

async function conclude(
  debate: Debate,
  ending: DebateEnding,
  writer: Seat<DebateSummary>,
): Promise<RoomResult> {
  const { discussion, transcript, names } = debate;
  const absent = [...discussion.absent.keys()];
  const write = async (): Promise<SeatAnswer<DebateSummary>> => {
    if (names.filter((name) => transcript.latest(name)).length < 2)
      throw new SeatFailure("refused", "there was no debate");

    discussion.budget.require(0);
    discussion.tell("Writing the synthesis.");

    const missing = absent.length > 0 ? ` Absent: ${absent.join(", ")}.` : "";
    return writer.ask(synthesisRequest(ending.outcome, ending.reason + missing), debate.notes());
  };

  const answer = await orFailure(write());
  const failed = answer instanceof SeatFailure;
  const synthesis = await synthesisText(debate, ending, failed ? answer.message : answer.value);
  const ballots = names
    .flatMap((name) => transcript.latest(name) ?? [])
    .map(({ text: _, ...ballot }) => ballot);
  const verdict: DebateResult = {
    ...ending,
    turns: transcript.turns.length,
    absent,
    ballots,
    summarised: !failed,
  };
  const summary = `${ending.outcome}: ${failed ? ending.reason : answer.value.answer}`;
  const fields = { agent: "room", type: "synthesis", summary, data: { verdict } } as const;
  discussion.record(fields, synthesis, failed ? undefined : answer);

  return { ...verdict, ...discussion.accounting(), synthesis };
}
