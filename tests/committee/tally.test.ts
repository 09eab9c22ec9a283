import * as fc from "fast-check";
import { expect, test } from "vitest";
import { reportText } from "../../tools/features/discussions/committee/report.ts";
import { PanelState } from "../../tools/features/discussions/committee/state.ts";
import { count, tally } from "../../tools/features/discussions/committee/tally.ts";
import { finding, review } from "./script.ts";

/** One letter a member: y, n and a(bstains) are present, Y and N voted and then left, - left without a vote. */
function standing(letters) {
  const words = { y: "agree", n: "disagree", a: "abstain" };
  const seats = [...letters].map((letter, index) => ({ name: `m${index}`, letter, vote: words[letter.toLowerCase()] }));
  const stances = new Map(seats.filter(({ vote }) => vote).map(({ name, vote }) => [name, { vote }]));
  return count(
    stances,
    seats.filter(({ letter }) => /[a-z]/.test(letter)).map(({ name }) => name),
  ).standing;
}

test.each(
  Object.entries({
    agreed: "yy yyy yyyy yyyyy yy- yy--- Yyy",
    majority: "yyn yya yyyn yyynn yyyan yyn-- yyN",
    contested: "yn ya ynn yaa yynn yyna yynnn yynn- yn- y- y-- y---- Yy YYy yyNN ynnnn",
    withdrawn: "nn nna n-",
  }).flatMap(([result, cases]) => cases.split(" ").map((letters) => [letters, result])),
)("%s is %s", (letters, result) => {
  expect(standing(letters)).toBe(result);
});

test("whatever the clerk and the members do, each finding is counted once and is in the report", async () => {
  const severity = fc.constantFrom("critical", "major", "minor", "nit");
  const property = fc.property(
    fc.array(fc.array(severity, { maxLength: 3 }), { minLength: 2, maxLength: 5 }),
    fc.gen(),
    (raised, draw) => {
      const any = (...choices) => draw(fc.constantFrom, ...choices);
      const names = raised.map((_, index) => `m${index}`);
      const state = new PanelState(1, [
        { kind: "seat", members: names.map((name) => ({ name, role: "", perspective: "" })) },
      ]);
      const all = names.flatMap((author, place) => {
        const findings = raised[place].map((severity, at) => ({
          ...finding(`title-${place}-${at}`, { severity }),
          id: `F${place}.${at}`,
          author,
          citation: "found",
        }));
        state.add({ kind: "review", member: author, review: review(findings, { faults: [] }) });
        return findings;
      });
      const covers = all.map(({ id }) => id);
      state.add({
        kind: "merge",
        covers,
        groups: [0, 1, 2].map(() => [...covers.filter(() => any(false, true)), "F9.9"]),
      });
      let present = names;
      for (const kind of ["votes", "replies", "votes"]) {
        present = present.filter(() => any(true, true, true, true, false));
        for (const member of present) {
          const asked = (kind === "votes" ? state.votesOwed(member) : state.repliesOwed(member)).map(
            (item) => item.finding.id,
          );
          const vote = () => ({ vote: any("agree", "disagree", "abstain"), apart: any(false, true), reason: "r" });
          const revised = () => ({ severity: any("critical", "minor"), title: "new" });
          const reply = () => ({ decision: any("maintain", "revise", "withdraw"), message: "m", revised: revised() });
          state.add({
            kind,
            member,
            asked,
            [kind]: asked.map((id) => ({ finding: id, ...(kind === "votes" ? vote() : reply()) })),
          });
        }
      }
      const counted = tally(state, present, []);
      expect(counted.items.flatMap((item) => [item.finding, ...item.duplicates].map(({ id }) => id)).sort()).toEqual(
        covers,
      );
      const text = reportText(state, counted, { date: "", intake: "", absent: new Map(), footer: "" });
      for (const { title } of all) expect(text).toContain(title);
      if (present.length < 2) expect(text).not.toMatch(/^## (Agreed|Majority)/m);
    },
  );
  await fc.assert(property, { seed: 5, numRuns: 300 });
});
