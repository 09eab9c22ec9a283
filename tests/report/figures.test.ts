import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { fold } from "../../tools/core/gates/fold.ts";
import { recordedState } from "../../tools/core/gates/task.ts";
import { comparisonText } from "../../tools/features/report/conclusions.ts";
import { difference, rate } from "../../tools/features/report/rates.ts";
import { statisticsOf } from "../../tools/features/report/statistics.ts";
import { terminalReport } from "../../tools/features/report/terminal.ts";
import { unitsOf } from "../../tools/features/report/units.ts";
import { history, TOKENS, times } from "./archive.ts";

const MINUTE = 60_000;

function statistics(compose, receipts = new Map()) {
  const past = history();
  compose(past);
  return statisticsOf(unitsOf(past.entries()), receipts);
}
const repeated = (count, plot) => statistics((past) => times(count, (i) => plot(past.task(`T${i}`), i)));
const present = ({ overall }) => overall.signals.filter(({ finding }) => finding === "present").map(({ id }) => id);
const counts = ({ count, of }) => `${count}/${of}`;

test("seven tasks give the figures worked out here", () => {
  const { overall, otherTokens } = statistics((past) => {
    // Each ask takes 11 minutes, 10 of them the agent's, and 1,000 tokens. Closing takes a minute.
    past.task("CLEAN").work().approve().accept(); // 2 asks, 22 min
    past.task("WRONG").work().block().work().approve().accept().overturn("No gain."); // 4 asks, R1, 44 min
    past.task("SLOG").work().block().work().block().work().block().work().approve().accept(); // 8 asks, R3, 88 min
    past.task("FIGHT").work().block().senior("OVERTURN REVIEWER").accept(); // 3 asks, 33 min
    past.task("WAIVED").work().doubt().work().waive("A deadline."); // 3 asks, E1, 33 min
    past.task("SMALL").work().drop("It needs no review."); // 1 ask
    past.task("STUCK").work().block(); // 2 asks
    past.add({ agent: "Explore", type: "result", tokens: TOKENS }, "Found it.");
  });
  expect(overall).toMatchObject({
    tasks: 7,
    reviewed: 6,
    states: { accepted: 3, waived: 1, dropped: 1, overturned: 1, unfinished: 1 },
    reworkRounds: 4,
    tasksByRounds: [4, 1, 0, 1],
    evidenceRounds: 1,
    escalations: 1,
    seniorVerdicts: { "UPHOLD REVIEWER": 0, "OVERTURN REVIEWER": 1, REFRAME: 0, "REQUEST EVIDENCE": 0 },
    tokens: { input: 2300, output: 1150, cacheRead: 18_400, cacheWrite: 1150 },
    medianTokens: 3000, // of 2, 2, 3, 3, 4 and 8 thousand
    workMs: 230 * MINUTE,
    medianElapsedMs: 33 * MINUTE, // of 22, 33, 33, 44 and 88
  });
  const { reworked, overturned, reachedR3, escalated, waived } = overall;
  expect([reworked, overturned, reachedR3, escalated, waived].map(counts)).toEqual(["2/6", "1/4", "1/6", "1/6", "1/5"]);
  expect(overall.usage.map(({ role, model, replies, verdicts }) => [role, model, replies, verdicts])).toEqual([
    ["executor", "small", 12, {}],
    ["reviewer", "large", 10, { APPROVE: 3, "REQUEST CHANGES": 6, "REQUEST EVIDENCE": 1 }],
    ["senior-reviewer", "largest", 1, { "OVERTURN REVIEWER": 1 }],
  ]);
  expect(otherTokens).toEqual(TOKENS);
});

test("intervals match the worked examples in Newcombe's two papers of 1998", () => {
  const ends = ({ low, high }) => [low, high].map((end) => Number(end.toFixed(4)));
  expect([rate(81, 263), rate(15, 148), rate(0, 20), rate(1, 29)].map(ends)).toEqual([
    [0.2553, 0.3662],
    [0.0624, 0.1605],
    [0, 0.1611],
    [0.0061, 0.1718],
  ]);
  expect(ends(difference(rate(48, 80), rate(56, 70)))).toEqual([0.0524, 0.3339]);
  expect(ends(difference(rate(3, 10), rate(9, 10)))).toEqual([0.1705, 0.809]);
});

