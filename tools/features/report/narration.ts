import { isPrompt } from "../../core/gates/fold.ts";
import { dataOf, type Entry, type EntryType } from "../../core/protocol/entry.ts";
import type { Moment } from "./history.ts";
import { commandOf } from "./runs.ts";
import { roleName } from "./wording.ts";

const VERBS: Partial<Record<EntryType, string>> = {
  result: "reports",
  failure: "fails",
  draft: "is sent back",
  decision: "decides",
  note: "notes",
  accept: "accepts",
  waive: "waives",
  drop: "drops",
  overturn: "overturns",
};

const EVENTS: Partial<Record<EntryType, string>> = {
  run: "run starts",
  "run-end": "run ends",
  reminder: "reminder",
  panel: "panel",
  room: "debate opens",
  committee: "panel opens",
  synthesis: "conclusion",
};

/** Who did what, in a few words. */
export function actionText({ agent, type, to, verdict }: Entry): string {
  if (type === "review" && !verdict) return `${roleName(agent)} gives no verdict`;
  if (type === "delegation" || type === "follow-up")
    return `${roleName(agent)} ${type === "delegation" ? "asks" : "follows up with"} ${roleName(to ?? "an agent")}`;
  return EVENTS[type] ?? [roleName(agent), VERBS[type]].filter(Boolean).join(" ");
}

/** An entry's summary, less what its action, its verdict or its blockers already say. */
export function gist({ entry, raised }: Moment): string {
  const { type, summary = "" } = entry;
  if (type === "run") return commandOf(entry);
  if (type === "run-end") return dataOf(entry, "run-end")?.text ?? summary;
  if (type === "accept" || /^\W*verdict\W*:/i.test(summary)) return "";

  const isBlocker = raised?.some(({ text }) => text === summary);
  const opensBlocker = raised?.length && /^\W*B\d+\W*:(?!\W*(?:open|resolved))/.test(summary);
  if (isBlocker || opensBlocker) return "";

  return type === "result" ? summary.replace(/^[#*_\s]*result[*_]*:[*_]*\s*/i, "") : summary;
}

/**
 * The prompt that began a task. One to a reviewer states a claim that may have fallen, so it is no goal.
 * A record keeps no prompt, so a teammate's task has none.
 */
export function goalOf(moments: Moment[]): string {
  const first = moments.find(({ entry }) => isPrompt(entry))?.entry;
  return first?.to === "executor" ? (first.summary ?? "") : "";
}

/** Such as "rework 1" for R1. */
export function roundName(round: string): string {
  return round.replace("R", "rework ").replace("E", "evidence round ");
}
