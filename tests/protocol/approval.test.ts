import * as fc from "fast-check";
import { expect, test } from "vitest";
import { readReview } from "../../tools/core/protocol/review.ts";

const read = (text) => readReview(text, "reviewer");
const approving = (text) => read(`${text}\nVerdict: APPROVE`);

test.each([
  "Verdict: APPROVE\n\nMore thought.\n\n**Overall verdict: REQUEST CHANGES**",
  "Verdict: APPROVE\n\n❌ Verdict: REQUEST CHANGES",
  "Verdict: APPROVE\n\n> Verdict: REQUEST EVIDENCE",
  "Verdict: APPROVE\n\n    Verdict: REQUEST CHANGES",
  "Verdict: APPROVE\n\nOn reflection I request changes.",
  "Verdict on the second claim: not shown\nVerdict: APPROVE",
  "| Speed | REQUEST_EVIDENCE |\nVerdict: APPROVE",
  "Decision: reject\nVerdict: APPROVE",
  "I cannot approve this yet.\nVerdict: APPROVE",
  "B1: resolved for CPU; still open for GPU.\nVerdict: APPROVE",
  "B1: resolved. The CPU agrees.\nThe GPU still fails.\nVerdict: APPROVE",
  "B1: resolved.\n\nOn the GPU, B1 is still open.\nVerdict: APPROVE",
  "`B1:` Cold baseline.\nVerdict: APPROVE",
  "⚠️ B1: Cold baseline.\nVerdict: APPROVE",
  "[B1] Cold baseline.\nVerdict: APPROVE",
  "> **B1:** Cold baseline.\n\nVerdict: APPROVE",
  "One thing (B2) is the cold baseline.\nVerdict: APPROVE",
  "| B1 | Cold baseline |\nVerdict: APPROVE",
  "Blocker: the baseline is cold.\nVerdict: APPROVE",
  "Blocker (new) - the baseline is cold.\nVerdict: APPROVE",
  "B1a: Cold baseline.\nVerdict: APPROVE",
  "## Overall verdict\nNot shown.\nVerdict: APPROVE",
  "## Blocking issues\n- The baseline is cold.\n\nVerdict: APPROVE",
])("%j is sent back", (text) => {
  expect(read(text)).toMatchObject({ verdict: undefined, problems: [expect.any(String)] });
});

test.each([
  "I have no blocker.\n\nNot blocking:\n- A name is unclear.",
  "Blockers: none",
  "Blockers: I found none.",
  "## Verdict\nThe claim holds.",
  "B1: resolved with a warm run, with no caveat.",
  "## Blockers\nNone.",
  "## Blockers\nB1: resolved. The requested evidence is in the log.\n\nThe run for B1 also shows the tail.",
  "B1: resolved. No case regressed, and the tests still pass.",
  "B1: resolved in run 3. It was timed on a B200, in cell `B2` of data/B3.csv.",
  "| ID | Was | Now |\n|---|---|---|\n| B1 | Cold baseline | Resolved |",
  "> Verdict: REQUEST CHANGES\n\nThat was the last round.",
  "The comparison's verdict: faster.\nOverall verdict: APPROVE",
])("%j leaves an approval standing", (text) => {
  expect(approving(text)).toMatchObject({ verdict: "APPROVE", problems: [] });
});

test("a senior reviewer may discuss the reviewer's verdict and blockers, but not give two rulings", () => {
  const ruling = (text) => readReview(`${text}\nReversed by: a trace.\nVerdict: OVERTURN REVIEWER`, "senior-reviewer");
  expect(ruling("The REQUEST CHANGES rests on B1, which does not apply.").problems).toEqual([]);
  expect(ruling("Overall ruling: UPHOLD REVIEWER").verdict).toBeUndefined();
});

test.each([
  "### B1 — resolved at 4 threads, regressed at 16",
  "B1: resolved on x86",
  "B1: resolved, as far as I can tell",
  "B1: resolved (CPU); open (GPU)",
  "B1: resolved. One caveat: the GPU is cold.",
  `B1: resolved. ${"It agrees. ".repeat(300)}The GPU still fails.`,
  "B1: resolved (CPU only)",
  "B1: resolved in the small case",
  "B1: resolved. However, the large input was not run.",
  "B1: resolved by run 2, but the GPU is untested",
  "| B1 | resolved | still fails at 16 threads |",
])("%j lifts nothing", (text) => {
  expect(read(`${text}\nVerdict: REQUEST CHANGES`).objections).toMatchObject([{ id: "B1", status: "open" }]);
});

