import * as fc from "fast-check";
import { expect, test } from "vitest";
import { holds, queryOf } from "../../tools/features/report/browser/query.ts";
import { axisFor } from "../../tools/features/report/page/axis.ts";

test.each([
  ["isn’t a floor", "It isn't a floor"],
  ["isn't", "It isn’t"],
  ["call lookup() twice", "call `lookup()` twice"],
  ["the only caller", "the **only**\n  caller"],
  ["the only caller", "the _only_ caller"],
  ["**only** caller", "only caller"],
  ["2-3x", "2–3×"],
  ["[CACHE_T1]", "CACHE_T1 needs it"],
  ["a cold cache.", "a cold cache again"],
  ["“cold cache", "a cold cache"],
  ["café", "cafe\u0301"],
  ['said "no" twice', "said no twice"],
])("%j finds the phrase in %j", (typed, text) => {
  expect(holds(text, queryOf(typed).phrase)).toBe(true);
});

test("what is typed is no pattern, and an ID is no whole part of a longer one", () => {
  expect(holds("abc", queryOf("a.c").phrase)).toBe(false);
  expect(holds("CACHE_T10", queryOf("CACHE_T1").wholePhrase)).toBe(false);
});

test("any text that is copied from the page finds itself", async () => {
  const text = fc.string({ unit: fc.constantFrom(..."ab *`_'’\"“”-\\.([$^|\n×😀"), maxLength: 12 });
  const property = fc.property(text, (typed) => (queryOf(typed)?.terms ?? []).every((term) => holds(typed, term)));
  await fc.assert(property, { seed: 18, numRuns: 2000 });
});

test("an axis keeps any samples in order and inside the drawing, with a labelled tick", async () => {
  const sample = fc.tuple(fc.integer({ min: -999, max: 9999 }), fc.integer({ min: -9, max: 9 }));
  const property = fc.property(fc.array(sample, { minLength: 1, maxLength: 5 }), (parts) => {
    const values = parts.map(([digits, power]) => Number(`${digits}e${power}`)).sort((a, b) => a - b);
    const { at, ticks } = axisFor(values);
    const places = values.map(at);

    expect(places).toEqual(places.toSorted((a, b) => a - b));
    expect(ticks.length).toBeGreaterThan(0);
    for (const place of [...places, ...ticks.map(at)]) expect(Math.abs(place - 50)).toBeLessThan(50);
  });
  await fc.assert(property, { seed: 18, numRuns: 500 });
});
