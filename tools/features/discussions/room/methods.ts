import { plural } from "../../../platform/text.ts";
import { orFailure, SeatFailure } from "../seats/failure.ts";
import type { Debate } from "./debate.ts";
import {
  CHECK,
  facilitatorRequest,
  OPENING,
  type Ruling,
  roundRequest,
  routingRequest,
  turnRequest,
} from "./prompts.ts";

export type DebateOutcome = "consensus" | "split" | "budget" | "failed";

export interface DebateEnding {
  outcome: DebateOutcome;
  /** Whole sentences. */
  reason: string;
}

/** Runs a debate to its end. It works from the transcript alone, so a resumed debate takes the same path. */
export async function argue(debate: Debate, onOpened: () => void): Promise<DebateEnding> {
  const run = async (): Promise<DebateEnding> => {
    const unopened = debate.present.filter((name) => !debate.transcript.latest(name));
    await debate.speak(unopened.slice(0, debate.turnsLeft), 1, OPENING, { blind: true });
    onOpened();

    const step = debate.discussion.config.method === "orchestrator" ? facilitatedStep : cycleStep;
    while (debate.present.length > 1) {
      const ending = await step(debate);
      if (ending) return ending;
    }

    return { outcome: "failed", reason: "Fewer than two seats were left." };
  };

  const ending = await orFailure(run());
  if (!(ending instanceof SeatFailure)) return ending;
  if (ending.kind === "budget")
    return { outcome: "budget", reason: `The result is partial, since ${ending.message}.` };

  return { outcome: "failed", reason: `The ${debate.moderator.name} failed: ${ending.message}.` };
}

/** Round-robin, popcorn and parallel: everyone speaks once a cycle, and a check follows each cycle. */
async function cycleStep(debate: Debate): Promise<DebateEnding | undefined> {
  const { transcript, present, turnsLeft, discussion } = debate;
  const { cycle } = transcript;
  const waiting = present.filter((name) => transcript.latest(name)?.cycle !== cycle);
  if (waiting.length > 0 && turnsLeft > 0) return giveFloor(debate, waiting, cycle);

  // Without everyone's assent, no answer of the check could make a consensus.
  const ruling = debate.allAssent ? await debate.moderate(CHECK) : undefined;
  if (ruling && ruling.agreement >= discussion.config.threshold) return agreed(debate, ruling);

  return turnsLeft === 0 ? split(debate, ruling) : giveFloor(debate, present, cycle + 1);
}

async function giveFloor(debate: Debate, waiting: string[], cycle: number): Promise<undefined> {
  const { transcript, turnsLeft, discussion } = debate;
  if (discussion.config.method === "parallel") {
    const ballots = debate.present.flatMap(
      (name) =>
        transcript.turns.findLast((turn) => turn.speaker === name && turn.cycle < cycle) ?? [],
    );
    // If the last round cannot hold everyone, those who have not assented have more to say.
    const assents = (name: string): number => Number(debate.assenting.includes(name));
    const speakers = waiting.toSorted((a, b) => assents(a) - assents(b)).slice(0, turnsLeft);
    await debate.speak(speakers, cycle, roundRequest(ballots), { blind: true });

    return;
  }

  const last = transcript.turns.at(-1);
  const others = waiting.filter((name) => name !== last?.speaker || last.cycle === 1);
  const candidates =
    discussion.config.method === "popcorn" && others.length > 0 ? others : waiting.slice(0, 1);
  const choice =
    candidates.length > 1 ? (await debate.moderate(routingRequest(candidates))).next : "";
  await debate.speak(pick(candidates, choice), cycle, turnRequest(turnsLeft));
}

async function facilitatedStep(debate: Debate): Promise<DebateEnding | undefined> {
  const { transcript, present, turnsLeft, allAssent, discussion } = debate;
  if (turnsLeft === 0 && !allAssent) return split(debate);

  const ruling = await debate.moderate(facilitatorRequest(present, turnsLeft));
  const over = ruling.over || turnsLeft === 0;
  if (over && allAssent && ruling.agreement >= discussion.config.threshold)
    return agreed(debate, ruling);

  const cycle = Math.max(2, transcript.cycle);
  if (!over) {
    const lastTurn = (name: string): number =>
      transcript.turns.findLastIndex(({ speaker }) => speaker === name);
    const longestSilentFirst = present.toSorted((a, b) => lastTurn(a) - lastTurn(b));
    const { next, direction } = ruling;
    await debate.speak(pick(longestSilentFirst, next), cycle, turnRequest(turnsLeft, direction), {
      direction,
    });

    return undefined;
  }

  // The facilitator cannot vote for a seat, so those without a ballot cast one before the end.
  const unheard = present.filter((name) => !transcript.ballot(name)).slice(0, turnsLeft);
  if (unheard.length === 0) return split(debate, ruling);

  const direction =
    "I mean to close the debate. Say where you stand, now that you have heard the others.";
  await debate.speak(unheard, cycle, turnRequest(turnsLeft, direction), { direction });
  return undefined;
}

/** The candidate whom the moderator named, or else the first. */
function pick(candidates: string[], choice: string): string[] {
  const named = candidates.filter((name) => name.toLowerCase() === choice.toLowerCase());
  return named.length > 0 ? named : candidates.slice(0, 1);
}

function agreed({ discussion, moderator }: Debate, { agreement }: Ruling): DebateEnding {
  const judged = `the ${moderator.name} put their agreement at ${agreement}`;
  if (discussion.absent.size === 0)
    return { outcome: "consensus", reason: `Every seat assented, and ${judged}.` };
  const reason = `The seats that are left assented, and ${judged}, but a consensus needs every seat.`;
  return { outcome: "split", reason };
}

function split(
  { transcript, names, assenting, moderator, discussion }: Debate,
  ruling?: Ruling,
): DebateEnding {
  const count = `${assenting.length} of ${names.length} seats assented after ${plural(transcript.turns.length, "turn")}.`;
  const judged =
    ruling &&
    ` The ${moderator.name} put their agreement at ${ruling.agreement} (a consensus needs ${discussion.config.threshold}): ${ruling.reason}`;
  return { outcome: "split", reason: count + (judged ?? "") };
}