describe("signals", () => {
  const PLOTS = {
    rework: [(task) => task.work().block().work().block().work().block().work(), ["rework"]],
    uphold: [(task) => task.work().block().senior("UPHOLD REVIEWER"), ["escalations", "uphold"]],
    overturn: [(task) => task.work().block().senior("OVERTURN REVIEWER"), ["escalations", "overturn"]],
    reframe: [(task) => task.work().block().senior("REFRAME"), ["escalations", "reframe"]],
    evidence: [(task) => task.work().doubt().work().doubt(), ["evidence"]],
    lax: [(task) => task.work().approve().accept().overturn("Wrong."), ["lax"]],
  };

  test.each(Object.keys(PLOTS))("ten tasks show %s, and nine give no diagnosis", (name) => {
    const [plot, expected] = PLOTS[name];
    expect(present(repeated(10, plot))).toEqual(expected);
    expect(present(repeated(9, plot))).toEqual([]);
    expect(terminalReport(repeated(9, plot), {})).toContain("Too few tasks for a diagnosis: 9 reviewed");
  });

  test("a share above the threshold is unclear until its whole interval is", () => {
    const finding = (count, disputed) =>
      repeated(count, (task, i) => (i <= disputed ? task.work().block().senior("REFRAME") : task.work().approve()))
        .overall.signals[1].finding;
    // The threshold is 20%. The intervals are 11-60, 22-40 and 6-17.
    expect([finding(10, 3), finding(100, 30), finding(100, 10)]).toEqual(["unclear", "present", "absent"]);
  });

  test("one endless dispute is one vote", () => {
    const found = repeated(12, (task, i) =>
      i > 1 ? task.work().approve() : times(15, () => task.work().block().senior("UPHOLD REVIEWER")),
    );
    expect(found.overall.seniorVerdicts["UPHOLD REVIEWER"]).toBe(15);
    expect(present(found)).toEqual([]);
  });

  test("clearing a protected file is no dispute, and says nothing against the executor", () => {
    const found = repeated(12, (task) => task.work().approveProtected().senior("UPHOLD REVIEWER", "").accept());
    expect(found.overall).toMatchObject({ escalations: 12, upheldApprovals: 12, states: { accepted: 12 } });
    expect(present(found)).toEqual([]);
  });

  test("evidence that decides, or is still on its way, is no sign of a poor experiment", () => {
    const { overall } = repeated(30, (task, i) => {
      task.work().doubt().work();
      if (i <= 10) task.approve();
      else if (i <= 12) task.drop("Inconclusive.");
    });
    expect(counts(overall.signals.find(({ id }) => id === "evidence").rate)).toBe("2/12");
  });
});

describe("what the gates refuse is not counted", () => {
  test("a ruling on a task that was not escalated, and an acceptance without approval", () => {
    const { overall } = repeated(1, (task) => task.work().block().senior("OVERTURN REVIEWER", "").accept());
    expect(overall).toMatchObject({ escalations: 0, states: { unfinished: 1 }, overturned: { of: 0, share: null } });
    expect(overall.usage.at(-1)).toMatchObject({ verdicts: {}, uncounted: 1 });
    expect(overall.seniorVerdicts["OVERTURN REVIEWER"]).toBe(0);
  });

  test("an acceptance that an overlapping review undid", () => {
    const began = "2026-03-02T09:15:00.000Z";
    const { overall } = repeated(1, (task) =>
      task.work().approve().accept().review("B1: No.\nVerdict: REQUEST CHANGES", { began }),
    );
    expect([overall.states.unfinished, overall.overturned.of, overall.medianElapsedMs]).toEqual([1, 0, null]);
  });

  test("over random histories, states and rounds are those of the gates' fold", async () => {
    const moves = fc.constantFrom(
      ...["work", "work", "approve", "block", "doubt", "accept", "accept", "waive", "drop", "overturn"].map((m) => [m]),
      ...["UPHOLD REVIEWER", "OVERTURN REVIEWER", "REFRAME", "REQUEST EVIDENCE"].map((verdict) => ["senior", verdict]),
    );
    const property = fc.property(fc.array(fc.tuple(fc.nat(3), moves), { maxLength: 40, size: "max" }), (script) => {
      const past = history();
      const tasks = [0, 1, 2, 3].map((n) => past.task(`T${n}`));
      for (const [n, [move, ...given]] of script) tasks[n][move](...given);
      const folded = [...fold(past.entries()).values()];
      const { overall, assignments } = statisticsOf(unitsOf(past.entries()), new Map());
      const total = (items, value) => items.reduce((sum, item) => sum + value(item), 0);
      for (const state of ["accepted", "waived", "dropped", "overturned"])
        expect(overall.states[state]).toBe(folded.filter((task) => recordedState(task) === state).length);
      expect(overall.reworkRounds).toBe(total(folded, ({ rounds }) => rounds.R));
      expect(overall.evidenceRounds).toBe(total(folded, ({ rounds }) => rounds.E));
      expect(total(assignments, ({ tasks }) => tasks)).toBe(folded.length);
      expect(overall.tokens.input).toBe(total(past.entries(), ({ tokens }) => tokens?.input ?? 0));
    });
    await fc.assert(property, { seed: 7, numRuns: 150 });
  });
});

test("a waived result that is withdrawn is no overturned approval, and a teammate's receipt is one", () => {
  const { overall } = statistics(
    (past) => {
      past.task("MINE").work().approve().accept();
      past.task("WAIVED").work().block().waive("A deadline.").overturn("Wrong.");
    },
    new Map([["MINE", "overturned"]]),
  );
  expect([overall.states.overturned, counts(overall.overturned), counts(overall.waived)]).toEqual([2, "1/1", "1/2"]);
});

