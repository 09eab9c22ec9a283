import { expect, test } from "vitest";
import { figure } from "../../tools/core/protocol/comparison.ts";
import { runDemo } from "../demo/story.ts";
import { stateOf } from "../support/conversation.ts";

test("the demo goes from a block to acceptance, and through an escalation, with the packed kit", async () => {
  const { repo, lines, index } = await runDemo();
  expect(lines.join("\n")).toMatch(
    /DISTINCT_T1 is blocked by B1.*DISTINCT_T1 is accepted.*KEYS_T1 is escalated.*KEYS_T1 is accepted/s,
  );
  const verdicts = repo.entries().flatMap(({ verdict }) => verdict ?? []);
  expect(verdicts).toEqual(["REQUEST CHANGES", "APPROVE", "REQUEST EVIDENCE", "REQUEST EVIDENCE", "OVERTURN REVIEWER"]);

  const rows = repo.entries().flatMap(({ data }) => data?.result?.comparisons ?? []);
  expect(rows.map(({ verdict }) => verdict)).toEqual(["better", "different-output", "better"]);
  const claim = `is ${figure(rows[2].ratio)}x as fast`;
  expect(repo.git("show", "HEAD:docs/notes/tasks/DISTINCT_T1.md")).toContain(claim);
  expect(lines.join("\n")).toContain(claim);

  expect(index.match(/^\| \[/gm)).toHaveLength(repo.entries().length);
  expect(repo.entries().filter(({ type }) => type === "draft" || type === "reminder")).toEqual([]);
  expect(repo.git("show", "HEAD:docs/notes/project_state.md")).toContain("[DISTINCT_T1]");
  expect([await stateOf(repo, "KEYS_T1"), (await repo.kit("verify")).exitCode]).toEqual(["accepted", 0]);
});
