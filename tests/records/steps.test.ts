import * as fc from "fast-check";
import { expect, test } from "vitest";
import { parseRecord } from "../../tools/core/records/parse.ts";
import { foldLine, lineOf, reconcile } from "../../tools/core/records/reconcile.ts";
import { renderRecord } from "../../tools/core/records/render.ts";
import { stepsOf } from "../../tools/core/records/steps.ts";
import { summariseHistory, summariseRecord } from "../../tools/core/records/summary.ts";

const SEEDED = { seed: 15, numRuns: 1000 };
const at = (tick) => new Date(Date.UTC(2027, 0, 1) + tick * 1000).toISOString();
const maybe = (arbitrary, freq = 2) => fc.option(arbitrary, { nil: undefined, freq });
const rarely = (value) => fc.constantFrom(undefined, undefined, undefined, undefined, value);

const objection = fc.record({
  id: fc.constantFrom("B1", "B2"),
  status: fc.constantFrom("new", "open", "resolved", "resolved"),
  text: fc.constantFrom("Cold cache.", "Small input.", "Wrong timer."),
});
const scope = fc.record({
  worktree: fc.constant("."),
  files: fc.record({ "a.c": fc.constantFrom("1", "2"), golden: fc.constantFrom("1", "2") }),
  protected: fc.constantFrom([], [], [], ["golden"]),
});
const review = (agent, ...verdicts) =>
  fc.record({
    type: fc.constant("review"),
    agent: fc.constant(agent),
    verdict: maybe(fc.constantFrom(...verdicts), 10),
    objections: fc.array(objection, { maxLength: 2 }),
    established: maybe(fc.constantFrom(["It is faster."], ["It is exact.", "On one machine."])),
    opening: maybe(fc.constant("It holds.")),
    flaw: rarely("a.c changed during the review."),
    escalate: rarely("We disagree."),
    scope,
    lag: fc.nat(2),
  });
const move = fc.oneof(
  { weight: 4, arbitrary: review("reviewer", "APPROVE", "APPROVE", "REQUEST CHANGES", "REQUEST EVIDENCE") },
  review("senior-reviewer", "UPHOLD REVIEWER", "OVERTURN REVIEWER", "REQUEST EVIDENCE"),
  fc.record({ type: fc.constant("delegation"), to: fc.constantFrom("executor", "reviewer"), scope: maybe(scope) }),
  fc.record({ type: fc.constantFrom("result", "result", "failure", "note", "draft"), agent: fc.constant("executor") }),
  {
    weight: 3,
    arbitrary: fc.record({ type: fc.constantFrom("run", "run-end"), lag: fc.nat(5), reviewer: rarely(true) }),
  },
  fc.record({ type: fc.constantFrom("accept", "accept", "accept", "accept", "accept", "drop") }),
);
const moves = fc.array(move, { minLength: 1, maxLength: 14, size: "max" });

function historyOf(list, clone = "a", start = 0) {
  return list.map(({ lag = 0, reviewer, ...fields }, i) => ({
    agent: "orchestrator",
    origin: "hook",
    task: "T1",
    session: clone,
    seq: start + i,
    hash: `${clone}${start + i}`,
    time: at(start + i),
    began: at(start + i - lag),
    summary: `Entry ${start + i}.`,
    data: { id: `${clone}${start + i}`, ok: true, reviewer, time: at(start + i - lag) },
    ...fields,
  }));
}

const recordOf = ({ entries, superseded }) => ({
  format: 1,
  id: "T1",
  superseded,
  steps: stepsOf(entries, [], (text) => text),
});
const lineFrom = (entries) => ({ entries, superseded: [] });
const outcome = ({ state, established, blockers, task }) => ({
  state,
  established,
  blockers,
  rounds: task.rounds,
  cleared: task.cleared,
  approved: task.approval?.files,
});

test("a record folds to the same state, claim and blockers as the whole history", async () => {
  const holds = (list) => {
    const history = historyOf(list);
    const { record } = parseRecord(renderRecord(recordOf(lineFrom(history))), "T1");
    expect(outcome(summariseRecord(record))).toEqual(outcome(summariseHistory("T1", history)));
    expect(reconcile("T1", lineFrom(history), lineOf(record)).relation).toBe("known");
  };
  await fc.assert(fc.property(moves, holds), SEEDED);
});

test("where histories diverge no open blocker is lost, and the other clone then agrees", async () => {
  const open = (task) => (task.closed ? [] : task.blockers.filter(({ settled }) => !settled).map(({ text }) => text));
  let diverged = 0;

  const holds = (common, ourMoves, theirMoves) => {
    const shared = historyOf(common);
    const ours = lineFrom([...shared, ...historyOf(ourMoves, "b", 100)]);
    const theirs = lineFrom([...shared, ...historyOf(theirMoves, "c", 102)]);
    const { relation, line } = reconcile("T1", ours, lineOf(recordOf(theirs)));
    if (relation !== "diverged") return;

    diverged++;
    const standing = open(foldLine("T1", line));
    expect(standing).toEqual(expect.arrayContaining([...open(foldLine("T1", ours)), ...open(foldLine("T1", theirs))]));

    const back = reconcile("T1", theirs, lineOf(recordOf(line)));
    expect(open(foldLine("T1", back.line))).toEqual(standing);
  };
  await fc.assert(fc.property(moves, moves, moves, holds), SEEDED);
  expect(diverged).toBeGreaterThan(100);
});