test("table rows are blockers, and rows without labels are sent back", () => {
  const table = (a, b) =>
    `| # | Problem | Test |\n|---|---|---|\n| ${a} | Cold | Warm it |\n| ${b} | One seed | Use five |`;
  expect(read(`${table("**B1**", "B2")}\n\nVerdict: REQUEST CHANGES`).objections).toEqual([
    { id: "B1", status: "new", text: "Cold | Warm it" },
    { id: "B2", status: "new", text: "One seed | Use five" },
  ]);
  expect(read(`${table(1, 2)}\n\nVerdict: REQUEST CHANGES`).problems).toEqual([expect.stringContaining("no labels")]);
});

test("a blocker keeps its paragraphs, tables and code up to the next part", () => {
  const text =
    "It assumes a warm cache.\n\nI measured:\n\n| a | b |\n|---|---|\n\n    make bench\n\nTo settle it, swap the order.";
  const { objections } = read(`B1: ${text}\n\nB2: One seed.\n\nFiles: a.c\nVerdict: REQUEST CHANGES`);
  expect(objections.map((objection) => objection.text)).toEqual([text, "One seed."]);
});

test.each([
  ["Established: About 5x, and not a floor.", ["About 5x, and not a floor."]],
  ["**Established:** `__init__` takes 2*N*M steps.", ["`__init__` takes 2*N*M steps."]],
  ["`Established: About 5x.`", ["About 5x."]],
  ["- **Established**: A.\n- Established: B,\n  on one machine.\n- A remark.", ["A.", "B, on one machine."]],
  ["Established: About 5x,\r\non one machine.\r\n\r\nA remark.", ["About 5x, on one machine."]],
  ["## Established\n\n- A.\n- B,\n  at N=2.\n\nA remark.", ["A.", "B, at N=2."]],
  ["Established: on one machine:\n\n- A\n- B", ["on one machine: - A - B"]],
  [`Established: ${"long ".repeat(900)}end`, [`${"long ".repeat(900)}end`]],
  ["> Established: 41x.\n\nEstablished practice is to warm up.", []],
])("the claim of %#", (text, established) => {
  expect(approving(text).established).toEqual(established);
});

test("the opening paragraph is prose, and whole", () => {
  const text = "# Review\n\nB1: resolved. Warm.\n\nIt holds at **5x**,\nnot at 41x.\n\nMore.";
  expect(approving(text).opening).toBe("It holds at 5x, not at 41x.");
});

test.each([
  ["Files: a.py, `b c.py`; src/__init__.py and Makefile.", ["a.py", "b c.py", "src/__init__.py", "Makefile"]],
  ["**Files:**\n\n- a.py — the input, read twice\n- `b.py`: the harness\n\nA remark.", ["a.py", "b.py"]],
  ["Files: *.py, src/**, lib/*.{c,h}", ["*.py", "src/**", "lib/*.{c,h}"]],
  ["Files: [the code](a.py#L1-L9), b.py#L1, c.py:12-14, d.py:3,9", ["a.py", "b.py", "c.py", "d.py"]],
  ["Files: a.py (new, untested), app/(auth)/b.snap (and c.py)", ["a.py", "c.py", "app/(auth)/b.snap"]],
  ["## Files\n```\na.py\nb-c.py\n```", ["a.py", "b-c.py"]],
  ["Files: a.py,\nb.py\nI edited nothing.", ["a.py", "b.py"]],
  ["Files:\n| File | Why |\n|---|---|\n| a.py | input |", ["a.py"]],
  ["Files: none.py, sandbox/random.c", ["none.py", "sandbox/random.c"]],
  ["Files: none beyond those listed", []],
])("%j names %j", (text, files) => {
  expect(approving(text)).toMatchObject({ files, filesNone: false });
});

test.each(["Files: none", "**Files:** None.", "`Files: none`", "Files: none (a question)", "Files:\n- none"])(
  "%j says that there is no file",
  (text) => expect(approving(text)).toMatchObject({ files: [], filesNone: true }),
);

test("no marks around a blocker or a second verdict let an approval through", async () => {
  const before = fc.array(fc.constantFrom("- ", "**", "`", "### ", "❌ ", "1. ", "| ", "(", "_", "> ", "Also, "), {
    maxLength: 3,
  });
  const words = fc.constantFrom("B1: the baseline is cold", "Verdict: REQUEST CHANGES", "REQUEST EVIDENCE");
  await fc.assert(
    fc.property(before, words, fc.constantFrom("", "**", "`", " |", "."), (marks, said, after) => {
      const line = `${marks.join("")}${said}${after}`;
      fc.pre(!(marks.includes("> ") && said.startsWith("B1")));
      expect(read(`Fine.\nVerdict: APPROVE\n\n${line}`).verdict).toBeUndefined();
    }),
    { seed: 13, numRuns: 1000 },
  );
});