test("drafts add their tokens, and no minute is counted twice", () => {
  const { overall } = statistics((past) => {
    const shared = { task: "T1", thread: "a" };
    const { time } = past.add({ agent: "orchestrator", type: "delegation", to: "executor", ...shared }, "Go.");
    for (const type of ["draft", "result", "result"])
      past.add({ agent: "executor", type, began: time, tokens: TOKENS, ...shared }, "Done.", 10);
  });
  expect(overall.usage).toMatchObject([{ model: "unknown", replies: 2, workMs: 30 * MINUTE, tokens: { input: 300 } }]);
});

describe("assignments", () => {
  const reworked = (task) => task.work().block().work().approve().accept();
  const twoEras = (changed, later, count = 12) =>
    statistics((past) => {
      times(count, (i) => reworked(past.task(`OLD${i}`)));
      past.use(changed);
      times(count, (i) => later(past.task(`NEW${i}`), i));
    });

  test("a lax reviewer lowers rework and raises overturns, and the report shows both", () => {
    const found = twoEras({ reviewer: "lax" }, (task, i) => {
      task.work().approve().accept();
      if (i <= 8) task.overturn("Wrong.");
    });
    expect(found.comparisons).toMatchObject([
      { changed: ["reviewer"], reworked: { change: -1, finding: "lower" }, overturned: { finding: "higher" } },
    ]);
    const text = terminalReport(found, {});
    expect(text).toMatch(
      /^Reworked .* 12\/12 = 100% \(76-100\) +0\/12 = 0% \(0-24\)\nAccepted, later overturned .* 8\/12/m,
    );
    expect(text).toContain("Many approvals later overturned (B). Points at: a lax reviewer.");
    expect(text).toContain("holds only on similar work");
  });

  test("a comparison is a plain sentence that names the models, with the tokens of each role", () => {
    const found = twoEras({ executor: "large" }, (task) => task.work().approve().accept());
    expect(comparisonText(found.comparisons[0], found.assignments)).toEqual([
      "With large as the executor in place of small, 0 of 12 reviewed tasks needed rework, against 12 of 12: clearly fewer (-100 percentage points, 95% interval -100 to -66).",
      "0 of 12 accepted tasks were later overturned, against 0 of 12: no clear difference (0 percentage points, 95% interval -24 to +24).",
      "On average, a task took 1k tokens for the executor (against 2k) and 1k tokens for the reviewer (against 2k).",
    ]);
  });

  test("a signal that one assignment alone gives is not laid at the door of all", () => {
    const upheld = (task) => task.work().block().senior("UPHOLD REVIEWER");
    const where = (later) => {
      const found = statistics((past) => {
        times(10, (i) => upheld(past.task(`A${i}`)));
        past.use({ executor: "large" });
        times(10, (i) => later(past.task(`B${i}`)));
      });
      return terminalReport(found, {}).match(/(?<=^Mostly UPHOLD REVIEWER \()\w+/gm);
    };
    expect(where((task) => task.work().approve())).toEqual(["A"]);
    expect(where(upheld)).toEqual(["All", "A", "B"]);
  });

  test("a comparison says when more than one role changed, and when it has too few tasks", () => {
    const text = terminalReport(twoEras({ executor: "large", reviewer: "lax" }, reworked, 9), {});
    expect(text).toContain("With large as the executor in place of small and lax as the reviewer in place of large,");
    expect(text).toContain("More than one role changed");
    expect(text).toContain("too few to compare, since each side needs 10 tasks");
  });

  test("escalated tasks stay with the pair that escalated them, and a new senior reviewer is a changed role", () => {
    const { assignments, comparisons } = statistics((past) => {
      for (const era of ["OLD", "NEW"]) {
        past.task(`${era}1`).work().approve();
        past.task(`${era}2`).work().block().senior("REFRAME");
        past.use({ executor: "large", "senior-reviewer": "other" });
      }
    });
    expect(assignments.map(({ models, escalated }) => [...Object.values(models), counts(escalated)])).toEqual([
      ["small", "large", "largest", "1/2"],
      ["large", "large", "other", "1/2"],
    ]);
    expect(comparisons[0].changed).toEqual(["executor", "senior-reviewer"]);
  });

  test("a failed attempt, whose effort no client reports, is no other choice of model", () => {
    const { assignments } = statistics((past) => {
      for (const agent of ["executor", "senior-reviewer"])
        past.add({ agent, type: "failure", task: "T1", model: "small" }, "Overloaded.");
      past.task("T1").work("Done.", { effort: "max" }).approve();
    });
    expect(assignments).toMatchObject([{ models: { executor: "small (max)", "senior-reviewer": null }, switched: 0 }]);
  });

  test("a task that a stronger model rescued counts against the one that began it; effort is part of a choice", () => {
    const { assignments } = statistics((past) => {
      past.task("T1").work().block().work("Done.", { model: "large" }).approve();
      past.task("T2").work("Done.", { effort: "max" }).approve();
    });
    expect(assignments).toMatchObject([
      { models: { executor: "small" }, switched: 1, reworkRounds: 1 },
      { models: { executor: "small (max)" }, switched: 0 },
    ]);
  });
});
