import { closedState, parseReceipts } from "../../core/gates/receipts.ts";
import { LOG_FILE, STATE_FILE } from "../../core/protocol/layout.ts";
import type { Settings } from "../../core/protocol/settings.ts";
import { checkState } from "../state/check.ts";
import { checkFacts, type FactSource } from "../state/fact-rules.ts";
import { type Fact, factsIn } from "../state/facts.ts";
import { forkedFromFirstRelease } from "./kit-files.ts";
import { type Range, readTexts } from "./range.ts";
import type { RangeTasks } from "./tasks.ts";
import type { Violation } from "./violation.ts";

/** The budget and the rules for facts, as the git hook applies them to a commit. */
export async function checkRangeState(
  range: Range,
  settings: Settings,
  tasks: RangeTasks,
): Promise<{ violations: Violation[]; given: Fact[] }> {
  const changedFile = [...range.changed.keys()].find((path) => path.toLowerCase() === STATE_FILE);
  const file = changedFile ?? STATE_FILE;
  const names = [file, LOG_FILE].flatMap((path) =>
    [range.head, range.base, range.fork].map((at) => `${at}:${path}`),
  );
  const [text, baseText, forkText, headLog = "", baseLog = ""] = await readTexts(range, names);
  if (text === undefined) return { violations: [], given: [] };

  const asViolation = ({ line, problem, remedy }: Omit<Violation, "rule" | "file">): Violation => ({
    rule: "state",
    file,
    line,
    problem,
    remedy,
  });
  const budget = changedFile
    ? checkState(text, file, settings.state).findings.map(asViolation)
    : [];
  if (!settings.gates) return { violations: budget, given: [] };

  const believed = (await forkedFromFirstRelease(range)) ? `${baseLog}\n${headLog}` : baseLog;
  const sourceOf = sources(tasks, believed, headLog);

  // A range that leaves the file alone answers only for the facts whose task it overturns.
  const baseReceipts = parseReceipts(baseLog);
  const isWithdrawnHere = (id: string): boolean =>
    sourceOf(id)?.state === "overturned" &&
    (tasks.named(id)?.isNew ?? baseReceipts.get(id) !== "overturned");
  const mayOverturn = range.changed.has(LOG_FILE) || tasks.concerned.some(({ isNew }) => isNew);
  if (!changedFile && !mayOverturn) return { violations: [], given: [] };

  const earlier = [baseText, forkText].flatMap(factsIn);
  const facts = changedFile
    ? factsIn(text)
    : factsIn(baseText).filter(({ cites }) => cites.some(isWithdrawnHere));
  const { problems, given } = checkFacts(facts, earlier, sourceOf);
  return { violations: [...budget, ...problems.map(asViolation)], given };
}

/** A receipt that the range adds can withdraw a task. Only a record can make one citable. */
function sources(
  tasks: RangeTasks,
  believedLog: string,
  headLog: string,
): (id: string) => FactSource | undefined {
  const believed = parseReceipts(believedLog);
  const present = parseReceipts(headLog);

  return (id) => {
    const withdrawn = present.get(id) === "overturned" || present.get(id) === "reopened";
    const receipt = (withdrawn ? present : believed).get(id);

    const recorded = tasks.named(id);
    if (recorded === null) return { state: "open" };

    const state = closedState(recorded?.task, receipt) ?? recorded?.state;
    return (
      state && { state, established: recorded?.task.established, opening: recorded?.task.opening }
    );
  };
}
