import * as fc from "fast-check";
import { expect, test } from "vitest";
import { fold } from "../../tools/core/gates/fold.ts";
import { openBlockers, recordedState } from "../../tools/core/gates/task.ts";
import { VERDICTS } from "../../tools/core/protocol/names.ts";

const RUNS = { seed: 7, numRuns: 4000 };
const at = (tick) => new Date(Date.UTC(2027, 0, 1) + tick * 1000).toISOString();
const rarely = (value) => fc.constantFrom(undefined, undefined, undefined, undefined, undefined, value);
const scope = (moved) => ({
  worktree: ".",
  files: { "a.c": "1", ...(moved && { tolerance: moved }) },
  protected: moved ? ["tolerance"] : [],
});

const review = (agent) =>
  fc.record({
    type: fc.constant("review"),
    agent: fc.constant(agent),
    origin: fc.constantFrom("hook", "hook", "hook", "manual"),
    verdict: fc.constantFrom(undefined, VERDICTS[agent][0], ...VERDICTS[agent]),
    objections: fc.array(
      fc.record({
        id: fc.constantFrom("B1", "B2"),
        status: fc.constantFrom("resolved", "resolved", "new", "open"),
        text: fc.constant("x"),
      }),
      { maxLength: 2 },
    ),
    scope: rarely("loose").map(scope),
    escalate: rarely("a dispute"),
    flaw: rarely("a.c changed"),
    overlap: fc.constantFrom(0, 0, 0, 1, 3),
  });

const event = fc.oneof(
  { weight: 4, arbitrary: review("reviewer") },
  { weight: 2, arbitrary: review("senior-reviewer") },
  {
    weight: 3,
    arbitrary: fc.record({
      type: fc.constant("result"),
      agent: fc.constant("executor"),
      escalate: rarely("a conflict"),
    }),
  },
  {
    weight: 3,
    arbitrary: fc
      .constantFrom("accept", "accept", "accept", "run", "failure", "note")
      .map((type) => ({ type, agent: "orchestrator" })),
  },
);

const entriesOf = (events) =>
  events.map((fields, i) => ({
    origin: "hook",
    ...fields,
    task: "T",
    session: "s",
    seq: i + 1,
    time: at(i),
    began: at(i - (fields.overlap ?? 0) - 0.5),
  }));
const taskOf = (events) => fold(entriesOf(events)).get("T");
const history = fc.array(event, { minLength: 1, maxLength: 14, size: "max" });

test("nothing is accepted without an approval that covers the latest work, and follows every block", async () => {
  let accepted = 0;
  await fc.assert(
    fc.property(history, (events) => {
      const task = taskOf(events);
      if (recordedState(task) !== "accepted") return;
      accepted++;
      const before = entriesOf(events).filter(({ time }) => time < task.closed.time);
      const covers = (entry) =>
        entry.origin === "hook" &&
        !entry.flaw &&
        ["APPROVE", "UPHOLD REVIEWER", "OVERTURN REVIEWER"].includes(entry.verdict) &&
        (entry.agent === "senior-reviewer" ||
          entry.scope.protected.length === 0 ||
          before.some(({ agent }) => agent === "senior-reviewer")) &&
        !before.some(
          ({ type, agent, verdict, time }) =>
            time > entry.began && (type === "result" || (agent === "reviewer" && verdict?.startsWith("REQUEST"))),
        );
      expect(before.some(covers)).toBe(true);
      expect(openBlockers(task)).toEqual([]);
    }),
    RUNS,
  );
  expect(accepted).toBeGreaterThan(100);
});

test("without the senior reviewer, a blocker closes only after new evidence and a review that names it", async () => {
  let closed = 0;
  await fc.assert(
    fc.property(history, (all) => {
      const events = all.filter(({ agent }) => agent !== "senior-reviewer");
      const entries = entriesOf(events);
      for (const { id, raised, settled } of taskOf(events)?.blockers ?? []) {
        if (!settled) continue;
        closed++;
        const evidence = entries.find(({ type, time }) => (type === "result" || type === "run") && time > raised);
        const answers = (entry) =>
          entry.origin === "hook" &&
          entry.began > evidence.time &&
          entry.objections?.some((line) => line.id === id && line.status === "resolved");
        expect(entries.some(answers)).toBe(true);
      }
    }),
    RUNS,
  );
  expect(closed).toBeGreaterThan(50);
});

test("from every state, honest work reaches acceptance in four steps, and a drop or a waiver ends it at once", async () => {
  const seen = new Set();
  await fc.assert(
    fc.property(history, (start) => {
      const events = [...start];
      seen.add(recordedState(taskOf(events)));
      if (taskOf(events).closed) return;
      expect(recordedState(taskOf([...events, { type: "drop" }]))).toBe("dropped");
      expect(recordedState(taskOf([...events, { type: "waive" }]))).toBe("waived");
      events.push({ type: "result", agent: "executor" });
      const objections = openBlockers(taskOf(events)).map(({ id }) => ({ id, status: "resolved" }));
      if (recordedState(taskOf(events)) !== "escalated")
        events.push({ type: "review", agent: "reviewer", verdict: "APPROVE", objections, scope: scope() });
      const task = taskOf(events);
      const verdict = task.standing === "approve" ? "UPHOLD REVIEWER" : "OVERTURN REVIEWER";
      if (recordedState(task) === "escalated")
        events.push({ type: "review", agent: "senior-reviewer", verdict, scope: scope() });
      expect(recordedState(taskOf([...events, { type: "accept" }]))).toBe("accepted");
    }),
    RUNS,
  );
  expect([...seen].sort()).toEqual(["accepted", "approved", "blocked", "dropped", "escalated", "open"]);
});
