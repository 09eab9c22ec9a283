import { expect, test } from "vitest";
import { readReview } from "../../tools/core/protocol/review.ts";

const read = (answer) => readReview(`The claim holds.\n\n${answer}\n\nVerdict: APPROVE`, "reviewer");

test.each([
  "B1: resolved*",
  "B1: resolved.* See below.",
  "B1: resolved\\*",
  "* **B1:** resolved*",
  "**B1: resolved***",
  "| B1 | resolved* |",
  "### B1\nResolved*",
  "B1: resolved†",
  "B1: resolved¹",
  "B1: resolved[^1]",
  "B1: resolved[1]",
  "B1: ~~resolved~~",
  "B1: resolved-ish",
  "B1: resolved...",
  "B1: resolved (tentatively)",
  "B1: resolved with the exception of the GPU",
  "B1: resolved. I could not verify the GPU path.",
  "B1: resolved; GPU pending",
  "B1: resolved. TODO: the GPU",
  "I withdraw my approval.",
  "B1: resolved ⚠️",
  "B1, B2: resolved for the CPU",
  "B1, B2: resolved*",
  "B1, B2: resolved. B2 still fails on the GPU.",
  "B1, B2: resolved, open",
  "B1 and B2 are still open.",
  "B1, B2: the baseline is cold.",
])("an approval with %j is sent back", (answer) => {
  expect(read(answer).verdict).toBeUndefined();
});

test.each([
  ["B1: *resolved*", "B1"],
  ["* **B1:** **resolved.** Both sides are warm.", "B1"],
  ["- **B1: resolved** by run 2", "B1"],
  ["**B1** (cold baseline): ***resolved***", "B1"],
  ["| **B1** | **resolved** | run 2 |", "B1"],
  ["B1: resolved ✅", "B1"],
  ["B1, B2: resolved", "B1 B2"],
  ["**B1 and B2:** both resolved by run 2.", "B1 B2"],
  ["B1 and B3 are resolved.", "B1 B3"],
  ["B1/B2 — resolved.", "B1 B2"],
  ["B1–B3: resolved.", "B1 B2 B3"],
  ["| B1, B2 | resolved |", "B1 B2"],
])("%j resolves %s", (answer, ids) => {
  const { problems, objections } = read(answer);
  expect(problems).toEqual([]);
  expect(objections).toMatchObject(ids.split(" ").map((id) => ({ id, status: "resolved" })));
});
