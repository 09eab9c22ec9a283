import * as fc from "fast-check";
import { expect, test } from "vitest";
import { DEFAULT_SETTINGS } from "../../tools/core/protocol/settings.ts";
import { checkState } from "../../tools/features/state/check.ts";
import { checkFacts } from "../../tools/features/state/fact-rules.ts";
import { factsIn } from "../../tools/features/state/facts.ts";
import { unsupportedFigure } from "../../tools/features/state/figures.ts";

const SOURCES = {
  BAD: { state: "blocked" },
  OLD: { state: "accepted", opening: "It is 3x faster." },
  GOOD: { state: "accepted", established: ["About 5x in production, not 41x.", "Memory falls by 12.4%."] },
};
const problemsOf = (text, earlier = "") =>
  checkFacts(factsIn(text), factsIn(earlier), (id) => SOURCES[id]).problems.map(({ problem }) => problem);

const TITLES = ["## Established facts", "## Key established facts", "**Established facts**", "**Established facts:**"];
const FORMS = [
  "It is fast. $",
  "**Speed:** it is fast. $",
  "• It is fast. $",
  "• It is short. [given]\n• It is fast. $",
  "It is short. [given]\nIt is fast. $",
  "-\u00a0It is fast. $",
  "**Speed**\n\n- It is fast. $",
  "**Speed**\n- It is fast. $",
  "**It is fast.** $",
  "**It is fast $**",
  "> It is fast. $",
  "1) It is fast. $",
  "| What | Source |\n|---|---|\n| It is fast | $ |",
  "```\nIt is fast. $\n```",
  "<ul>\n<li>It is fast. $</li>\n</ul>",
  "<!-- A note -->\nIt is fast. $",
];

test.each(FORMS)("%j needs its source, under every title", (form) => {
  for (const title of TITLES) {
    const next = title.startsWith("#") ? "## Open hypotheses" : "**Open hypotheses**";
    const file = (source) => `${title}\n\n${form.replace(" $", source)}\n\n${next}\n\n- A guess.\n`;
    expect(problemsOf(file(" [BAD]"))).toEqual(["this fact cites BAD, which is blocked"]);
    expect(problemsOf(file(""))).toEqual(["this fact has no source"]);
    expect(problemsOf(file(" [GOOD]").replaceAll("\n", "\r\n"))).toEqual([]);
    expect(problemsOf(file(""), file(""))).toEqual([]);
  }
});

test.each([
  "None yet.",
  "<!-- Cite a task. -->",
  "### On the A100\n\n- It is fast. [GOOD]",
  "From the profile [GOOD]:\n\n| Part | Time |\n|---|---|\n| Sort | 4 ms |",
  "- It is fast. [GOOD]\n\n  ```\n  make bench\n  ```",
  "### Lookup [GOOD]\n\n- It is fast.",
])("%j passes", (body) => {
  expect(problemsOf(`## Established facts\n\n${body}\n`)).toEqual([]);
});

test.each([
  "### The lookup is 41x faster\n\n- It is short. [given]",
  "**Speed:** it is fast. [GOOD]\n\n- It is short.",
])("%j has a statement without a source", (body) => {
  expect(problemsOf(`## Established facts\n\n${body}\n`)).toEqual(["this fact has no source"]);
});

test.each([
  ["5x faster [GOOD]", undefined],
  ["five times faster, with 12% less memory [GOOD]", undefined],
  ["about 5x, not 41x [GOOD]", undefined],
  ["5x on a 4x4 grid on 8x A100 and x86, with a 95% CI [GOOD]", undefined],
  ["41x faster [OLD]", undefined],
  ["3x and then 5x [OLD, GOOD]", undefined],
  ["41x faster [GOOD]", "41x"],
  ["**41×** faster [GOOD] [given]", "41×"],
  ["41 times faster [GOOD]", "41 times"],
  ["a 41-fold gain [GOOD]", "41-fold"],
  ["a speed-up of 41 [GOOD]", "speed-up of 41"],
  ["5–8x faster [GOOD]", "5–8x"],
  ["10x faster [GOOD]", "10x"],
  ["5% faster [GOOD]", "5%"],
  ["13 percent less memory [GOOD]", "13 percent"],
  ["Speed [GOOD]\n  - 6x faster", "6x"],
])("in %j, the unsupported figure is %j", (fact, figure) => {
  const expected = figure ? [`this fact says ${figure}, which the review did not establish`] : [];
  expect(problemsOf(`## Established facts\n- ${fact}\n`)).toEqual(expected);
});

test("a figure may be rounded, but not raised by a quarter", async () => {
  await fc.assert(
    fc.property(
      fc.integer({ min: 300, max: 99_999 }),
      fc.nat(2),
      fc.constantFrom("x", "%"),
      (hundredths, digits, unit) => {
        const value = hundredths / 100;
        const claims = [`It gains ${value.toFixed(2)}${unit}.`];
        expect(unsupportedFigure(`${value.toFixed(digits)}${unit}`, claims)).toBeUndefined();
        expect(unsupportedFigure(`${(value * 1.25).toFixed(digits)}${unit}`, claims)).toBeDefined();
      },
    ),
    { seed: 13, numRuns: 500 },
  );
});

test.each([
  ["**Next highest-value action**\n\n**Profile the loop.**\n\n**Risks**\n\nNone.", []],
  ["**Next highest-value action**\n**Profile the loop**", []],
  ["**Next highest-value action**\n\n**Risks**\n\nNone.", ["the next action is empty"]],
])("the next action of %j", (text, problems) => {
  expect(checkState(text, "state.md", DEFAULT_SETTINGS.state).findings.map(({ problem }) => problem)).toEqual(problems);
});
