import { printable } from "../../../platform/text.ts";
import type { SeatNote } from "../seats/seat.ts";
import { joined, prose, quoted } from "../seats/writing.ts";

export interface Ballot {
  speaker: string;
  /** The openings are cycle 1. */
  cycle: number;
  position: string;
  objection: string;
  assent: boolean;
  /** The citations that failed their check. */
  wrong: string[];
}

export interface Turn extends Ballot {
  /** The turn as the user and the other seats read it. */
  text: string;
}

interface Correction {
  correction: string;
}

/** All that has been said, and what code can count from it. */
export class Transcript {
  readonly said: (Turn | Correction)[] = [];

  get turns(): Turn[] {
    return this.said.filter(isTurn);
  }

  /** The turns since the user's last correction, which voids the ballots before it. */
  get current(): Turn[] {
    return this.said.slice(this.said.findLastIndex((item) => !isTurn(item)) + 1).filter(isTurn);
  }

  /** The cycle under way. A correction begins a new one. */
  get cycle(): number {
    const highest = (turns: Turn[]): number => Math.max(1, ...turns.map(({ cycle }) => cycle));
    const before = this.turns.slice(0, this.turns.length - this.current.length);
    return Math.max(highest(this.current), before.length > 0 ? highest(before) + 1 : 1);
  }

  latest(speaker: string): Turn | undefined {
    return this.turns.findLast((turn) => turn.speaker === speaker);
  }

  /** A speaker's ballot, if it was cast after hearing the others and the user. */
  ballot(speaker: string): Turn | undefined {
    return this.current.findLast((turn) => turn.speaker === speaker && turn.cycle > 1);
  }

  /** What a reader may hear. A speaker gets its own turn back only if a citation in it failed. */
  notes(reader?: string, beforeCycle = Number.POSITIVE_INFINITY): SeatNote[] {
    return this.said.flatMap((item, index) => {
      const at = index + 1;
      if (!isTurn(item))
        return {
          text: `${quoted("correction", item.correction, { at })}\nThis is from the user. It overrides what was assumed before, and earlier ballots are void.`,
        };
      const own = item.speaker === reader && item.wrong.length === 0;
      return item.cycle < beforeCycle
        ? { text: quoted("turn", item.text, { at, speaker: item.speaker }), own }
        : [];
    });
  }
}

export function turnText(
  speech: string,
  { cycle, position, objection, assent }: Ballot,
  direction?: string,
): string {
  const ballot = [
    `- Position: ${prose(position)}`,
    objection && `- Disputes: ${prose(objection)}`,
    cycle > 1 && `- Assents: ${assent ? "yes" : "no"}`,
  ];
  const asked = direction && `Asked by the facilitator: ${prose(direction)}`;
  // As a quotation, a speech cannot pass for a ballot, another turn or the synthesis.
  return joined([asked, printable(speech).replace(/^/gm, "> "), joined(ballot)], "\n\n");
}

function isTurn(item: Turn | Correction): item is Turn {
  return "speaker" in item;
}
