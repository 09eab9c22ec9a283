import { isResult } from "../../core/gates/fold.ts";
import type { Blocker } from "../../core/gates/task.ts";
import type { Moment } from "./history.ts";
import { gist } from "./narration.ts";

/** What somebody said about a blocker. */
export interface Remark {
  moment: Moment;
  text: string;
}

export interface BlockerHistory {
  blocker: Blocker;
  raised: Moment;
  /** The answers and the later reviews, oldest first. If the blocker is settled, the last one settled it. */
  remarks: Remark[];
}

/** Each blocker of a task, with all that was said about it while it stood. */
export function blockerHistories(moments: Moment[]): BlockerHistory[] {
  const histories = new Map<Blocker, BlockerHistory>();
  const open = new Set<BlockerHistory>();

  for (const moment of moments) {
    for (const blocker of moment.raised ?? []) {
      const reopened = histories.get(blocker);
      const history = reopened ?? { blocker, raised: moment, remarks: [] };
      histories.set(blocker, history);
      open.add(history);
    }

    for (const history of open) {
      const settles = moment.settled?.includes(history.blocker) === true;
      const text = moment === history.raised ? "" : remarkOn(history.blocker, moment, settles);
      if (text || settles) history.remarks.push({ moment, text });
      if (settles) open.delete(history);
    }
  }

  return [...histories.values()];
}

/** What the last review that counted said about a blocker, after the one that raised it. */
export function latestReview({ remarks }: BlockerHistory): string | undefined {
  return remarks.findLast(({ moment }) => moment.entry.verdict && !moment.note)?.text;
}

/** A ruling or a waiver may settle a blocker without naming it. Its own words are then the answer. */
function remarkOn({ id }: Blocker, moment: Moment, settles: boolean): string {
  const { entry, raised = [], ruledOn } = moment;
  if (isResult(entry)) return gist(moment);

  const isAnother = (text: string): boolean =>
    raised.some((other) => other.id !== id && other.text === text);
  const lines = (entry.objections ?? []).filter((line) => line.id === id && !isAnother(line.text));
  if (lines.length > 0) return lines.map(({ text }) => text).join("\n");

  return settles || ruledOn ? (entry.opening ?? gist(moment)) : "";
}
