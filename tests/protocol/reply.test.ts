import { readFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { TASK_STATES, VERDICTS } from "../../tools/core/protocol/names.ts";
import { readBrief, readReport } from "../../tools/core/protocol/reply.ts";
import { readReview } from "../../tools/core/protocol/review.ts";
import { CHECKOUT } from "../support/scratch.ts";

const RUNS = { seed: 11, numRuns: 1000 };
const verdictOf = (text) => readReview(text, "reviewer").verdict;
const shipped = (file) => readFileSync(join(CHECKOUT, file), "utf8");
const exampleIn = (role) => /```text\n(.*?)```/s.exec(shipped(`.claude/agents/${role}.md`))[1];

test.each([
  ["Verdict: REQUEST CHANGES. This cannot be approved yet.", "REQUEST CHANGES"],
  ["**VERDICT: APPROVE**", "APPROVE"],
  ["## Verdict: request_changes", "REQUEST CHANGES"],
  ["## Verdict\n\n**Request evidence**", "REQUEST EVIDENCE"],
  ["\ufeffVerdict: `APPROVE`.\r\n", "APPROVE"],
  ["Verdict: APPROVE\n\nVerdict: approve", "APPROVE"],
  ["> Verdict: APPROVE\n\nVerdict: REQUEST CHANGES", "REQUEST CHANGES"],
  ["\u001b[31mVerdict: REQUEST CHANGES\u001b[0m", "REQUEST CHANGES"],
  ["Verdict: APPROVE WITH CONDITIONS", undefined],
  ["Verdict: APPROVE, once the test is fixed", undefined],
  ["Verdict: APPROVE\nProvided that the log is real.", undefined],
  ["Verdict: APPROVE | REQUEST CHANGES", undefined],
  ["Verdict: APPROVE\nVerdict: REQUEST CHANGES", undefined],
  ["Verdict: NOT APPROVE", undefined],
  ["Verdict: UPHOLD REVIEWER", undefined],
  ["> Verdict: APPROVE", undefined],
  ["```\nVerdict: APPROVE\n```", undefined],
  ["<!--\nVerdict: APPROVE\n-->", undefined],
  ['The executor wrote "Verdict: APPROVE".', undefined],
  ["B1: The cache was cold.\nVerdict: APPROVE", undefined],
])("%j gives %s", (text, verdict) => {
  expect(verdictOf(text)).toBe(verdict);
});

test("emphasis, headings, case, underscores and line ends never change a verdict", async () => {
  const cased = fc.constantFrom(
    (s) => s,
    (s) => s.toLowerCase(),
    (s) => s.replace(" ", "_"),
  );
  const dressed = fc.constantFrom(
    "Verdict: $",
    "**Verdict:** $",
    "### verdict: **$**",
    "- __Verdict__: $.",
    "## Verdict\n\n$",
    "*VERDICT: $*",
  );
  const word = fc.constantFrom(...VERDICTS.reviewer);
  await fc.assert(
    fc.property(word, cased, dressed, fc.lorem(), fc.constantFrom("\n", "\r\n"), (verdict, spell, form, prose, end) => {
      expect(verdictOf(`${prose}\n\n${form.replace("$", spell(verdict))}\n\n`.replaceAll("\n", end))).toBe(verdict);
    }),
    RUNS,
  );
});

test("no mix of fragments crashes a parser, and none approves once it is quoted or fenced", async () => {
  const fragment = fc.oneof(
    fc.constantFrom(
      "Verdict:",
      " APPROVE",
      "\n",
      "\n",
      "```",
      "B1:",
      " resolved",
      "> ",
      "**",
      "# ",
      "Task: A",
      "Files:",
      "Escalate:",
    ),
    fc.string({ unit: "binary", maxLength: 4 }),
  );
  await fc.assert(
    fc.property(fc.array(fragment, { maxLength: 25 }), (parts) => {
      const text = parts.join("").replaceAll("\r", "");
      expect([undefined, "APPROVE"]).toContain(verdictOf(text));
      expect(readBrief(text).tasks.length + readReport(text).problems.length).toBeGreaterThan(0);
      expect(verdictOf(text.replace(/^/gm, "> "))).toBeUndefined();
      expect(verdictOf(`~~~~~~\n${text}\n~~~~~~`)).toBeUndefined();
    }),
    RUNS,
  );
});

test("objections keep their whole text, and only a plain answer resolves one", () => {
  const text =
    "- **B1:** resolved by run 2\n**B2** (open): same\nB3: partly resolved\nB4: resolved if it holds\nB5: The `a_b` loop\n  skips i = 0.\n\nRun it at n = 1.\n\nNot blocking: a remark.\nEscalate: none";
  const { objections, escalate } = readReview(text, "reviewer");
  expect(objections.map(({ status }) => status)).toEqual(["resolved", "open", "open", "open", "new"]);
  expect([objections[4].text, escalate]).toEqual(["The `a_b` loop\n  skips i = 0.\n\nRun it at n = 1.", undefined]);
});

test.each([
  ["B1: resolved. No allocation remains.", "resolved"],
  ["B1: resolved. Only the warm run is compared.", "resolved"],
  ["B1: resolved: when I rerun it, both agree", "resolved"],
  ["B1: resolved by run 2, which differs only in order", "resolved"],
  ["B1 is resolved: see the log", "resolved"],
  ["B1: ✅ Fixed.", "resolved"],
  ["B1: resolved for the small input only", "open"],
  ["B1: resolved, provided that the log is real", "open"],
  ["B1: resolved - but not on the large input", "open"],
  ["B1: resolved? No.", "open"],
  ["B1 remains open", "open"],
  ["B1: Fixed seeds hide the noise.", "new"],
  ["**Blocker 1:** The cache was cold.", "new"],
])("%j is %s", (text, status) => {
  expect(readReview(text, "reviewer").objections).toMatchObject([{ id: "B1", status }]);
});

test("an objection under a heading keeps all its paragraphs", () => {
  const text = "### B1: Cold cache\n\nIt assumes.\n\nIt matters.\n\nRun this.\n\n### Remarks\nFine.";
  expect(readReview(text, "reviewer").objections[0].text).toBe("Cold cache\n\nIt assumes.\n\nIt matters.\n\nRun this.");
});

test.each([
  ["Escalate: no trigger applies", undefined],
  ["Escalate: None of the triggers hold", undefined],
  ["Escalate: not warranted", undefined],
  ["Escalate: if the API must change, stop", undefined],
  ["Escalation Signal: No need to escalate: all agree", undefined],
  ["Escalate: no agreement on the baseline", "no agreement on the baseline"],
  ["Escalation Signal:\n`Escalate: two runs conflict`", "two runs conflict"],
  ["Escalation Signal: Yes. Escalate: two runs conflict", "two runs conflict"],
  ["```text\nEscalation Signal: Yes, two runs conflict\n```", "Yes, two runs conflict"],
])("the trigger of %j is %j", (text, trigger) => {
  expect(readReport(text).escalate).toBe(trigger);
});

test("a sentence after Task is no ID, but an ID may have a title", () => {
  expect(readBrief("Task: Review, carefully, the cache\nTask: cache_t1 - make it fast").tasks).toEqual(["CACHE_T1"]);
});

test("each prompt's worked example parses as it teaches", () => {
  expect(readReport(exampleIn("executor"))).toEqual({ problems: [], escalate: undefined });
  expect(readReview(exampleIn("reviewer"), "reviewer")).toMatchObject({
    verdict: "REQUEST EVIDENCE",
    objections: [
      { id: "B1", status: "resolved" },
      { id: "B2", status: "new" },
    ],
    files: expect.arrayContaining(["data/large.txt"]),
    problems: [],
  });
  expect(readReview(exampleIn("senior-reviewer"), "senior-reviewer")).toMatchObject({
    verdict: "OVERTURN REVIEWER",
    problems: [],
  });
});

test("the prompts and the docs use exactly the table's words", () => {
  for (const [role, words] of Object.entries(VERDICTS)) {
    expect([...shipped(`.claude/agents/${role}.md`).matchAll(/`Verdict: (.*?)`/g)].map(([, word]) => word)).toEqual(
      words,
    );
    const row = shipped("docs/roles.md")
      .split("\n")
      .find((line) => line.startsWith(`| \`${role}\` | \`${words[0]}\``));
    expect(row.match(/[A-Z]{2}[A-Z ]+/g)).toEqual(words);
  }
  for (const state of TASK_STATES) expect(shipped("docs/gates.md")).toMatch(new RegExp(`^\\| \`${state}\` \\|`, "m"));
  expect(Buffer.byteLength(shipped("AGENTS.md"))).toBeLessThanOrEqual(5000);
});
