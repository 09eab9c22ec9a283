import * as fc from "fast-check";
import { parse } from "jsonc-parser";
import { expect, test } from "vitest";
import { planFile } from "../../tools/features/install/plan.ts";

const RUNS = { seed: 8, numRuns: 300 };
const hook = (word) => ({ hooks: [{ command: `node four-powers.cjs hook ${word}` }] });
const entries = (word, event) => [
  { at: ["hooks", "Stop"], value: hook(word) },
  { at: ["hooks", event], value: hook(word) },
  { at: ["permissions", "allow"], value: word },
];

const space = fc.constantFrom("", "", " ", "\n", "\r\n\t", "\n    ", " /* a, ] */ ", " // b, }\n");
const container = ([open, close], members) =>
  fc.tuple(members, fc.array(space, { minLength: 12, maxLength: 12 }), fc.boolean()).map(([found, gaps, comma]) => {
    const items = found.filter(Boolean).map((member, i) => gaps[i] + member + gaps[i + 5]);
    return `${open}${items.join(",")}${comma && items.length > 0 ? "," : ""}${gaps[11]}${close}`;
  });
const field = (key, value) =>
  fc.option(
    value.map((text) => `"${key}": ${text}`),
    { freq: 3 },
  );
const object = (fields) => container("{}", fc.tuple(...Object.entries(fields).map(([k, v]) => field(k, v))));
const list = container("[]", fc.array(fc.constantFrom('"http://x"', '{"hooks": []}', "1"), { maxLength: 3 }));
const top = object({ hooks: object({ Stop: list, Other: list }), permissions: object({ allow: list }), last: list });
const settings = fc
  .tuple(fc.constantFrom("", "\ufeff"), space, fc.oneof({ arbitrary: top, weight: 9 }, fc.constant("")), space)
  .map((parts) => parts.join(""));

/** Installs, upgrades and removes. A repeat of each step must change nothing. */
async function cycle(path, before, first, second) {
  const texts = [];
  let state = { after: before, trace: undefined };
  for (const item of [first, second]) {
    state = await planFile(path, state.after, item, state.trace);
    const again = await planFile(path, state.after, item, state.trace);
    expect([again.after, again.trace]).toEqual([state.after, state.trace]);
    texts.push(state.after);
  }
  expect((await planFile(path, state.after, undefined, state.trace)).after).toBe(before);
  return texts;
}

test("any settings file gains exactly our entries, and returns to its bytes", () =>
  fc.assert(
    fc.property(settings, async (before) => {
      const versions = [entries("old", "Other"), entries("new", "Start")];
      const texts = await cycle("s.json", before, ...versions.map((each) => ({ kind: "json", entries: each })));
      for (const [i, text] of texts.entries()) {
        const wanted = parse(before.replace("\ufeff", "")) ?? {};
        for (const { at, value } of versions[i])
          wanted[at[0]] = { ...wanted[at[0]], [at[1]]: [...(wanted[at[0]]?.[at[1]] ?? []), value] };
        const errors = [];
        expect(parse(text.replace("\ufeff", ""), errors, { allowTrailingComma: true })).toEqual(wanted);
        expect(errors).toEqual([]);
      }
    }),
    RUNS,
  ));

test("any text gains one block on lines of its own, and returns to its bytes", () => {
  const text = fc.array(fc.constantFrom("\n", "\r\n", "word", " ", "#!/bin/sh\n", "`four-powers:end`"), {
    maxLength: 6,
  });
  return fc.assert(
    fc.property(fc.constantFrom("", "\ufeff"), text, fc.boolean(), async (mark, parts, first) => {
      const block = (content) => ({ kind: "block", path: "a.md", content, first });
      const [, upgraded] = await cycle("a.md", mark + parts.join(""), block("Old $&"), block("New $&"));
      expect(upgraded).toMatch(/^\ufeff?<!-- four-powers:begin -->\s+New \$&\s+<!-- four-powers:end -->\r?$/m);
    }),
    RUNS,
  );
});
